"""The decimal mark in tables with semicolons, where 0,5 is a half and 1.200 may be 1200."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from snellen.core.errors import InputError, quote_for_message
from snellen.core.options import option_flag

THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*")
GROUPED = re.compile(r"\s*-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?\s*")
WHOLE = re.compile(r"^ *-?\d+ *$", re.MULTILINE)
DECIMAL_POINT = re.compile(  # a number whose point cannot mark thousands
    r"^ *-?(?![1-9]\d{0,2}\.\d{3} *$)\d*\.\d+([eE][-+]?\d+)? *$", re.MULTILINE
)


def may_have_decimal_commas(separator: str, decimal: str | None) -> bool:
    """``decimal`` is the option of that name."""
    return separator == ";" and decimal != "point"


def shown_mark(cells: Iterable[str], decimal: str | None) -> str | None:
    """The decimal mark of some numbers. None if they leave it open, or contradict the option."""
    lines = "\n".join(cells)
    if "," in lines:
        return ","
    return "." if DECIMAL_POINT.search(lines) and decimal != "comma" else None


@dataclass
class DecimalMarks:
    """What one table's numbers have shown so far."""

    decimal: str | None  # the option
    takes_option: bool  # whether the task has it
    has_comma: bool = False
    has_point: bool = False
    has_whole: bool = False
    grouped: str = ""  # the first number like 1.200, with its place

    def with_points(self, cells: list[str], place: Callable[[int], str]) -> list[str]:
        """Decimal commas as points. Notes what the cells show."""
        lines = "\n".join(cells)
        self.has_comma |= "," in lines
        self.has_point = self.has_point or bool(DECIMAL_POINT.search(lines))
        self.has_whole = self.has_whole or bool(WHOLE.search(lines))
        grouped = "" if self.grouped else next(filter(THOUSANDS.fullmatch, cells), "")
        if grouped:
            self.grouped = f"{place(cells.index(grouped))}: {quote_for_message(grouped)}"
        if self.decimal == "comma":
            cells = [cell.replace(".", "") if GROUPED.fullmatch(cell) else cell for cell in cells]
        return [cell.replace(",", ".") for cell in cells] if self.has_comma else cells

    def require_clear(self, text_columns: Iterable[list[str]]) -> None:
        """1.200 may be 1200, unless another number shows that the decimal mark is a point."""
        if not self.grouped:
            return
        self.has_point = self.has_point or any(
            DECIMAL_POINT.search("\n".join(cells)) for cells in text_columns
        )
        advice = [
            "Save the numbers without thousands separators, and with one kind of decimal mark."
        ]
        if self.decimal == "comma":
            is_clear = not self.has_point
        else:
            is_in_doubt = self.has_whole or self.takes_option
            is_clear = not self.has_comma and (self.has_point or not is_in_doubt)
            if self.takes_option and not self.has_point:
                advice = [
                    f"If the point separates thousands, give {option_flag('decimal', 'comma')}."
                ]
                if not self.has_comma:
                    advice.append(
                        f"If it is a decimal point, give {option_flag('decimal', 'point')}."
                    )
        if not is_clear:
            cause = (
                f"{self.grouped} may mean thousands, because tables with semicolons often use a"
                " decimal comma."
            )
            raise InputError(cause, *advice)

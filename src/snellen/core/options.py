"""Options declared once, as dataclass fields, for both Python and the command line.

A converter takes either a Python value or the command line's text, and raises ValueError with
what it expected.
"""

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from snellen.core.errors import InputError, choices_hint, quote_for_message
from snellen.core.ids import as_id

T = TypeVar("T")
Converter = Callable[[Any], T]


@dataclasses.dataclass
class NoOptions:
    """The reading options of a task that has none."""


def option(default: T, convert: Converter[Any], about: str, metavar: str = "") -> T:
    """A field that users may set. One without a ``metavar`` is a switch."""
    metadata = {"about": about, "convert": convert, "metavar": metavar}
    return dataclasses.field(default=default, metadata=metadata)


def rule(default: T, about: str, *choices: T) -> T:
    """A field that a named protocol fixes, perhaps to one of some ``choices``."""
    return dataclasses.field(default=default, metadata={"about": about, "choices": choices})


def options_of(owner: Any) -> dict[str, dataclasses.Field[Any]]:
    """The fields of a dataclass that users may set."""
    return {f.name: f for f in dataclasses.fields(owner) if "convert" in f.metadata}


def flag(name: str) -> str:
    """The command line's spelling of an option."""
    return "--" + name.replace("_", "-")


def option_flag(name: str, value: object = True) -> str:
    """An option as advice gives it, for both the command and Python."""
    if isinstance(value, bool):
        return f"{flag(name if value else 'no-' + name)} ({name}={value} in Python)"
    return f"{flag(name)} {value} ({name}={quote_for_message(value)} in Python)"


def checked(name: str, value: Any, convert: Converter[T]) -> T:
    """Run a converter, and name the argument if it objects."""
    try:
        return convert(value)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be {quote_for_message(value)}.", str(error)) from None


def converted(name: str, value: Any, convert: Converter[T]) -> T:
    """The same for an option, which has a flag too."""
    return checked(f"{name} ({flag(name)})", value, convert)


def chosen(owner: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given options that belong to a dataclass, converted. None means not given."""
    return {
        name: converted(name, given[name], field.metadata["convert"])
        for name, field in options_of(owner).items()
        if given.get(name) is not None
    }


def one_of(*choices: str) -> Converter[str]:
    """One of a few words, in any letter case."""

    def convert(value: Any) -> str:
        for choice in choices:
            if choice.lower() == str(value).lower():
                return choice
        raise ValueError(choices_hint(value, choices))

    return convert


def switch(value: Any) -> bool:
    """True or False."""
    if value not in (True, False):
        raise ValueError("Give True or False.")
    return bool(value)


def number(low: float, high: float = math.inf, *, above: bool = False) -> Converter[float]:
    """A number from ``low`` (or ``above`` it) to ``high``."""

    def convert(value: Any) -> float:
        try:
            result = float(value)
        except (TypeError, ValueError):
            result = math.nan
        if not low <= result <= high or (above and result == low):
            least = f"above {low:g}" if above else f"of at least {low:g}"
            most = f" and at most {high:,.10g}" if high < math.inf else ""
            raise ValueError(f"{quote_for_message(value)} is not a number {least}{most}.")
        return result

    return convert


def count(value: Any) -> int:
    """A whole number of at least 1."""
    result = number(1, 2**31 - 1)(value)
    if result % 1:
        raise ValueError(f"{quote_for_message(value)} is not a whole number.")
    return int(result)


def whole(value: Any) -> int:
    """A whole number of either sign."""
    if not isinstance(result := as_id(value), int) or abs(result) >= 2**53:
        raise ValueError(f"{quote_for_message(value)} is not a whole number.")
    return result


def several(convert: Converter[T]) -> Converter[tuple[T, ...]]:
    """One or more values: a sequence, or text with commas."""

    def convert_all(values: Any) -> tuple[T, ...]:
        if isinstance(values, str):
            values = [part.strip() for part in values.split(",") if part.strip()]
        elif hasattr(values, "reshape"):
            values = values.reshape(-1).tolist()
        elif isinstance(values, numbers.Number) or not isinstance(values, Iterable):
            values = [values]
        if not (result := tuple(convert(value) for value in values)):
            raise ValueError("Give at least one value.")
        return result

    return convert_all


def named_numbers(given: Any) -> list[tuple[str, float]]:
    """A dictionary, or text such as ``A=1,B=2``. A name may hold commas."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        parts = re.split(r"(?<=[\d.]),(?=[^,]*=)", given)
        pairs = [part.rpartition("=")[::2] for part in parts]
    if not all(name for name, _ in pairs):
        raise ValueError("Write NAME=NUMBER.")
    return [(str(name).strip(), number(-1e300, 1e300)(value)) for name, value in pairs]


def ascending(convert: Converter[Any]) -> Converter[tuple[Any, ...]]:
    """Several values whose order and repetition mean nothing."""
    return lambda values: tuple(sorted(set(several(convert)(values))))

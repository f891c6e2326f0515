"""Options declared once, as dataclass fields, for both Python and the command line.

A converter takes either a Python value or the command line's text, and raises ValueError with
what it expected. Its parameter's annotation becomes the option's type in the public signatures.
"""

import dataclasses
import enum
import functools
import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from snellen.core.errors import InputError, choices_hint, quote_for_message
from snellen.core.ids import as_id
from snellen.core.signature import setting_text

T = TypeVar("T")
Converter = Callable[[Any], T]
Field = dataclasses.Field[Any]
SIDES = ("truth", "predictions")
LONGEST_DEFAULT = 24  # characters, for a default to be shown in the help


class Role(enum.Enum):
    """What an option may change. See ``comparability.py`` for what follows from it."""

    RULE = "rule"  # it changes the numbers, and is in the signature
    INPUT = "input"  # it says what the data means
    DISPLAY = "display"  # it adds to what is shown, and changes no number
    EXECUTION = "execution"  # it says where or how the work is done, and changes no number


@dataclasses.dataclass
class NoOptions:
    """The other options of a task that has only rules."""


def option(default: T, convert: Converter[object], about: str, metavar: str = "") -> T:
    """A protocol's rule that users may set. An option without a ``metavar`` is a switch."""
    return _field(Role.RULE, default, convert, about, metavar, saved=True)


def rule(default: T, about: str, *choices: T) -> T:
    """A rule that a named protocol fixes, perhaps to one of some ``choices``."""
    metadata = {"role": Role.RULE, "about": about, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def input_option(
    default: T, convert: Converter[object], about: str, metavar: str = "", *, saved: bool = False
) -> T:
    """An option that says what the data means.

    It is ``saved`` if it is still needed after measuring. A run then stores its converted value,
    which JSON must hold and the converter accept, and parts that are joined must agree on it.
    """
    return _field(Role.INPUT, default, convert, about, metavar, saved)


def display_option(default: T, convert: Converter[object], about: str, metavar: str = "") -> T:
    """An option that adds a table or a curve. A run stores it."""
    return _field(Role.DISPLAY, default, convert, about, metavar, saved=True)


def execution_option(default: T, convert: Converter[object], about: str, metavar: str = "") -> T:
    """An option that says where or how the work is done."""
    return _field(Role.EXECUTION, default, convert, about, metavar, saved=False)


def _field(
    role: Role, default: T, convert: Converter[object], about: str, metavar: str, saved: bool
) -> T:
    metadata = {
        "role": role,
        "about": about,
        "convert": convert,
        "metavar": metavar,
        "saved": saved,
    }
    return dataclasses.field(default=default, metadata=metadata)


def option_help(field: Field) -> str:
    """What an option does, with its default where that is short."""
    about, default = str(field.metadata["about"]), setting_text(field.default)
    has_no_default = field.default is None or field.default is False
    if has_no_default or len(default) > LONGEST_DEFAULT:
        return about
    return f"{about} (default: {default})"


def fields_of(owner: object) -> tuple[Field, ...]:
    """The fields of a dataclass, or of an instance of one."""
    return _fields_of_class(owner if isinstance(owner, type) else type(owner))


_fields_of_class: Callable[[type], tuple[Field, ...]] = functools.cache(dataclasses.fields)


def options_of(owner: object) -> dict[str, Field]:
    """The fields of a dataclass that users may set."""
    return {field.name: field for field in fields_of(owner) if "convert" in field.metadata}


def given_options(arguments: Mapping[str, Any], *others: str) -> dict[str, Any]:
    """The options that are given, among a function's arguments. ``others`` are not options."""
    skipped = ("self", "__class__", *SIDES, *others)
    return {
        name: value
        for name, value in arguments.items()
        if value is not None and name not in skipped
    }


def flag(name: str) -> str:
    """The command line's spelling of an option."""
    return "--" + name.replace("_", "-")


def keyword_and_flag(name: str) -> str:
    """An option as a message names it, where no value is advised."""
    return f"{name} ({flag(name)})"


def option_flag(name: str, value: object = True) -> str:
    """An option as advice gives it, for both the command and Python."""
    if isinstance(value, bool):
        return f"{flag(name if value else 'no-' + name)} ({name}={value} in Python)"
    typed, in_python = str(value), quote_for_message(value)
    if isinstance(value, Mapping):
        typed = ",".join(f"{key}={item}" for key, item in value.items())
        pairs = (f"{quote_for_message(key)}: {item}" for key, item in value.items())
        in_python = "{" + ", ".join(pairs) + "}"
    separator = "=" if typed.startswith("-") else " "  # or it would be read as another flag
    return f"{flag(name)}{separator}{typed} ({name}={in_python} in Python)"


def checked(name: str, value: object, convert: Converter[T]) -> T:
    """Run a converter, and name the argument if it objects."""
    try:
        return convert(value)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be {quote_for_message(value)}.", str(error)) from None


def converted(name: str, value: object, convert: Converter[T]) -> T:
    """The same for an option, which has a flag too."""
    return checked(keyword_and_flag(name), value, convert)


def chosen(owner: object, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given options that belong to a dataclass, converted. None means not given."""
    return {
        field.name: converted(field.name, given[field.name], field.metadata["convert"])
        for field in fields_of(owner)
        if given.get(field.name) is not None and "convert" in field.metadata
    }


@functools.lru_cache  # its annotation is slow to build
def one_of(*choices: str) -> Converter[str]:
    """One of a few words, in any letter case."""

    def convert(value: str) -> str:
        for choice in choices:
            if choice.lower() == str(value).lower():
                return choice
        raise ValueError(choices_hint(value, choices))

    return _accepting(convert, Literal[choices])


def switch(value: bool) -> bool:
    """True or False."""
    if value not in (True, False):
        raise ValueError("Give True or False.")
    return bool(value)


def number(low: float, high: float = math.inf, *, above: bool = False) -> Converter[float]:
    """A number from ``low`` (or ``above`` it) to ``high``."""

    def convert(value: float) -> float:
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


def count(value: int) -> int:
    """A whole number of at least 1."""
    return whole_number(1, 2**31 - 1)(value)


def text(value: str) -> str:
    """A name or a title."""
    return str(value)


def path(value: str | os.PathLike[str]) -> str:
    """A file or a folder."""
    return os.fspath(value)


def whole_number(low: float, high: float) -> Converter[int]:
    """A whole number from ``low`` to ``high``."""

    def convert(value: int) -> int:
        result = number(low, high)(value)
        if result % 1:
            raise ValueError(f"{quote_for_message(value)} is not a whole number.")
        return int(result)

    return convert


def whole(value: int | str) -> int:
    """A whole number of either sign."""
    result = as_id(value)
    if not isinstance(result, int) or abs(result) >= 2**53:
        raise ValueError(f"{quote_for_message(value)} is not a whole number.")
    return result


def several(convert: Converter[T]) -> Converter[tuple[T, ...]]:
    """One or more values: a sequence, or text with commas."""

    def convert_all(values: object) -> tuple[T, ...]:
        items: Iterable[object]
        if isinstance(values, str):
            items = [part.strip() for part in values.split(",") if part.strip()]
        elif hasattr(values, "reshape"):
            items = values.reshape(-1).tolist()
        elif isinstance(values, numbers.Number) or not isinstance(values, Iterable):
            items = [values]
        else:
            items = values
        result = tuple(convert(value) for value in items)
        if not result:
            raise ValueError("Give at least one value.")
        return result

    item = accepted_type(convert)
    return _accepting(convert_all, Sequence[item] | item | str)  # type: ignore[valid-type]


def named_numbers(given: str | Mapping[str, float]) -> list[tuple[str, float]]:
    """A dictionary, or text such as ``A=1,B=2``. A name may hold commas."""
    if isinstance(given, Mapping):
        pairs: list[tuple[str, Any]] = list(given.items())
    else:
        parts = re.split(r"(?<=[\d.]),(?=[^,]*=)", given)
        pairs = [part.rpartition("=")[::2] for part in parts]
    if not all(name for name, _ in pairs):
        raise ValueError("Write NAME=NUMBER.")
    return [(str(name).strip(), number(-1e300, 1e300)(value)) for name, value in pairs]


def ascending(convert: Converter[Any]) -> Converter[tuple[Any, ...]]:
    """Several values whose order and repetition mean nothing."""
    convert_all = several(convert)

    def convert_sorted(values: object) -> tuple[Any, ...]:
        return tuple(sorted(set(convert_all(values))))

    return _accepting(convert_sorted, accepted_type(convert_all))


def accepted_type(convert: Converter[object]) -> object:
    """The annotation of a converter's parameter; ``object`` if it has none."""
    if isinstance(convert, type):
        return convert
    annotations = getattr(convert, "__annotations__", {})
    return next((kind for name, kind in annotations.items() if name != "return"), object)


def _accepting(convert: Converter[T], kind: object) -> Converter[T]:
    """Annotate a converter whose type depends on how it was made."""
    convert.__annotations__ = {"value": kind}
    return convert

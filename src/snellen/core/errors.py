"""The one error and the one warning that bad input raises, and the wording they share."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be scored. The first line gives the place and cause, the rest the fix."""

    def __init__(self, cause: str, *advice: str) -> None:
        super().__init__("\n  ".join(printable(line) for line in (cause, *advice) if line))

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return type(self), tuple(str(self).split("\n  "))


class NotApplicable(InputError):
    """Input that is sound, but lacks something that the chosen protocol needs."""


class InputWarning(UserWarning):
    """Input that was scored, but may not mean what its author intended."""


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def clipped(text: str, most: int = 25) -> str:
    """Printable, and without its middle if it is long."""
    text = printable(f'"{text}"' if text.isspace() else text)
    if len(text) <= most:
        return text
    tail = most * 3 // 8
    head = most - len("...") - tail
    return f"{text[:head]}...{text[-tail:]}"


def quote_for_message(value: object) -> str:
    """A user's value as it appears in a message."""
    text = f'"{value}"' if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def listed(values: Iterable[object], limit: int = 8) -> str:
    """The first few values, and how many more there are."""
    values = list(values)
    rest = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(quote_for_message(value) for value in values[:limit]) + rest


def counted(count: int, noun: str) -> str:
    """``1 image``, ``2,000 images``, ``3 classes``."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "x")) else "s"
    return f"{count:,} {noun}{ending}"


def choices_hint(wrong: object, known: Iterable[str]) -> str:
    """Name the likely spelling, or else the choices."""
    import difflib

    by_case = {name.lower(): name for name in known}
    written = str(wrong).lower()
    close = difflib.get_close_matches(written, by_case, n=1, cutoff=0.75)
    if written and not close:
        close = [name for name in by_case if name.startswith(written[:80])]
    if len(close) == 1:
        return f"Did you mean {quote_for_message(by_case[close[0]])}?"
    return f"Choose from {listed(by_case.values(), 24)}."

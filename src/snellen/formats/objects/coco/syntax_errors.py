"""What to tell a user whose JSON file cannot be read. ``at`` is an offset in bytes."""

import codecs

from snellen.core.errors import InputError, quote_for_message
from snellen.formats.objects.coco.scanner_kernel import MAX_NESTING
from snellen.formats.source import Source

BLOCK = 1 << 20


def place(source: Source, at: int) -> str:
    """The file, line and column."""
    line, line_start = 1, 0
    for start in range(0, at, BLOCK):
        text = source.read(start, min(BLOCK, at - start))
        line += text.count(b"\n")
        if b"\n" in text:
            line_start = start + text.rindex(b"\n") + 1
    return f"{source.name}, line {line:,}, column {at - line_start + 1:,}"


def broken(source: Source, at: int, too_deep: bool = False) -> InputError:
    """Something that JSON does not allow there."""
    if too_deep:
        return InputError(f"{place(source, at)}: nested deeper than the limit of {MAX_NESTING}.")
    text = source.read(at, 24)
    if len(text) < 9 and b"]" not in text and b"}" not in text:
        cause = f"{place(source, at)}: the file ends before its JSON does."
        return InputError(cause, "It was probably cut off. Write or copy it again.")
    if text.startswith(b"\0"):
        return not_utf8(source, at)
    cause = f"{place(source, at)}: unexpected {quote_for_message(text.decode(errors='replace'))}."
    return InputError(cause, "Expected JSON with one {...} for each object, as json.dump writes.")


def not_json(source: Source, at: int) -> InputError:
    """A file that starts with neither a list nor an object."""
    start = source.read(at, 24)
    if not start:
        return InputError(f"{source.name} is empty.", "Even an empty list is written as [].")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return not_utf8(source, at)
    cause = (
        f"{source.name} is not COCO JSON: it starts with"
        f" {quote_for_message(start.decode(errors='replace'))}."
    )
    is_archive = start.startswith((b"PK", b"\x1f\x8b"))
    return InputError(cause, "Unpack it first." if is_archive else "It must start with [ or {.")


def more_follows(source: Source, at: int) -> InputError:
    """Text after the one value."""
    advice = "A file holds one list or object. Join JSON Lines into one list: [{...}, {...}]."
    return InputError(f"{place(source, at)}: more follows the end of the JSON.", advice)


def not_utf8(source: Source, at: int) -> InputError:
    """Another encoding."""
    return InputError(f"{place(source, at)}: the text is not UTF-8.", "Save the file as UTF-8.")

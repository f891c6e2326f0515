"""Read a COCO JSON file: its array of records by the scanner, and the rest by ``json``."""

import codecs
import contextlib
import json
from collections.abc import Collection
from typing import Any

from snellen.core.errors import InputError, shown
from snellen.core.workers import Workers
from snellen.formats.coco.records import (
    FIELDS,
    IMAGE_KEYS,
    GrowingRecords,
    ImageList,
    Records,
    field_bits,
)
from snellen.formats.coco.scanner_kernel import MAX_NESTING, PADDING, Scanner
from snellen.formats.source import Source

BLOCK = 3 << 18  # bytes that a thread scans at a time
WHITE_SPACE = b" \t\r\n"


class Document:
    """One pass over a file. Methods take an offset and return the offset after what they read."""

    def __init__(
        self,
        source: Source,
        wanted: int,
        workers: Workers,
        block: int = BLOCK,
        spellings: tuple[str, ...] = FIELDS,
    ) -> None:
        self._spellings = spellings
        self._source = source
        self._wanted = wanted
        self._workers = workers
        self._block = min(block, source.size + 1)
        self._window = self._block + self._block // 16  # room for the record that straddles
        self._idle: list[Scanner] = []

    def read(self, members: Collection[str]) -> Records | dict[str, Any]:
        """An array's records, or an object's ``annotations``, ``images`` and ``members``."""
        at, opening = self._next(3 if self._source.read(0, 3) == codecs.BOM_UTF8 else 0)
        content: Records | dict[str, Any]
        if opening == b"[":
            content, at = self._records(at)
        elif opening == b"{":
            content, at = self._object(at, members)
        else:
            raise self._not_json(at)
        at, rest = self._next(at)
        if rest:
            advice = (
                "A file holds one list or object. Join JSON Lines into one list: [{...}, {...}]."
            )
            raise InputError(f"{self._place(at)}: more follows the end of the JSON.", advice)
        return content

    def _next(self, at: int) -> tuple[int, bytes]:
        """The next character that is not white space, and its offset."""
        while text := self._source.read(at, 4096):
            rest = text.lstrip(WHITE_SPACE)
            at += len(text) - len(rest)
            if rest:
                return at, rest[:1]
        return at, b""

    def _expect(self, at: int, *allowed: bytes) -> tuple[int, bytes]:
        at, found = self._next(at)
        if found not in allowed:
            raise self._broken(at)
        return at, found

    def _object(self, at: int, members: Collection[str]) -> tuple[dict[str, Any], int]:
        content: dict[str, Any] = {}
        at, found = self._expect(at + 1, b'"', b"}")
        while found != b"}":
            key, at = self._value(at)
            at, found = self._next(self._expect(at, b":")[0] + 1)
            if key == "annotations" and found == b"[":
                content[key], at = self._records(at)
            elif key == "images" and found == b"[":
                content[key], at = self._images(at)
            else:
                content[key], at = self._value(at, keep=key in members)
            at, found = self._expect(at, b",", b"}")
            if found == b",":
                at, found = self._expect(at + 1, b'"')
        return content, at + 1

    def _images(self, at: int) -> tuple[ImageList, int]:
        spellings = tuple(IMAGE_KEYS.get(field, field) for field in FIELDS)
        wanted = field_bits(*IMAGE_KEYS)
        images = Document(self._source, wanted, self._workers, self._block // 4 + 1, spellings)
        records, end = images._records(at)
        return ImageList(records, self._source.read(at, end - at)), end

    def _value(self, at: int, keep: bool = True) -> tuple[Any, int]:
        size = self._window // 16 + 1
        while True:
            scanner = self._load(at, size)
            end = scanner.skip_value()
            if not self._ran_out(at, size, max(end, scanner.fault)):
                break
            self._release(scanner)
            size = self._window if size < self._window else 4 * size
        if end < 0:
            raise self._broken(at + scanner.fault, scanner.too_deep)
        text = bytes(scanner.window[:end])
        self._release(scanner)
        try:
            return json.loads(text.decode()) if keep else None, at + end
        except UnicodeDecodeError as error:
            raise self._not_utf8(at + error.start) from None
        except ValueError as error:
            raise InputError(f"{self._place(at)}: {error}") from None

    def _records(self, opening: int) -> tuple[Records, int]:
        """Threads guess where records start; a guess is kept if the record before ends there."""
        collected = GrowingRecords(Scanner(0, self._wanted).records())
        at, found = self._next(opening + 1)
        if found == b"]":
            return collected.finish(), at + 1
        first = at
        size = self._window

        def guess(start: int) -> tuple[int, Scanner]:
            scanner = self._load(start, self._window)
            (scanner.scan if start == first else scanner.scan_from_guess)(self._block)
            return start, scanner

        def keep(scanner: Scanner, start: int) -> int:
            resume: int = start + scanner.resume
            try:
                records = scanner.records()
            except ValueError:
                raise self._not_utf8(start) from None
            collected.append(records, (resume - opening) / (self._source.size - opening))
            return resume

        starts = range(first, max(self._source.size, first + 1), self._block)
        guesses = self._workers.each(guess, starts, f"reading {self._source.name}")
        with contextlib.closing(guesses):
            for start, scanner in guesses:
                closed = False
                if scanner.first >= 0 and start + scanner.first == at:
                    at, closed = keep(scanner, start), scanner.closed
                self._release(scanner)
                stop = start + self._block
                while not closed and at < stop:  # a wrong guess, a long record or broken JSON
                    scanner = self._load(at, size)
                    scanner.scan(stop - at)
                    if scanner.fault >= 0 and not self._ran_out(at, size, scanner.fault):
                        raise self._broken(at + scanner.fault, scanner.too_deep)
                    size = self._window if scanner.rows else 4 * size
                    at, closed = keep(scanner, at), scanner.closed
                    self._release(scanner)
                if closed:
                    return collected.finish(), at
        raise self._broken(self._source.size)

    def _load(self, at: int, size: int) -> Scanner:
        """A scanner with the file's next ``size`` bytes in its window."""
        try:
            scanner = self._idle.pop() if size <= self._window else None
        except IndexError:  # other threads hold them all
            scanner = None
        scanner = scanner or Scanner(max(size, self._window), self._wanted, self._spellings)
        window = scanner.window
        length = self._source.read_into(window[:size], at)
        window[length : length + PADDING] = bytes(PADDING)
        return scanner

    def _release(self, scanner: Scanner) -> None:
        if len(scanner.window) == self._window + PADDING:
            self._idle.append(scanner)

    def _ran_out(self, at: int, size: int, reached: int) -> bool:
        """Whether a scan stopped for want of the text that follows its window."""
        return reached > size - PADDING and at + size < self._source.size

    def _place(self, at: int) -> str:
        line, line_start = 1, 0
        for start in range(0, at, BLOCK):
            text = self._source.read(start, min(BLOCK, at - start))
            line += text.count(b"\n")
            if b"\n" in text:
                line_start = start + text.rindex(b"\n") + 1
        return f"{self._source.name}, line {line:,}, column {at - line_start + 1:,}"

    def _broken(self, at: int, too_deep: bool = False) -> InputError:
        if too_deep:
            return InputError(f"{self._place(at)}: nested deeper than the limit of {MAX_NESTING}.")
        text = self._source.read(at, 24)
        if len(text) < 9 and b"]" not in text and b"}" not in text:
            cause = f"{self._place(at)}: the file ends before its JSON does."
            return InputError(cause, "It was probably cut off. Write or copy it again.")
        if text.startswith(b"\0"):
            return self._not_utf8(at)
        cause = f"{self._place(at)}: unexpected {shown(text.decode(errors='replace'))}."
        return InputError(
            cause, "Expected JSON with one {...} for each object, as json.dump writes."
        )

    def _not_json(self, at: int) -> InputError:
        start = self._source.read(at, 24)
        if not start:
            return InputError(f"{self._source.name} is empty.", "No predictions are written as [].")
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return self._not_utf8(at)
        beginning = shown(start.decode(errors="replace"))
        cause = f"{self._source.name} is not COCO JSON: it starts with {beginning}."
        return InputError(cause, "Expected a JSON list or object. Unpack an archive first.")

    def _not_utf8(self, at: int) -> InputError:
        return InputError(f"{self._place(at)}: the text is not UTF-8.", "Save the file as UTF-8.")

"""Read a COCO JSON file: its array of records by the scanner, and the rest by ``json``."""

import codecs
import contextlib
import json
import re
from collections.abc import Collection
from typing import Any

from snellen.core.errors import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.coco import head_start, syntax_errors
from snellen.formats.objects.coco.fields import FIELDS, IMAGE_KEYS, field_bits
from snellen.formats.objects.coco.records import GrowingRecords, ImageList, Records
from snellen.formats.objects.coco.scanner_kernel import PADDING, Scanner
from snellen.formats.source import Source

BLOCK = 3 << 18  # bytes that a thread scans at a time
MOST_MEMBERS = 1000
NUMBER = re.compile(rb"[-+.0-9eE]*")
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
        has_bom = self._source.read(0, 3) == codecs.BOM_UTF8
        at, opening = self._next(3 if has_bom else 0)
        content: Records | dict[str, Any]
        if opening == b"[":
            content, at = self._list(at)
        elif opening == b"{":
            content, at = self._object(at, members)
        else:
            raise syntax_errors.not_json(self._source, at)
        at, rest = self._next(at)
        if rest:
            raise syntax_errors.more_follows(self._source, at)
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
            raise syntax_errors.broken(self._source, at)
        return at, found

    def _object(self, at: int, members: Collection[str]) -> tuple[dict[str, Any], int]:
        content: dict[str, Any] = {}
        at, found = self._expect(at + 1, b'"', b"}")
        for _ in range(MOST_MEMBERS):
            if found == b"}":
                return content, at + 1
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
        raise InputError(
            f"{self._source.name} has {MOST_MEMBERS:,} keys or more, so it is not COCO JSON.",
            "Predictions are one list for all the images, each with its image_id.",
        )

    def _images(self, at: int) -> tuple[ImageList, int]:
        spellings = tuple(IMAGE_KEYS.get(field, field) for field in FIELDS)
        wanted = field_bits(*IMAGE_KEYS)
        block = min(self._block, BLOCK // 4)
        images = Document(self._source, wanted, self._workers, block, spellings)
        records, end = images._records(at)
        return ImageList(records, self._source.read(at, end - at)), end

    def _value(self, at: int, keep: bool = True) -> tuple[Any, int]:
        size = self._window // 16 + 1
        while True:
            scanner = self._load(at, size)
            end = scanner.skip_value()
            if not self._ran_out(scanner, at, size, max(end, scanner.fault)):
                break
            self._release(scanner)
            size = self._window if size < self._window else 4 * size
        if end < 0:
            raise syntax_errors.broken(self._source, at + scanner.fault, scanner.too_deep)
        text = bytes(scanner.window[:end])
        self._release(scanner)
        try:
            return json.loads(text.decode()) if keep else None, at + end
        except UnicodeDecodeError as error:
            raise syntax_errors.not_utf8(self._source, at + error.start) from None
        except ValueError as error:
            raise InputError(f"{syntax_errors.place(self._source, at)}: {error}") from None

    def _list(self, opening: int) -> tuple[Records, int]:
        """A file that is one array, of which the command may have scanned the start already."""
        head = head_start.claim(self._source.name, self._source.size)
        if head is None or head.wanted != self._wanted or self._spellings != FIELDS:
            return self._records(opening)
        try:
            collected = GrowingRecords(head.scanner)
        except ValueError:  # an id is not UTF-8, and the usual route will say where
            return self._records(opening)
        if head.scanner.closed:
            return collected.finish(), head.resume
        return self._further_records(collected, opening, head.resume)

    def _records(self, opening: int) -> tuple[Records, int]:
        collected = GrowingRecords(Scanner(0, self._wanted))
        at, found = self._next(opening + 1)
        if found == b"]":
            return collected.finish(), at + 1
        return self._further_records(collected, opening, at)

    def _further_records(
        self, collected: GrowingRecords, opening: int, at: int
    ) -> tuple[Records, int]:
        """Threads guess where records start; a guess is kept if the record before ends there."""
        first = at
        size = self._window

        def guess(start: int) -> tuple[int, Scanner]:
            scanner = self._load(start, self._window)
            if start == first:
                scanner.scan(self._block)
            else:
                scanner.scan_from_guess(self._block)
            return start, scanner

        def keep(scanner: Scanner, start: int) -> int:
            resume: int = start + scanner.resume
            try:
                records = Records.of_scanner(scanner)
            except ValueError:
                raise syntax_errors.not_utf8(self._source, start) from None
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
                    if scanner.fault >= 0 and not self._ran_out(scanner, at, size, scanner.fault):
                        raise syntax_errors.broken(
                            self._source, at + scanner.fault, scanner.too_deep
                        )
                    size = self._window if scanner.rows else 4 * size
                    at, closed = keep(scanner, at), scanner.closed
                    self._release(scanner)
                if closed:
                    return collected.finish(), at
        raise syntax_errors.broken(self._source, self._source.size)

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

    def _ran_out(self, scanner: Scanner, at: int, size: int, reached: int) -> bool:
        """Whether a scan stopped for want of the text that follows its window."""
        if at + size >= self._source.size:
            return False
        # A number that the window cuts short is a fault at its start, however long it is.
        return reached > size - PADDING or NUMBER.match(scanner.window, reached, size).end() == size  # type: ignore[union-attr]

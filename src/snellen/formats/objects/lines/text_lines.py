"""The lines of a folder's text files, which the YOLO, text and DOTA readers share."""

import bisect
import codecs
import io
import itertools
import threading
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows, offsets_of
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys
from snellen.formats.objects.lines.number_lines_kernel import scan_numbers
from snellen.formats.source import unreadable
from snellen.formats.text_files import not_utf8, numbers_of, read_text

FILES_AT_ONCE = 128
SAMPLE_SIZE = 2000  # lines, spread over the folder, by which its format is told
DOTA_HEADERS = ("imagesource:", "gsd:", "acquisition dates:")


class TextBlock(NamedTuple):
    """The lines of some files."""

    line_counts: list[int]  # for each file
    text: list[str]

    def lines(self, first: int, step: int) -> list[str]:
        """Every so many of the lines."""
        return self.text[first::step]


class NumberBlock(NamedTuple):
    """The same for files that hold only numbers, whose lines are seldom needed as text."""

    line_counts: list[int]
    data: bytes
    numbers: Floats
    counts: Rows  # of numbers, for each line
    offsets: Rows  # of each line in ``data``, and of its end

    def lines(self, first: int, step: int) -> list[str]:
        """Every so many of the lines."""
        starts, stops = self.offsets[:-1][first::step], self.offsets[1:][first::step]
        spans = zip(starts.tolist(), stops.tolist(), strict=True)
        return [self.data[start:stop].decode().strip() for start, stop in spans]


class LabelLines:
    """Every line that has content, in order of file."""

    def __init__(
        self, source: str, paths: dict[Id, str], is_prediction: bool, workers: Workers
    ) -> None:
        self.source = source
        self.stems = list(paths)
        self.paths = list(paths.values())
        self._is_content: Callable[[str], bool] = bool if is_prediction else _is_true_content
        starts = range(0, len(paths), FILES_AT_ONCE)
        self._turn_to_read = threading.Lock()
        self._blocks = workers.map(self._read_files, starts, f"reading {source}")
        self.counts = [count for block in self._blocks for count in block.line_counts]
        self._ends = list(itertools.accumulate(self.counts))

    def _read_files(self, start: int) -> TextBlock | NumberBlock:
        paths = self.paths[start : start + FILES_AT_ONCE]
        with self._turn_to_read:  # two readers would pass the GIL to and fro at each system call
            contents = [_content_of(path) for path in paths]
        data = b"\n".join([*contents, b""])
        scanned = scan_numbers(data)
        if scanned is None:
            files = list(map(self._lines_of, paths, contents))
            return TextBlock(list(map(len, files)), list(itertools.chain.from_iterable(files)))
        numbers, counts, offsets = scanned
        file_offsets = offsets_of(np.array([len(content) + 1 for content in contents], np.int64))
        line_counts = np.diff(offsets.searchsorted(file_offsets)).tolist()
        return NumberBlock(line_counts, data, numbers, counts, np.append(offsets, len(data)))

    def _lines_of(self, path: str, content: bytes) -> list[str]:
        try:
            text = io.StringIO(content.decode(), newline=None).read()
        except UnicodeError:
            raise not_utf8(path) from None
        return list(filter(self._is_content, map(str.strip, text.split("\n"))))

    @cached_property
    def text(self) -> list[str]:
        """The lines themselves."""
        return [line for block in self._blocks for line in block.lines(0, 1)]

    @cached_property
    def sample(self) -> list[list[str]]:
        """The fields of some lines from all over the folder."""
        step = sum(self.counts) // SAMPLE_SIZE + 1
        lines: list[str] = []
        passed = 0
        for block in self._blocks:
            lines += block.lines(-passed % step, step)
            passed += sum(block.line_counts)
        return [line.split() for line in lines]

    def files(self) -> Keys:
        """Each line's file, by stem. Files without lines are left out."""
        stems = list(itertools.compress(self.stems, self.counts))
        counts = [count for count in self.counts if count]
        return Keys(stems, np.arange(len(stems), dtype=np.int32).repeat(counts))

    def place(self, row: int) -> str:
        """A line's file and number. Only errors need this, so the file is read again."""
        file = bisect.bisect_right(self._ends, row)
        lines = enumerate(read_text(self.paths[file]).split("\n"), 1)
        numbers = [number for number, line in lines if self._is_content(line.strip())]
        return f"{self.paths[file]}, line {numbers[row - self._ends[file]]:,}"

    def fault(self, row: int, cause: str, *advice: str) -> InputError:
        """An error that quotes a line."""
        return InputError(
            f"{self.place(row)}: {cause}",
            f"The line is {quote_for_message(self.text[row])}.",
            *advice,
        )

    def require(self, valid: Flags, cause: str, *advice: str) -> None:
        """Refuse the first line that is not valid."""
        if not valid.all():
            raise self.fault(int(np.argmin(valid)), cause, *advice)

    def all_numbers(self) -> tuple[Floats, Rows]:
        """The fields of every line, end to end, and how many each line has."""
        scanned = [block for block in self._blocks if isinstance(block, NumberBlock)]
        if scanned and len(scanned) == len(self._blocks):
            numbers = np.concatenate([block.numbers for block in scanned])
            return numbers, np.concatenate([block.counts for block in scanned])
        counts = np.array([len(line.split()) for line in self.text], np.int64)
        ends = counts.cumsum()
        fields = " ".join(self.text).split()
        numbers = numbers_of(fields, lambda at: self.place(int(ends.searchsorted(at, "right"))))
        return numbers, counts

    def named_numbers(self, lines: list[str], count: int, layout: str) -> tuple[list[str], Floats]:
        """Split each of some lines into a name, which may have spaces, and ``count`` numbers."""
        scanned = _scan_words_and_numbers(lines, count)
        if scanned is not None:
            return scanned
        fields = list(itertools.chain.from_iterable(line.rsplit(None, count) for line in lines))
        if len(fields) != len(lines) * (count + 1):
            row = next(row for row, line in enumerate(lines) if len(line.split()) <= count)
            cause = f"it has {len(lines[row].split())} fields."
            raise self.fault(row, cause, f"Expected {layout}.")
        names = fields[:: count + 1]
        del fields[:: count + 1]
        return names, numbers_of(fields, lambda at: self.place(at // count)).reshape(-1, count)


def _scan_words_and_numbers(lines: list[str], count: int) -> tuple[list[str], Floats] | None:
    """The quick route, for lines that each have one word and ``count`` decimals. Otherwise None."""
    if not all(lines):
        return None
    words = [line.split(None, 1)[0] for line in lines]
    rests = "\n".join([*map(str.removeprefix, lines, words), ""])
    scanned = scan_numbers(rests.encode())
    if scanned is None:
        return None
    numbers, counts, _ = scanned
    if len(counts) != len(lines) or (counts != count).any():
        return None
    return words, numbers.reshape(-1, count)


def _content_of(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise unreadable(path, error) from None


def _is_true_content(line: str) -> bool:
    return bool(line) and not line.lower().startswith(DOTA_HEADERS)

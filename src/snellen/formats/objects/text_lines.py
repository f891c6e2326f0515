"""The lines of a folder's text files, which the YOLO, text and DOTA readers share."""

import bisect
import itertools
from collections.abc import Callable
from functools import cached_property

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys
from snellen.formats.text_files import numbers_of, read_text, table_of

FILES_AT_ONCE = 256
SAMPLE_SIZE = 2000  # lines, spread over the folder, by which its format is told
DOTA_HEADERS = ("imagesource:", "gsd:", "acquisition dates:")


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
        one_thread = Workers(1, workers.progress)  # threads would only slow this Python code
        blocks = one_thread.each(self._read_files, starts, f"reading {source}")
        files = list(itertools.chain.from_iterable(blocks))
        self.counts = [len(lines) for lines in files]
        self._ends = list(itertools.accumulate(self.counts))
        self.text = list(itertools.chain.from_iterable(files))

    def _read_files(self, start: int) -> list[list[str]]:
        texts = map(read_text, self.paths[start : start + FILES_AT_ONCE])
        return [list(filter(self._is_content, map(str.strip, text.split("\n")))) for text in texts]

    @cached_property
    def sample(self) -> list[list[str]]:
        """The fields of some lines from all over the folder."""
        step = len(self.text) // SAMPLE_SIZE + 1
        return [line.split() for line in self.text[::step]]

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
        try:
            table = np.loadtxt(self.text, ndmin=2, comments=None) if self.text else np.empty((0, 0))
        except ValueError:  # lines differ in length, or one has a word
            return self._uneven_numbers()
        return table.ravel(), np.full(len(table), table.shape[1], np.int64)

    def _uneven_numbers(self) -> tuple[Floats, Rows]:
        counts = np.array([len(line.split()) for line in self.text], np.int64)
        ends = counts.cumsum()
        fields = " ".join(self.text).split()
        numbers = numbers_of(fields, lambda at: self.place(int(ends.searchsorted(at, "right"))))
        return numbers, counts

    def named_numbers(self, lines: list[str], count: int, layout: str) -> tuple[list[str], Floats]:
        """Split each of some lines into a name, which may have spaces, and ``count`` numbers."""
        table = table_of(lines, [("name", object), ("numbers", float, count)])
        if table is not None:
            return table["name"].tolist(), table["numbers"]
        fields = list(itertools.chain.from_iterable(line.rsplit(None, count) for line in lines))
        if len(fields) != len(lines) * (count + 1):
            row = next(row for row, line in enumerate(lines) if len(line.split()) <= count)
            cause = f"it has {len(lines[row].split())} fields."
            raise self.fault(row, cause, f"Expected {layout}.")
        names = fields[:: count + 1]
        del fields[:: count + 1]
        return names, numbers_of(fields, lambda at: self.place(at // count)).reshape(-1, count)


def _is_true_content(line: str) -> bool:
    return bool(line) and not line.lower().startswith(DOTA_HEADERS)

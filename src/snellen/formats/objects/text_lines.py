"""The lines of a folder's text files, which the YOLO, text and DOTA readers share."""

import bisect
import itertools
from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys
from snellen.formats.text_files import numbers_of, read_text, table_of

FILES_AT_ONCE = 256


class Lines:
    """Every line that has content, in order of file."""

    def __init__(
        self,
        source: str,
        paths: dict[Id, str],
        is_content: Callable[[str], object],
        workers: Workers,
    ) -> None:
        self.source = source
        self.stems = list(paths)
        self._paths = list(paths.values())
        self._is_content = is_content

        def read(start: int) -> list[list[str]]:
            texts = map(read_text, self._paths[start : start + FILES_AT_ONCE])
            return [list(filter(is_content, map(str.strip, text.split("\n")))) for text in texts]

        starts = range(0, len(paths), FILES_AT_ONCE)
        alone = Workers(1, workers.progress)  # this is all Python, which threads would only slow
        files = list(itertools.chain.from_iterable(alone.each(read, starts, f"reading {source}")))
        self._counts = [len(lines) for lines in files]
        self._ends = list(itertools.accumulate(self._counts))
        self.text = list(itertools.chain.from_iterable(files))

    def files(self) -> Keys:
        """Each line's file, by stem. Files without lines are left out."""
        filled = [place for place, count in enumerate(self._counts) if count]
        codes = np.arange(len(filled), dtype=np.int32).repeat([self._counts[p] for p in filled])
        return Keys([self.stems[place] for place in filled], codes)

    def place(self, row: int) -> str:
        """A line's file and number. Only errors need this, so the file is read again."""
        file = bisect.bisect_right(self._ends, row)
        lines = enumerate(read_text(self._paths[file]).split("\n"), 1)
        numbers = [number for number, line in lines if self._is_content(line.strip())]
        return f"{self._paths[file]}, line {numbers[row - self._ends[file]]:,}"

    def fault(self, row: int, cause: str, *advice: str) -> InputError:
        """An error that quotes a line."""
        return InputError(
            f"{self.place(row)}: {cause}",
            f"The line is {quote_for_message(self.text[row])}.",
            *advice,
        )

    def all_numbers(self) -> tuple[Floats, Rows]:
        """The fields of every line, end to end, and how many each line has."""
        try:
            table = np.loadtxt(self.text, ndmin=2, comments=None) if self.text else np.empty((0, 0))
        except ValueError:  # lines differ in length, or one has a word
            counts = np.array([len(line.split()) for line in self.text], np.int64)
            ends = counts.cumsum()
            fields = " ".join(self.text).split()
            return numbers_of(
                fields, lambda at: self.place(int(ends.searchsorted(at, "right")))
            ), counts
        return table.ravel(), np.full(len(table), table.shape[1], np.int64)

    def named_numbers(self, lines: list[str], count: int, layout: str) -> tuple[list[str], Floats]:
        """Split each of some lines into a name, which may have spaces, and ``count`` numbers."""
        if (table := table_of(lines, [("name", object), ("numbers", float, count)])) is not None:
            return table["name"].tolist(), table["numbers"]
        fields = list(itertools.chain.from_iterable(line.rsplit(None, count) for line in lines))
        if len(fields) != len(lines) * (count + 1):
            row = next(row for row, line in enumerate(lines) if len(line.split()) <= count)
            raise self.fault(
                row, f"it has {len(lines[row].split())} fields.", f"Expected {layout}."
            )
        names = fields[:: count + 1]
        del fields[:: count + 1]
        return names, numbers_of(fields, lambda at: self.place(at // count)).reshape(-1, count)

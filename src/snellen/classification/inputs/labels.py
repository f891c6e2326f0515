"""Labels, which are whole numbers or names, and the classes that they stand for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Codes
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, as_id, positions_of
from snellen.core.kernels.grouping_kernel import distinct
from snellen.core.options import option_flag
from snellen.formats.folders import stem_id
from snellen.formats.tables.csv_header import TRUTH_WORDS
from snellen.formats.tables.values import TableSide
from snellen.formats.text_files import is_number

# Scores, and what pandas and spreadsheets write for no value.
NOT_A_NAME = re.compile(
    r"-?(0?\.\d+|\d+\.\d{3,}|[\d.]+e-\d+|nan|inf)|<na>|#n/a|#[a-z/0]+[!?]", re.IGNORECASE
)
SAVETXT_NUMBER = re.compile(r"-?\d\.\d+e\+\d\d")  # as numpy.savetxt writes it
WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
UNLABELLED = ("NA", "N/A", "NULL", "null", -100)  # but each may be a class


def label_of(value: object) -> Id | None:
    """pandas may write the label 1 as ``1.0`` or ``True``. None if there is no label."""
    if isinstance(value, bool | np.bool_):
        return int(value)
    if not isinstance(value, str) or (value.isascii() and value.isdigit()):
        return as_id(value)
    text = TRUTH_WORDS.get(value.strip().lower(), value.strip())
    if SAVETXT_NUMBER.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    whole = WHOLE_WITH_POINT.fullmatch(text)
    return stem_id(whole[1] if whole else text) if text else None


def spelling_key(name: str) -> str:
    """``Traffic-light`` is spelt like ``traffic light``. One letter keeps its case."""
    if len(name) == 1:
        return name
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", re.sub(r"(?<=\w\w)\.$", "", folded))


def indexes_of(names: Mapping[Id, str], has_numeral_names: bool) -> dict[Id, Id]:
    """Each name's index. A name that two classes have gets none, nor by default does a number."""
    uses = Counter(names.values())
    labels = {label_of(name): key for key, name in names.items() if uses[name] == 1}
    kinds = (str, int) if has_numeral_names else (str,)
    return {label: key for label, key in labels.items() if isinstance(label, kinds)}


def has_names(side: TableSide, indexes: Mapping[Id, Id]) -> bool:
    """Whether any of a side's labels or titles is a name that has one of these indexes."""
    if not indexes:
        return False
    if side.values.ndim == 2:
        return any(label_of(title) in indexes for title in side.titles or ())
    if side.values.dtype != object and not any(isinstance(label, int) for label in indexes):
        return False
    return any(label_of(value) in indexes for value in set(side.values.tolist()))


class Labels(NamedTuple):
    """Row ``i`` has the label ``found[codes[i]]``."""

    side: TableSide
    found: list[Id]
    codes: Codes

    @classmethod
    def of(cls, side: TableSide, indexes: Mapping[Id, Id]) -> "Labels":
        """A name that has one of the ``indexes`` is known by that."""
        if side.values.dtype.kind in "biu":
            numbers, codes = distinct(np.ascontiguousarray(side.values, np.int64))
            return cls(side, [indexes.get(label, label) for label in numbers.tolist()], codes)
        items = side.values.tolist()
        try:
            places = positions_of(dict.fromkeys(items))
        except TypeError:
            raise InputError(f"{side.name} must have one label for each sample.") from None
        found = []
        for item in places:
            label = label_of(item)
            if label is None or (label not in indexes and NOT_A_NAME.fullmatch(str(label))):
                cause = (
                    f"{side.place(items.index(item))}: {quote_for_message(item)} is not a label."
                )
                advice = "A label is a whole number or a name."
                if is_number(str(item)) and 0 < float(item) < 1:
                    advice += " Is this a score? The ground truth must be the first argument."
                raise InputError(cause, advice)
            found.append(indexes.get(label, label))
        return cls(side, found, np.fromiter(map(places.__getitem__, items), np.int32, len(items)))

    def among(self, positions: Mapping[Id, int], columns: str) -> Codes:
        """Each row's position among some classes. ``columns`` says whose those are."""
        if not positions.keys() >= {*self.found}:  # a header may be in another letter case
            folded = {spelling_key(str(key)).casefold(): at for key, at in positions.items()}
            places = [folded.get(spelling_key(str(key)).casefold(), -1) for key in self.found]
            if len(folded) == len(positions) and len({*places} - {-1}) == len(places):
                return np.array(places, np.int32).take(self.codes)
        moved = np.array([positions.get(label, -1) for label in self.found], np.int32)
        if moved.min(initial=0) < 0:
            unknown = [label for label in self.found if label not in positions]
            row = int(np.argmax(moved[self.codes] < 0))
            is_from_one = unknown == [len(positions)] and 0 in positions and 0 not in self.found
            advice = (
                "classes (--classes) maps names to indexes, and prediction_column"
                " (--prediction-column) chooses columns."
            )
            if is_from_one:
                advice = "Labels count from 0: subtract 1."
            elif unknown[0] in (*UNLABELLED, -1):
                advice = f"To leave out those rows, give {option_flag('ignore', unknown[0])}."
            raise InputError(
                f"{self.side.place(row)}: {columns} has no column for the label"
                f" {listed(unknown, 4)}.",
                f"Its columns are {listed(positions)}.",
                advice,
            )
        return moved.take(self.codes)

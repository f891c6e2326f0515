"""Labels, which are whole numbers or names, and the classes that they stand for."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Codes
from snellen.core.errors import InputError, listed, shown
from snellen.core.grouping_kernel import distinct
from snellen.core.ids import Id, as_id, positions_of
from snellen.formats.folders import stem_id
from snellen.formats.rows import Side
from snellen.formats.tables import TRUTH_WORDS


def label_of(value: Any) -> Id | None:
    """pandas may write the label 1 as ``1.0`` or ``True``. None if there is no label."""
    if isinstance(value, bool | np.bool_):
        return int(value)
    if not isinstance(value, str):
        return as_id(value)
    text = TRUTH_WORDS.get(value.strip().lower(), value.strip())
    whole = re.fullmatch(r"(-?\d+)\.0+", text)
    return stem_id(whole[1] if whole else text) if text else None


class Labels(NamedTuple):
    """Row ``i`` has the label ``found[codes[i]]``."""

    side: Side
    found: list[Id]
    codes: Codes

    @classmethod
    def of(cls, side: Side) -> "Labels":
        values = side.values
        if values.dtype.kind in "biu":
            numbers, codes = distinct(np.ascontiguousarray(values, np.int64))
            return cls(side, numbers.tolist(), codes)
        try:
            places = positions_of(dict.fromkeys(items := values.tolist()))
        except TypeError:
            raise InputError(f"{side.name} must have one label for each sample.") from None
        codes = np.fromiter(map(places.__getitem__, items), np.int32, len(items))
        found = list(map(label_of, places))
        is_score = [
            isinstance(key, str) and re.fullmatch(r"-?\d*\.\d{3,}(e-?\d+)?", key) for key in found
        ]
        if None in found or any(is_score):
            row = int(
                np.argmax(
                    codes
                    == (
                        found.index(None) if None in found else np.argmax(list(map(bool, is_score)))
                    )
                )
            )
            cause = f"{side.place(row)}: {shown(items[row])} is not a label."
            raise InputError(cause, "A label is a whole number or a name. The truth comes first.")
        return cls(side, found, codes)  # type: ignore[arg-type]

    def among(self, positions: Mapping[Id, int], columns: str) -> Codes:
        """Each row's position among some classes. ``columns`` says whose those are."""
        moved = np.array([positions.get(label, -1) for label in self.found], np.int32)
        if moved.min(initial=0) < 0:
            unknown = [label for label in self.found if label not in positions]
            row = int(np.argmax(moved[self.codes] < 0))
            is_from_one = unknown == [len(positions)] and 0 in positions and 0 not in self.found
            raise InputError(
                f"{self.side.place(row)}: {columns} has no column for the label"
                f" {listed(unknown, 4)}.",
                f"Its columns are {listed(positions)}.",
                "Labels count from 0: subtract 1."
                if is_from_one
                else "An array's columns can be named with --classes.",
            )
        return moved.take(self.codes)

"""Each true track's history under CLEAR, and its identity switches. A run holds all it needs."""

from functools import cached_property

import numpy as np

from snellen.core.arrays import Array, Flags, Rows, offsets_of, spread
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.summary import Sheet, class_titles, rows_of
from snellen.core.tally import Table, Tally
from snellen.tracking.measuring import MISSED, SPANS

# Where the id that a true track switches to has been before.
KINDS = ("new id", "id of another track", "earlier id of this track")
PRINTED_SWITCHES = 50
PRINTED_TRACKS = 5


class Timelines:
    """The spans, in order of sequence, class, true track and frame."""

    def __init__(self, tally: Tally, has_classes: bool) -> None:
        spans = tally.tables[SPANS]
        sequences = tally.ranks()[spans["sample"]]
        order = np.lexsort((spans["first"], spans["true id"], spans["class"], sequences))
        self.spans: Table = {name: column[order] for name, column in spans.items()}
        self._tally, self._has_classes = tally, has_classes
        starts_track = _starts(self.spans["sample"], self.spans["class"], self.spans["true id"])
        self._track_of_span = np.cumsum(starts_track) - 1
        self._track_offsets = np.append(np.flatnonzero(starts_track), len(order))

        self._matched = np.flatnonzero(self.spans["predicted id"] != MISSED)
        earlier, later = self._matched[:-1], self._matched[1:]
        is_switch = self._track_of_span[earlier] == self._track_of_span[later]
        is_switch &= self.spans["predicted id"][earlier] != self.spans["predicted id"][later]
        # For each switch, the last span with the old id and the first with the new one.
        self.before, self.after = earlier[is_switch], later[is_switch]

    def kinds(self) -> Rows:
        """Each switch's position in ``KINDS``."""
        id_columns = ("sample", "class", "predicted id")
        is_new = self._are_earliest(*id_columns)[self.after]
        is_new_here = self._are_earliest(*id_columns, "true id")[self.after]
        return np.where(is_new, 0, np.where(is_new_here, 1, 2))

    def switches_sheet(self) -> Sheet:
        """Every switch, in order of sequence and frame."""
        spans = self.spans
        sequences = self._tally.ranks()[spans["sample"][self.after]]
        order = np.lexsort((spans["first"][self.after], sequences))
        before, after = self.before[order], self.after[order]
        columns = self._names(after) | {
            "frame": spans["first"][after],
            "from id": _as_names(spans["predicted id"][before]),
            "to id": _as_names(spans["predicted id"][after]),
            "frames between": spans["first"][after] - spans["last"][before] - 1,
            "kind": np.array(KINDS, object)[self.kinds()[order]],
        }
        title = f"identity switches ({len(after):,} in all)"
        return Sheet(title, rows_of(columns), min(len(after), PRINTED_SWITCHES))

    def tracks_sheet(self) -> Sheet:
        """Every true track, the worst first."""
        tracks = self._worst_first
        boxes = self._track_sums(self.spans["boxes"])[tracks]
        missed = self._track_sums(self.spans["boxes"] * (self.spans["predicted id"] == MISSED))
        switches = np.bincount(self._track_of_span[self.after], minlength=len(tracks))
        columns = self._names(self._track_offsets[tracks]) | {
            "boxes": boxes,
            "missed": missed[tracks],
            "switches": switches[tracks],
            "share under one id": self._boxes_of_main_id[tracks] / boxes,
        }
        flawed = int(np.count_nonzero(self._boxes_of_main_id[tracks] < boxes))
        return Sheet("worst true tracks", rows_of(columns), min(flawed, PRINTED_TRACKS))

    def plot(self, sample: int, only_class: int | None = None) -> Plot:
        """One sequence's tracks, the worst first."""
        first_spans = self._track_offsets[self._worst_first]
        is_shown = self.spans["sample"][first_spans] == sample
        if only_class is not None:
            is_shown &= self.spans["class"][first_spans] == only_class
        return Plot(
            "timeline",
            f"True tracks of {self._tally.ids[sample]}",
            "frame",
            "true track",
            [self._series(track) for track in self._worst_first[is_shown].tolist()],
            note="Each colour is one predicted id. Grey is missed, and a tick marks a switch.",
        )

    def costliest_switch(
        self, sample: int, only_class: int | None, frame: int | None
    ) -> int | None:
        """Of a sequence or one of its frames, the one with the longest spans on both sides."""
        is_here = self.spans["sample"][self.after] == sample
        if frame is not None:
            is_here &= self.spans["first"][self.after] == frame
        if only_class is not None:
            is_here &= self.spans["class"][self.after] == only_class
        lengths = np.minimum(self.spans["boxes"][self.before], self.spans["boxes"][self.after])
        return int(np.argmax(lengths * is_here)) if is_here.any() else None

    def _series(self, track: int) -> Series:
        """A span's boxes are spaced evenly, which is exact unless some frames have no truth."""
        rows = slice(*self._track_offsets[track : track + 2])
        first, last, boxes = (self.spans[name][rows] for name in ("first", "last", "boxes"))
        owners, places = spread(np.zeros_like(boxes), boxes)
        steps = (last - first) / np.maximum(boxes - 1, 1)
        frames = first[owners] + np.rint(places * steps[owners]).astype(np.int64)
        switches = self.after[slice(*self.after.searchsorted([rows.start, rows.stop]))]
        noun = self._class_titles[self.spans["class"][rows.start]] if self._has_classes else "track"
        noun = f"class {noun}, track" if noun.isdecimal() else noun
        name = f"{noun} {self.spans['true id'][rows.start]}"
        ids = self.spans["predicted id"][rows][owners]
        return Series(name, frames, ids, self.spans["first"][switches])

    @cached_property
    def _class_titles(self) -> list[str]:
        return class_titles(self._tally.classes)

    @cached_property
    def _boxes_of_main_id(self) -> Rows:
        """For each true track, the most boxes that one predicted track has matched."""
        tracks, ids = self._track_of_span[self._matched], self.spans["predicted id"][self._matched]
        order = np.lexsort((ids, tracks))
        starts = np.flatnonzero(_starts(tracks[order], ids[order]))
        ends = offsets_of(self.spans["boxes"][self._matched][order])[np.append(starts, len(order))]
        most = np.zeros(len(self._track_offsets) - 1, np.int64)
        np.maximum.at(most, tracks[order][starts], np.diff(ends))
        return most

    @cached_property
    def _worst_first(self) -> Rows:
        """By the boxes that are missed, or are not under the track's main id."""
        losses = self._track_sums(self.spans["boxes"]) - self._boxes_of_main_id
        return np.argsort(-losses, kind="stable")

    def _track_sums(self, values: Rows) -> Rows:
        return np.asarray(np.diff(offsets_of(values)[self._track_offsets]))

    def _are_earliest(self, *names: str) -> Flags:
        """Whether each span is the first among those that agree in these columns."""
        keys = [self.spans[name] for name in names]
        order = np.lexsort((self.spans["first"], *keys))
        is_earliest = np.empty(len(order), bool)
        is_earliest[order] = _starts(*(key[order] for key in keys))
        return is_earliest

    def _names(self, spans: Rows) -> dict[str, Array]:
        """The columns that say which true track some spans are of."""
        sequences = np.array(list(map(str, self._tally.ids)), object)
        columns = {"sequence": sequences[self.spans["sample"][spans]]}
        if self._has_classes:
            columns["class"] = np.array(self._class_titles, object)[self.spans["class"][spans]]
        return columns | {"true id": _as_names(self.spans["true id"][spans])}


def _starts(*keys: Array) -> Flags:
    """Whether each row differs in some key from the row before."""
    is_start = np.ones(len(keys[0]), bool)
    is_start[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return is_start


def _as_names(ids: Rows) -> Array:
    """An id is a name, and not an amount."""
    return ids.astype(str).astype(object)

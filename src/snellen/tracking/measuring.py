"""Match the boxes of one class in one sequence, and count what HOTA, CLEAR and IDF1 need."""

from collections.abc import Collection

import numpy as np

from snellen.core.arrays import Codes, Floats, Rows
from snellen.core.kernels.grouping_kernel import counts_of, group
from snellen.core.parallel.threads import Workers
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import Table
from snellen.matching.assignment import best_assignment
from snellen.matching.frames.pairs import FramePairs
from snellen.tracking import tracks_kernel
from snellen.tracking.screening import EPSILON, MATCH_FLOOR, MATCH_IOU, ScoredBoxes

THRESHOLDS = 0.05 + 0.05 * np.arange(19)  # of IoU, over which HOTA is averaged
KEEPING_BONUS = 1000  # CLEAR keeps a match for as long as it can
MOSTLY_TRACKED, MOSTLY_LOST = 0.8, 0.2  # shares of a true track's boxes
MISSED = -1  # as the predicted id of a span

# These have a row for each sequence and class. The last three are there if a metric needs them.
SIZES, HOTA, CLEAR, IDENTITY = "sizes", "hota", "clear", "identity"
# A row for each stretch in which CLEAR matches a true track to one predicted track, or to none.
SPANS = "spans"
# Columns of HOTA's table. They hold AssA without one kind of error, as both kinds lower it.
WITH_RIGHT_IDS, AMONG_MATCHES = "AssA with right ids", "AssA among the matches"

_COUNT = Column(np.int64, limits=(0, 2**53))
_SUM = Column(np.float64, limits=(0, 2**53))
_BY_THRESHOLD = Column(np.float64, (len(THRESHOLDS),), limits=(0, 2**53))
_ID = Column(np.int64, limits=(MISSED, 2**63))
_COLUMNS = {
    SIZES: dict.fromkeys(
        ("true", "predicted", "true tracks", "tracks", "dropped", "unscored"), _COUNT
    ),
    HOTA: dict.fromkeys(
        ("TP", "AssA", "AssRe", "AssPr", "LocA", WITH_RIGHT_IDS, AMONG_MATCHES), _BY_THRESHOLD
    ),
    CLEAR: dict.fromkeys(("TP", "IDSW", "Frag", "MT", "PT", "ML"), _COUNT) | {"IoU": _SUM},
    IDENTITY: {"TP": _COUNT},
    SPANS: dict.fromkeys(("true id", "predicted id", "first", "last"), _ID) | {"boxes": _COUNT},
}
TABLES = {
    name: DeclaredTable(columns, optional=name != SIZES, has_classes=True)
    for name, columns in _COLUMNS.items()
}


class TrackMatching:
    """A *link* is a true and a predicted track whose boxes overlap in some frame."""

    def __init__(self, boxes: ScoredBoxes, floor: float) -> None:
        self.boxes = boxes
        truth, predictions = boxes.truth, boxes.predictions
        self.pairs = FramePairs.of(truth.boxes, predictions.boxes, floor)
        boxes_by_track, track_offsets = group(truth.tracks, len(truth.track_ids))
        self._true_lengths = np.diff(track_offsets)
        self._predicted_lengths = counts_of(predictions.tracks, len(predictions.track_ids))
        self._links, self._true_ends, self._predicted_ends = tracks_kernel.number_links(
            boxes_by_track,
            track_offsets,
            self.pairs.starts,
            self.pairs.partners,
            predictions.tracks,
            len(predictions.track_ids),
        )

    def clear_pairs(self) -> Rows:
        """Each true box's pair under CLEAR, or -1."""
        return self.pairs.assigned(MATCH_FLOOR, links=self._links, bonus=KEEPING_BONUS)

    def sizes(self) -> dict[str, Table]:
        """How much was scored."""
        counts = {
            "true": len(self.boxes.truth.tracks),
            "predicted": len(self.boxes.predictions.tracks),
            "true tracks": np.count_nonzero(self._true_lengths),
            "tracks": np.count_nonzero(self._predicted_lengths),
            "dropped": len(self.boxes.dropped.tracks),
            "unscored": self.boxes.unscored,
        }
        return {SIZES: {name: np.array([count], np.int64) for name, count in counts.items()}}

    def hota(self) -> dict[str, Table]:
        """At each threshold, the matches and the sums of their four scores."""
        pairs, link_count = self.pairs, len(self._true_ends)
        true_lengths = self._true_lengths[self._true_ends]
        predicted_lengths = self._predicted_lengths[self._predicted_ends]
        shares = tracks_kernel.sum_shares(*pairs, self._links, link_count)
        alignments = shares / (true_lengths + predicted_lengths - shares)
        chosen = pairs.assigned(links=self._links, link_weights=alignments)
        links, counts, overlaps = tracks_kernel.count_by_level(
            chosen, pairs.overlaps, self._links, link_count, THRESHOLDS - EPSILON
        )
        matches = counts[:, ::-1].cumsum(axis=1, dtype=np.float64)[:, ::-1]
        true, predicted = true_lengths[links, None], predicted_lengths[links, None]
        squares = np.square(matches)  # each of a link's matches has the link's score
        true_matches = _sums_by_track(matches, self._true_ends[links])
        predicted_matches = _sums_by_track(matches, self._predicted_ends[links])
        either = np.maximum(true_matches + predicted_matches - matches, 1)
        sums = {
            "TP": matches.sum(axis=0),
            "AssA": (squares / (true + predicted - matches)).sum(axis=0),
            "AssRe": (squares / true).sum(axis=0),
            "AssPr": (squares / predicted).sum(axis=0),
            "LocA": overlaps[::-1].cumsum()[::-1],
            WITH_RIGHT_IDS: (matches * true_matches / true).sum(axis=0),
            AMONG_MATCHES: (squares / either).sum(axis=0),
        }
        return {HOTA: {name: np.array([values]) for name, values in sums.items()}}

    def clear(self) -> dict[str, Table]:
        """The counts of CLEAR, and the spans."""
        truth, predictions, pairs = self.boxes.truth, self.boxes.predictions, self.pairs
        switches, fragments, overlap, spans = tracks_kernel.follow_tracks(
            pairs.true_offsets,
            pairs.predicted_offsets,
            self.clear_pairs(),
            pairs.partners,
            pairs.overlaps,
            truth.tracks,
            predictions.tracks,
            len(truth.track_ids),
        )
        tracks, partners, first, last, boxes = spans.T
        matches = np.bincount(tracks, boxes * (partners >= 0), len(truth.track_ids))
        exists = self._true_lengths > 0
        shares = matches[exists] / self._true_lengths[exists]
        counts = {
            "TP": matches.sum(),
            "IDSW": switches,
            "Frag": fragments,
            "MT": np.count_nonzero(shares > MOSTLY_TRACKED),
            "PT": np.count_nonzero((shares >= MOSTLY_LOST) & (shares <= MOSTLY_TRACKED)),
            "ML": np.count_nonzero(shares < MOSTLY_LOST),
        }
        table = {name: np.array([count], np.int64) for name, count in counts.items()}
        return {
            CLEAR: table | {"IoU": np.array([overlap])},
            SPANS: {
                "true id": truth.track_ids[tracks],
                "predicted id": np.append(predictions.track_ids, MISSED)[partners],
                "first": self.boxes.frames[first],
                "last": self.boxes.frames[last],
                "boxes": boxes.astype(np.int64),
            },
        }

    def identity(self) -> dict[str, Table]:
        """The boxes that match under the best assignment of whole tracks. Ties change no sum."""
        frames = tracks_kernel.count_reaching(
            self.pairs.overlaps, self._links, len(self._true_ends), MATCH_IOU
        )
        links = np.flatnonzero(frames)
        is_chosen = best_assignment(
            self._true_ends[links].astype(np.int64),
            self._predicted_ends[links].astype(np.int64),
            frames[links].astype(np.float64),
        )
        return {IDENTITY: {"TP": np.array([frames[links][is_chosen].sum()], np.int64)}}


def _sums_by_track(values: Floats, tracks: Codes) -> Floats:
    """For each link's row, the sum of the rows of all links that have the same track."""
    width = values.shape[1]
    cells = tracks[:, None].astype(np.int64) * width + np.arange(width)
    return np.asarray(np.bincount(cells.ravel(), values.ravel())[cells], np.float64)


def measure_class(
    boxes: ScoredBoxes, wanted: Collection[str], workers: Workers
) -> dict[str, Table]:
    """The wanted tables. Only HOTA needs the pairs that barely overlap."""
    matching = TrackMatching(boxes, 0 if HOTA in wanted else MATCH_FLOOR)
    steps = {HOTA: matching.hota, CLEAR: matching.clear, IDENTITY: matching.identity}
    tables = matching.sizes()
    for found in workers.each(lambda name: steps[name](), [n for n in steps if n in wanted]):
        tables |= found
    return tables

"""Choose the boxes that a protocol scores, for each class of a sequence."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Rows
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.kernels.grouping_kernel import distinct, group
from snellen.core.options import option_flag
from snellen.core.signature import row_digests
from snellen.formats.tracks.rows import TrackRows
from snellen.matching.frames.pairs import FrameBoxes, FramePairs, lie_inside
from snellen.tracking.protocols import KITTI_LOOKALIKES, TrackingProtocol
from snellen.tracking.tracks_kernel import first_repeat

EPSILON = 2.0**-52
MATCH_IOU = 0.5
MATCH_FLOOR = MATCH_IOU - EPSILON
PEDESTRIAN = 1
KITTI_SMALL_HEIGHT = 25  # pixels
KITTI_HIDDEN = 3  # the level of occlusion from which a box is not scored
KITTI_INSIDE = 0.5 + EPSILON  # the share of a prediction that may lie in a DontCare box


class TrackedBoxes(NamedTuple):
    """One side's boxes in order of frame, each with its track."""

    boxes: FrameBoxes
    tracks: Codes  # at each position
    track_ids: Rows  # a track may have no boxes left

    def keeping(self, is_kept: Flags) -> Self:
        """Those at the marked positions."""
        if is_kept.all():
            return self
        return type(self)(self.boxes.keeping(is_kept), self.tracks[is_kept], self.track_ids)


class ScoredBoxes(NamedTuple):
    """What is scored of one class in one sequence."""

    truth: TrackedBoxes
    predictions: TrackedBoxes
    frames: Rows  # the number of each frame
    dropped: TrackedBoxes  # predictions, on distractors and by KITTI's rules
    unscored: int  # true boxes
    digest: int  # of the truth


class Roles(NamedTuple):
    """For each true row. None stands for all rows."""

    is_used: Flags | None
    is_scored: Flags
    is_distractor: Flags


def roles_of(truth: TrackRows, label: Id | None, protocol: TrackingProtocol) -> Roles:
    """What each true row is when one class is scored, or all as one."""
    nothing = np.zeros(len(truth), bool)
    if not len(truth):
        return Roles(None, nothing, nothing)
    if protocol.is_kitti:
        assert isinstance(label, str)
        is_used = truth.of_classes(label, *KITTI_LOOKALIKES[label])
        is_scored = truth.of_classes(label) & (truth.attributes["truncation"] < 1)
        is_scored &= truth.attributes["occlusion"] < KITTI_HIDDEN
        return Roles(is_used, is_scored, is_used & ~is_scored)
    is_scored = ~nothing if truth.marks is None else truth.marks != 0
    if label is not None:
        is_used = truth.of_classes(label)
        return Roles(is_used, is_scored & is_used, nothing)
    if protocol.scored == "pedestrians":
        is_scored &= truth.of_classes(PEDESTRIAN)
    if is_scored.all():
        return Roles(None, is_scored, nothing)
    return Roles(None, is_scored, truth.of_classes(*protocol.distractors) & ~is_scored)


class Screening:
    """The two sides of a sequence, with their frames numbered alike."""

    def __init__(
        self, truth: TrackRows, predictions: TrackRows, protocol: TrackingProtocol
    ) -> None:
        self._truth, self._predictions, self._protocol = truth, predictions, protocol
        last = max(truth.frames.max(initial=0), predictions.frames.max(initial=0))
        sides = (truth.frames, predictions.frames)
        if last <= len(truth) + len(predictions):
            self._frames = np.arange(last + 1, dtype=np.int64)
            codes = [side.astype(np.int32) for side in sides]
        else:  # such as timestamps
            self._frames = np.unique(np.concatenate(sides))
            codes = [self._frames.searchsorted(side).astype(np.int32) for side in sides]
        self._true_frames, self._predicted_frames = codes

    def each_class(self) -> Iterator[ScoredBoxes]:
        """In the order of the protocol's classes."""
        if self._predictions.other_reading is not None:
            self._refuse_corners(self._predictions.other_reading)
        return map(self._scored, self._protocol.labels or [None])

    def _scored(self, label: Id | None) -> ScoredBoxes:
        roles = roles_of(self._truth, label, self._protocol)
        is_tracked = self._predictions.ids >= 0
        if label is not None:
            is_tracked &= self._predictions.of_classes(label)
        truth = self._tracked(self._truth, self._true_frames, roles.is_used)
        predictions = self._tracked(self._predictions, self._predicted_frames, is_tracked)

        is_dropped = np.zeros(len(predictions.tracks), bool)
        digest = self._digest(roles.is_used, roles.is_scored + 2.0 * roles.is_distractor)
        if self._protocol.is_kitti or roles.is_distractor.any():
            pairs = FramePairs.of(truth.boxes, predictions.boxes, MATCH_FLOOR)
            chosen = pairs.assigned()
            if self._protocol.is_kitti:
                is_region = self._truth.of_classes("dontcare")
                digest += self._digest(is_region, np.zeros(len(is_region)))
                is_dropped = self._are_negligible(predictions.boxes, is_region)
                is_dropped[pairs.partners[chosen[chosen >= 0]]] = False
            on_distractors = chosen[roles.is_distractor[truth.boxes.rows]]
            is_dropped[pairs.partners[on_distractors[on_distractors >= 0]]] = True
        return ScoredBoxes(
            truth.keeping(roles.is_scored[truth.boxes.rows]),
            predictions.keeping(~is_dropped),
            self._frames,
            predictions.keeping(is_dropped),
            len(truth.tracks) - int(np.count_nonzero(roles.is_scored)),
            digest,
        )

    def _by_frame(self, side: TrackRows, frames: Codes, is_used: Flags | None) -> FrameBoxes:
        rows = None if is_used is None or is_used.all() else np.flatnonzero(is_used)
        if rows is not None:
            rows = rows.astype(np.int64, copy=False)
        return FrameBoxes(side.corners, *group(frames, len(self._frames), rows))

    def _tracked(self, side: TrackRows, frames: Codes, is_used: Flags | None) -> TrackedBoxes:
        boxes = self._by_frame(side, frames, is_used)
        track_ids, track_of_row = distinct(side.ids)
        tracks = track_of_row[boxes.rows]
        repeat = first_repeat(tracks, track_ids, boxes.offsets)
        if repeat >= 0:
            row = int(boxes.rows[repeat])
            raise repeated_id_error(side.place(row), int(side.ids[row]), int(side.frames[row]))
        return TrackedBoxes(boxes, tracks, track_ids)

    def _are_negligible(self, boxes: FrameBoxes, is_region: Flags) -> Flags:
        """Whether KITTI forgives each prediction for matching nothing."""
        heights = boxes.corners[3, boxes.rows] - boxes.corners[1, boxes.rows]
        regions = self._by_frame(self._truth, self._true_frames, is_region)
        is_small: Flags = heights <= KITTI_SMALL_HEIGHT
        return is_small | lie_inside(boxes, regions, KITTI_INSIDE)

    def _digest(self, is_used: Flags | None, roles: Array) -> int:
        truth = self._truth
        columns = [truth.frames.view(np.uint64), truth.ids.view(np.uint64), *truth.corners, roles]
        digests = row_digests(columns, len(truth))
        return int((digests if is_used is None else digests[is_used]).sum(dtype=np.uint64))

    def _refuse_corners(self, other_reading: Array) -> None:
        truth = self._by_frame(self._truth, self._true_frames, None)
        as_read = self._by_frame(self._predictions, self._predicted_frames, None)
        as_sizes, as_corners = (
            int(np.count_nonzero(FramePairs.of(truth, boxes, MATCH_FLOOR).assigned() >= 0))
            for boxes in (as_read, as_read._replace(corners=other_reading))
        )
        if as_corners > 2 * as_sizes:
            raise InputError(
                f"The boxes in {self._predictions.source} look like corners. Read as left, top,"
                f" right and bottom, {as_corners:,} match a true box. Read with a width and a"
                f" height, {as_sizes:,} do.",
                f"Use {option_flag('box_format', 'xyxy')}.",
                "If they do have a width and a height, give xywh there.",
            )


def repeated_id_error(place: str, track_id: int, frame: int) -> InputError:
    """For a track with two boxes in one frame."""
    return InputError(
        f"{place}: frame {frame} has the id {track_id} twice.",
        "A track has one box in a frame. Check that the same rows were not written twice.",
        "If each class has its own ids, score the classes separately with labels (--labels).",
    )

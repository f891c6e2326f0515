"""A few frames of a sequence, with each prediction in the colour of its id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.errors import InputError
from snellen.core.explain.drawing import Outline, Panel, Position, colour_of
from snellen.core.explain.matches import FN, FP, IGNORED, TP
from snellen.core.tally import Table
from snellen.tracking.diagnostics.matches import SWITCH, MatchedSequence

ROLES = {TP: "right", FP: "false", FN: "missed", IGNORED: "ignored"}
LEGEND = {
    "near": "identity switch",
    "missed": "missed",
    "false": "false positive",
    "ignored": "not scored",
}
AROUND_A_BOX = [[0, 1], [2, 1], [2, 3], [0, 3]]  # among its left, top, right and bottom


class Switch(NamedTuple):
    """A true track that changes from one predicted id to another."""

    label: int
    true_id: int
    old_id: int
    new_id: int
    last_frame: int  # with the old id
    frame: int


class FrameDrawer:
    """One sequence. ``size`` is its frames' width and height, or zeros if that is unknown."""

    def __init__(
        self,
        name: str,
        sequence: MatchedSequence,
        size: tuple[int, int],
        classes: Sequence[str],
        only_class: int | None,
    ) -> None:
        self._name, self._classes, self._only_class = name, classes, only_class
        self._truth, self._predictions = sequence.boxes
        self.frames = sequence.frames
        self._knows_size = all(size)
        self._size = size if self._knows_size else sequence.extent

    def position(self, frame: int, earlier_frame: int | None) -> Position:
        """Its neighbours are the nearest frames that have a box, or itself at either end."""
        first, last = int(self.frames[0]), int(self.frames[-1])
        if not first <= frame <= last:
            raise InputError(
                f"Frame {frame} lies outside those that have boxes.",
                f"Give one from {first} to {last}.",
            )
        previous = int(self.frames[self.frames < frame].max(initial=first))
        following = int(self.frames[self.frames > frame].min(initial=last))
        if earlier_frame is None or earlier_frame >= frame:
            earlier_frame = previous if previous < frame else None
        count = last - first + 1
        return Position("frame", frame, count, first, (previous, following), earlier_frame)

    def panels(self, position: Position, switch: Switch | None) -> list[Panel]:
        """The position's frame, between an earlier one and the next."""
        assert position.neighbours is not None
        frames = [position.earlier_frame, position.index, position.neighbours[1]]
        titles = {frame: f"frame {frame}" for frame in frames if frame is not None}
        if switch is not None:
            subject = f"track {switch.true_id}"
            if switch.last_frame in titles:
                titles[switch.last_frame] += f": {subject} has id {switch.old_id}"
                subject = "it"
            titles[switch.frame] += f": {subject} switches to id {switch.new_id}"
        return [self._panel(frame, title, switch) for frame, title in titles.items()]

    def worst_frame(self) -> int:
        """The one with the most missed boxes and false positives."""
        errors = np.zeros(len(self.frames), np.int64)
        for side in (self._truth, self._predictions):
            is_error = (side["outcome"] == FP) | (side["outcome"] == FN)
            if self._only_class is not None:
                is_error &= side["label"] == self._only_class
            places = self.frames.searchsorted(side["frame"][is_error])
            errors += np.bincount(places, minlength=len(errors))
        return int(self.frames[np.argmax(errors)])

    def _panel(self, frame: int, title: str, switch: Switch | None) -> Panel:
        outlines = [self._true_box(row, switch) for row in self._rows(self._truth, frame)]
        outlines += [self._prediction(row, switch) for row in self._rows(self._predictions, frame)]
        return Panel(
            title,
            self._size,
            outlines=outlines,
            knows_size=self._knows_size,
            photograph=f"{self._name}/{frame}",
        )

    def _rows(self, side: Table, frame: int) -> Rows:
        rows = np.flatnonzero(side["frame"] == frame)
        return rows if self._only_class is None else rows[side["label"][rows] == self._only_class]

    def _true_box(self, row: int, switch: Switch | None) -> Outline:
        """A box that is simply followed has its prediction's colour, and leaves the label to it."""
        truth = self._truth
        outline = self._outline(truth, row, f"track {truth['id'][row]}", "truth")
        is_involved = switch is not None and (switch.label, switch.true_id) == (
            truth["label"][row],
            truth["id"][row],
        )
        if is_involved or truth["error"][row] == SWITCH:
            return outline._replace(role="near")
        if truth["outcome"][row] != TP:
            return outline
        colour = colour_of(int(self._predictions["id"][truth["partner"][row]]))
        return outline._replace(label="", colour=colour)

    def _prediction(self, row: int, switch: Switch | None) -> Outline:
        """Around a switch, the predictions that are right and have no part in it have no label."""
        predictions = self._predictions
        track_id = int(predictions["id"][row])
        outline = self._outline(predictions, row, f"id {track_id}", "prediction")
        if predictions["outcome"][row] != TP:
            return outline
        outline = outline._replace(colour=colour_of(track_id))
        if predictions["error"][row] == SWITCH:
            return outline._replace(role="near")
        is_labelled = switch is None or track_id in (switch.old_id, switch.new_id)
        return outline if is_labelled else outline._replace(label="")

    def _outline(self, side: Table, row: int, name: str, side_name: str) -> Outline:
        """An error says so in its label, since some id has nearly the colour of each role."""
        role = ROLES[int(side["outcome"][row])]
        return Outline(
            role,
            name if role == "right" else f"{name} {role}",
            side["corners"][row][AROUND_A_BOX],
            side=side_name,
            class_name=self._classes[side["label"][row]] if self._classes else "",
        )

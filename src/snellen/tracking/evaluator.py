"""An evaluator that also takes a video one frame at a time."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.core import options
from snellen.core.errors import InputError, quote_for_message
from snellen.core.evaluator import Evaluator
from snellen.core.ids import Id, as_ids
from snellen.core.parallel.distributed import Share
from snellen.core.result import Result
from snellen.core.tally import Tally
from snellen.core.task import Batch
from snellen.formats.input_types import FrameTracks, Tracks
from snellen.formats.tracks.in_memory import TrackedFrame, read_frame, read_tracks
from snellen.formats.tracks.rows import TrackRequest
from snellen.tracking.checks import check_rows
from snellen.tracking.screening import repeated_id_error
from snellen.tracking.task import Tracking


class OpenSequence(NamedTuple):
    """The frames so far, by number. HOTA needs whole tracks, so none can be matched yet."""

    truth: dict[int, TrackedFrame]
    predictions: dict[int, TrackedFrame]


class TrackingEvaluator(Evaluator):
    """The base of the public ``Evaluator``, which adds the keywords."""

    _task: Tracking

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            held = {key: OpenSequence(*map(dict, each)) for key, each in self._open.items()}
            return super().__getstate__() | {"_open": held}

    def reset(self) -> None:
        """Forget every sequence, as between epochs."""
        with self._lock:
            super().reset()
            self._open: dict[Id, OpenSequence] = {}

    def update(
        self, truth: Tracks, predictions: Tracks, *, ids: Iterable[Id] | ArrayLike | None = None
    ) -> None:
        """Add whole sequences, in any form that ``evaluate`` takes. ``ids`` names them."""
        super().update(truth, predictions, ids=ids)

    def update_frame(
        self,
        truth: FrameTracks,
        predictions: FrameTracks,
        *,
        sequence: Id = "video",
        frame: int | None = None,
    ) -> None:
        """Add one frame. It is copied, and one that is refused leaves the evaluator as it was.

        Parameters
        ----------
        truth, predictions
            supervision's ``Detections`` with ``tracker_id``, Ultralytics' ``Results``, or a
            dictionary with ``boxes`` (N x 4 corners) and ``ids``, and optionally ``labels``. The
            truth's may have ``marks``, of which 0 leaves a box unscored.
        sequence : str or int
            The video's name. Frames of several videos may come in turn.
        frame : int, optional
            Its number. By default, one more than that of the sequence's last frame, from 1.
        """
        (key,) = as_ids([sequence])
        name = f"sequence {quote_for_message(key)}"
        with self._lock:
            self._require_ids_alike(True)
            if key in self._arrivals:
                raise InputError(
                    f"The {name} has been scored as a whole, so it can take no more frames.",
                    "A merged or restored evaluator holds whole sequences. To continue in the"
                    " middle of a sequence, pickle the evaluator.",
                )
            held = self._open.get(key, OpenSequence({}, {}))
            number = next(reversed(held.truth), 0) + 1 if frame is None else frame
            number = options.checked("frame", number, options.whole_number(0, 2**53 - 1))
            if number in held.truth:
                raise InputError(
                    f"Frame {number} of {name} came twice.",
                    "Name each video with sequence=, and call reset() between epochs.",
                )
            true, predicted = (
                self._checked_frame(value, number, f"the {request.side} of {name}", request)
                for value, request in zip((truth, predictions), self._task.requests, strict=True)
            )
            held.truth[number], held.predictions[number] = true, predicted
            self._open[key] = held
            self._has_ids = True

    def _checked_frame(
        self, value: FrameTracks, number: int, name: str, request: TrackRequest
    ) -> TrackedFrame:
        """What would fail in ``compute`` must fail here, while the frame can still be left out."""
        place = f"{name}, frame {number}"
        frame = read_frame(value, number, place, request)
        protocol = self._task.protocol
        rows = read_tracks([frame], name, request)
        check_rows(rows, request.is_truth, protocol)
        for label in protocol.labels or [None]:
            ids = np.sort(rows.ids if label is None else rows.ids[rows.of_classes(label)])
            repeats = ids[1:][(ids[1:] == ids[:-1]) & (ids[1:] >= 0)]
            if len(repeats):
                raise repeated_id_error(name, int(repeats[0]), number)
        return frame

    def _add(self, batch: Batch) -> None:
        for key in batch.ids if batch.has_ids else ():
            if key in self._open:
                cause = f"The sequence {quote_for_message(key)} was already given frame by frame."
                raise InputError(cause, "Give this one another name.")
        super()._add(batch)

    def _hold(self, tally: Tally, arrivals: dict[Id, int], has_ids: bool) -> None:
        super()._hold(tally, arrivals, has_ids)
        self._open = {}  # the tally has them

    def _own_result(self) -> Result:
        return Evaluator._own_result(self._with_sequences_closed())

    def _share(self) -> Share:
        return Evaluator._share(self._with_sequences_closed())

    def _with_sequences_closed(self) -> Evaluator:
        """A copy in which the frames so far are whole sequences. This one can take more frames."""
        with self._lock:
            if not self._open:
                return self
            closed = copy.copy(self)
        held, closed._open = closed._open, {}
        truth = {key: list(each.truth.values()) for key, each in held.items()}
        predictions = {key: list(each.predictions.values()) for key, each in held.items()}
        Evaluator.update(closed, truth, predictions)
        return closed

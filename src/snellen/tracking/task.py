"""Multiple object tracking as a task. A sample is a whole sequence."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from snellen.core.errors import InputError, NotApplicable, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import keyword_and_flag, option_flag
from snellen.core.parallel.cpu_count import usable_cores
from snellen.core.parallel.threads import Workers
from snellen.core.signature import tuple_digests
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Table, Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import NOTHING, EagerTask, Measured
from snellen.core.task_bases.pictures import stacked_tables
from snellen.formats.tracks.files import TrackFile
from snellen.formats.tracks.rows import TrackRequest
from snellen.formats.tracks.sequences import (
    Sequences,
    pair_sequences,
    read_sequence,
    require_equal_lengths,
)
from snellen.tracking import checks, sources
from snellen.tracking.measuring import TABLES, measure_class
from snellen.tracking.metrics import METRICS, tables_for
from snellen.tracking.protocols import PROTOCOLS, TrackingOptions, TrackingProtocol
from snellen.tracking.screening import Screening
from snellen.tracking.summarising import summary_of

WORTH_THREADS = 1 << 19  # bytes of one sequence, from which its own work is shared out
BYTES_A_ROW = 40


class MeasuredSequence(NamedTuple):
    """What measuring found in one sequence."""

    tables: dict[str, Table]
    class_digests: tuple[int, ...]
    notes: list[checks.Remark]
    inferred: list[checks.Remark]


class Tracking(EagerTask[TrackingProtocol, TrackingOptions]):
    """Boxes with ids that should follow the same objects from frame to frame."""

    name = "tracking"
    sample_noun = "sequence"
    has_matches = True
    truth_help = (
        "the ground truth: a MOTChallenge or KITTI text file, a sequence's folder with gt/gt.txt,"
        " or a folder of either"
    )
    predictions_help = (
        "the tracker's text file, or a folder or zip file with one text file for each sequence"
    )
    protocols = PROTOCOLS
    reading_type = TrackingOptions
    tally_tables = TABLES
    explainer = "snellen.tracking.diagnostics.explainer:TrackingExplainer"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.protocol.require_known_labels()
        is_kitti, box_format = self.protocol.is_kitti, self.reading.box_format
        if is_kitti and box_format not in (None, "xyxy"):
            cause = (
                f"KITTI's boxes are corners, so {keyword_and_flag('box_format')} does not apply."
            )
            raise NotApplicable(cause)
        self.requests = (
            TrackRequest(True, is_kitti),
            TrackRequest(False, is_kitti, bool(self.protocol.labels), box_format),
        )

    def available_metrics(self) -> list[Metric]:
        return list(METRICS.values())

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        sequences = self._pair(truth, predictions, ids)
        if not sequences.ids:
            return NOTHING
        return Measured(sequences.ids, sequences.has_ids, self.tally_of(sequences))

    def split(self, truth: object, predictions: object, most: int) -> list[Any]:
        sequences = self._pair(truth, predictions, None)
        count = len(sequences.ids)
        if not count:
            raise InputError("There is nothing to score.")
        if most == 1:
            return [sequences]
        size = -(-count // most)
        return [sequences.part(slice(start, start + size)) for start in range(0, count, size)]

    def tally_of(self, part: Sequences) -> Tally:
        """The longest sequences go first, so that no thread is left with one at the end."""
        sizes = [_size_of(item) for item in part.truth]
        order = sorted(range(len(sizes)), key=lambda at: -sizes[at])
        threads_each = max((self.workers.threads or usable_cores()) // len(order), 1)

        def measure(at: int) -> MeasuredSequence:
            workers = Workers(threads_each if sizes[at] >= WORTH_THREADS else 1)
            return self._measure(part.ids[at], part.truth[at], part.predictions[at], workers)

        by_position = dict(zip(order, self.workers.map(measure, order, "matching"), strict=True))
        measured = [by_position[at] for at in range(len(order))]
        return Tally(
            part.ids,
            tuple_digests(each.class_digests for each in measured),
            stacked_tables([each.tables for each in measured]),
            self.protocol.classes(),
            notes=_first_of_each_kind(each.notes for each in measured),
            has_ids=part.has_ids,
            inferred=part.inferred + _first_of_each_kind(each.inferred for each in measured),
        )

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally.in_id_order(), self.protocol, list(self.metrics))

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.tracking.demo import write_walkers

        return write_walkers(folder)

    def _pair(self, truth: object, predictions: object, ids: list[Id] | None) -> Sequences:
        sequences = pair_sequences(truth, predictions, ids, self.reading.sequences)
        if self.given["protocol"] is None and not self.protocol.labels:
            _refuse_mot20(sequences.ids)
        return sequences

    def _measure(
        self, key: Id, true_item: object, predicted_item: object, workers: Workers
    ) -> MeasuredSequence:
        items, protocol = (true_item, predicted_item), self.protocol
        require_equal_lengths(*items, key)
        info = true_item.info() if isinstance(true_item, TrackFile) else None
        truth, predictions = workers.map(
            lambda side: read_sequence(items[side], key, self.requests[side]), range(2)
        )
        checks.check_sequence(truth, predictions, info, protocol)
        wanted = tables_for(self.metrics)
        parts, digests = [], []
        for boxes in Screening(truth, predictions, protocol).each_class():
            parts.append(measure_class(boxes, wanted, workers))
            digests.append(boxes.digest)
        tables = _with_classes(parts)
        tables |= sources.tables_of(items, (truth, predictions), info, self.reading.box_format)
        return MeasuredSequence(
            tables,
            tuple(digests),
            list(checks.notes_on(truth, predictions, info, protocol)),
            list(checks.skipped_classes(truth, predictions, protocol)),
        )


def _size_of(item: Any) -> int:  # noqa: ANN401 (a file, or whatever holds rows)
    """Roughly, in bytes."""
    if isinstance(item, TrackFile):
        return os.path.getsize(item.path) if os.path.isfile(item.path) else 0
    return BYTES_A_ROW * len(item) if getattr(item, "ndim", 0) else 0


def _with_classes(parts: list[dict[str, Table]]) -> dict[str, Table]:
    """Each class's tables, stacked."""
    tables = stacked_tables(parts)
    for table in tables.values():
        table["class"] = table.pop("sample")
    return tables


def _first_of_each_kind(remarks: Iterable[list[checks.Remark]]) -> tuple[str, ...]:
    """One sequence's remark stands for all that are like it."""
    by_kind: dict[str, list[str]] = {}
    for of_sequence in remarks:
        for kind, text in of_sequence:
            by_kind.setdefault(kind, []).append(text)
    return tuple(
        f"{first} The same holds for {len(others):,} more." if others else first
        for first, *others in by_kind.values()
    )


def _refuse_mot20(names: Sequence[Id]) -> None:
    for name in names:
        if str(name).startswith("MOT20-"):
            raise InputError(
                f"The sequence {quote_for_message(name)} is from MOT20, whose official rules have"
                " one more class of distractors.",
                f"Use {option_flag('protocol', 'mot20')}.",
                "To score it by the usual rules anyway, give the protocol motchallenge.",
            )

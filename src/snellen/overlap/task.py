"""Overlap as a task."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from snellen.core.arrays import joined
from snellen.core.comparability import HeldInput
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.core.results.spread import SampleValues
from snellen.core.summary import Metric, Summary
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import PixelTask, Sample, Samples, measured_batch
from snellen.formats.images.maps import MAP_ENDINGS, VOLUME_ENDINGS
from snellen.formats.input_types import Pictures
from snellen.formats.label_maps.grids import GridOptions
from snellen.formats.label_maps.stored import NO_VALUES, VALUES, VALUES_TABLE, VOID
from snellen.formats.label_maps.within import WITHIN, held_masks, with_masks
from snellen.formats.pairing.pictures import paired
from snellen.overlap import distances, settling
from snellen.overlap.cases import CaseReader
from snellen.overlap.channels import refuse_ambiguous_batch, refuse_mixed_forms
from snellen.overlap.measuring import measure_layer
from snellen.overlap.protocols import PROTOCOLS, OverlapProtocol
from snellen.overlap.summarising import COUNTED, METRICS, Cases, label_scores_of, summary_of

ENDINGS = MAP_ENDINGS | VOLUME_ENDINGS
PIXELS = Column(np.int64, limits=(0, np.inf))
TABLES = {
    "labels": DeclaredTable(  # a row for each label of each case
        {
            "label": Column(np.int64),
            "true": PIXELS,
            "predicted": PIXELS,
            "shared": PIXELS,
            "BoundaryIoU": Column(np.float64),
            "distances": Column(np.float64, (distances.WIDTH,)),
        }
    ),
    "cases": DeclaredTable({"pixels": PIXELS}, optional=True),  # that are scored
    VALUES: VALUES_TABLE,
}


class Overlap(PixelTask[OverlapProtocol, GridOptions]):
    """Each label of each case is scored alone."""

    name = "overlap"
    sample_noun = "case"
    truth_help = "the ground truth: a mask image or volume, a folder of them, or a quoted pattern"
    predictions_help = "the predictions, in the same form. They may hold labels or scores"
    protocols = PROTOCOLS
    reading_type = GridOptions
    tally_tables = TABLES
    explainer = "snellen.overlap.explainer:OverlapExplainer"
    has_matches = True
    on_request = ("HD_set",)  # it visits every pixel

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.reading.within is not None:
            self.protocol = replace(self.protocol, within_mask=True)
        self.cases = CaseReader(self.protocol, self.reading)

    def held_inputs(self) -> dict[str, HeldInput | None]:
        return {WITHIN: held_masks(self.reading.within)}

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def pair(self, truth: Pictures, predictions: Pictures, ids: list[Id] | None) -> Samples:
        """The samples' context is whether they came as a batch with channels."""
        refuse_ambiguous_batch(predictions, self.protocol.spacing)
        is_batch = getattr(predictions, "ndim", 0) > 3
        axes = 2 if is_batch else 3
        samples = paired(truth, predictions, ids, ENDINGS, axes, subset=self.reading.only_images)
        return with_masks(samples, self.reading.within, ENDINGS)._replace(context=is_batch)

    def measure_samples(self, samples: Samples) -> Measured:
        places = range(len(samples.ids))
        outer, inner = self.workers.nested(len(places))
        parts = outer.map(lambda at: self._measure_case(samples, at, inner), places, "measuring")
        return measured_batch(samples, parts, classes=self.cases.labels.names)

    def settle(self, tally: Tally) -> Tally:
        return settling.settled(tally, self.protocol)

    def review(self, tally: Tally) -> Iterable[str]:
        refuse_mixed_forms(tally.inferred)
        settling.refuse_misread_labels(tally, self.protocol)
        return ()

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally, self.protocol, list(self.metrics))

    def sample_scores(self, tally: Tally) -> SampleValues:
        cases = Cases(tally, self.protocol)
        names = filter(cases.is_mean_of_cases, self.metrics)
        return {name: cases.case_scores(name) for name in names}

    def class_sample_scores(self, tally: Tally) -> dict[str, SampleValues]:
        return label_scores_of(tally, self.protocol, list(self.metrics))

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.demo_files import write_discs

        return write_discs(folder)

    def _measure_case(self, samples: Samples, at: int, workers: Workers) -> Sample:
        sides = samples.truth[at], samples.predictions[at]
        within = samples.further[WITHIN][at] if samples.further else None
        case = self.cases.read(sides, within, at, samples.context)
        has_background = case.values is not None and 0 in self.protocol.plain_labels()
        if has_background and self.metrics.keys() - COUNTED:
            cause = "The background, label 0, has no outline."
            raise InputError(cause, f"Use {option_flag('metrics', 'IoU,Dice')}.")
        parts = [
            measure_layer(layer, case.spacing, self.protocol, self.metrics, workers)
            for layer in case.layers
        ]
        tables = {
            "labels": {key: joined([part[key] for part in parts]) for key in parts[0]},
            "cases": {"pixels": np.array([case.scored_pixels], np.int64)},
            VALUES: case.values or NO_VALUES,
        }
        truth = case.truth
        is_scored = truth["label"] != VOID
        counts = {name: truth[name][is_scored] for name in ("label", "pixels")}
        for axis, step in enumerate((*case.spacing, 0)[:3]):
            counts[f"spacing {axis}"] = np.full(len(counts["label"]), step, np.float32)
        return Sample(
            tables,
            counts,
            positions={"label": truth["label"], "place": truth["place"]},
            inferred=case.form,
        )

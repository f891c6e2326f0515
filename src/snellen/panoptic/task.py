"""Panoptic segmentation as a task."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from snellen.core.eager import EagerTask, Measured, stacked
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.result import Metric, Summary
from snellen.core.signature import sample_digests
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.formats.cityscapes import LABELS, are_folders, paired_frames
from snellen.formats.folders import ending_of
from snellen.formats.panoptic import Categories, annotations_of, read_categories, read_json
from snellen.formats.pixels import MAP_ENDINGS, picture_of
from snellen.formats.samples import Samples, by_key, paired
from snellen.formats.source import is_path
from snellen.panoptic import segments
from snellen.panoptic.measuring import measured
from snellen.panoptic.protocols import PROTOCOLS, PanopticProtocol, Reading
from snellen.panoptic.summarising import metrics_of, summary_of

Painter = Callable[[Any, str, bool], segments.Painted]  # of an item, its name, and if it is truth
CITYSCAPES = Categories(
    {key: label.name for key, label in LABELS.items()},
    {key: "things" if label.mean_size else "stuff" for key, label in LABELS.items()},
)


class Panoptic(EagerTask[PanopticProtocol, Reading]):
    """Each pixel belongs to one segment, of one class."""

    name = "panoptic"
    truth_help = "COCO panoptic JSON beside its folder of PNGs, or a folder of label maps"
    predictions_help = "the same"
    protocols = PROTOCOLS
    reading_type = Reading

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"things": self.reading.things, "ignore": self.reading.ignore}

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def read(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Measured:
        samples, categories, paint = self._samples(truth, predictions, ids)
        ratio = self.protocol.boundary_ratio if self.protocol.geometry == "boundary" else None

        def measure(at: int) -> Any:
            true = paint(samples.truth[at], f"truth[{at}]", True)
            return measured(
                true, paint(samples.predictions[at], f"predictions[{at}]", False), ratio
            )

        count = len(samples.ids)
        parts = self.workers.map(measure, range(count), "matching")
        tables, digests = stacked([own for own, _ in parts]), np.empty(0, np.uint64)
        if count:
            objects = tables["objects"]
            columns = [objects[key] for key in ("label", "area", "crowd")]
            digests = sample_digests(columns, objects["sample"], count)
        notes = [note for _, note in parts if note]
        if len(notes) > 1:
            notes = [f"{notes[0]} {len(notes):,} images have such faults."]
        groups = categories.groups or dict.fromkeys(self.reading.things or (), "things")
        if not groups and all(np.ndim(item) != 3 for item in samples.truth) and count:
            groups = dict.fromkeys(
                np.union1d(objects["label"], tables["guesses"]["label"]).tolist(), "stuff"
            )
        tally = Tally(
            samples.ids, digests, tables, categories.names, groups, (*samples.notes, *notes)
        )
        return Measured(samples.ids, samples.has_ids, tally)

    def summarise(self, tally: Tally) -> Summary:
        other = "stuff" if self.reading.things else ""
        return summary_of(tally, self.protocol, list(self.metrics), other, self.reading.studies)

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.generated import write_discs

        return write_discs(folder)

    def _samples(
        self, truth: Any, predictions: Any, ids: Any
    ) -> tuple[Samples, Categories, Painter]:
        if is_panoptic_json(truth) or is_panoptic_json(predictions):
            return self._files(truth, predictions, ids)
        if self.protocol.cityscapes_ids and are_folders(truth, predictions):
            samples = paired_frames(truth, predictions, "instanceIds", ids)
            return samples, CITYSCAPES, lambda path, _, true: segments.from_cityscapes(path, true)
        known, things = self.reading.categories, self.reading.things
        apart = things if known is None else [k for k, g in known.groups.items() if g == "things"]
        has_pairs = getattr(truth, "ndim", 0) == 3 and truth.shape[2] == 2

        def paint(item: Any, name: str, is_truth: bool) -> segments.Painted:
            return segments.from_map(
                picture_of(item, name), known, apart, self.reading.ignore, is_truth
            )

        samples = paired(truth, predictions, ids, MAP_ENDINGS, 2 + has_pairs)
        return samples, known or Categories({}, {}), paint

    def _files(self, truth: Any, predictions: Any, ids: Any) -> tuple[Samples, Categories, Painter]:
        reading, sides, names = self.reading, [], []
        for given, folder, side in (
            (truth, reading.truth_images, "truth"),
            (predictions, reading.prediction_images, "prediction"),
        ):
            if not is_panoptic_json(given):
                raise InputError(f"One side is panoptic JSON, so the {side} must be too.")
            if folder is None and not is_path(given):
                raise InputError(f"A dictionary needs the folder of its PNGs: give {side}_images=.")
            name, content = read_json(given, f"the {side}")
            sides.append(annotations_of(name, content, folder or os.path.splitext(name)[0]))
            names.append(name)
            if side == "truth":
                categories = reading.categories or read_categories(content, name)
        samples = by_key(sides[0], sides[1], names, ids)
        return (
            samples,
            categories,
            lambda item, _, true: segments.from_annotation(item, categories, true),
        )


def is_panoptic_json(given: Any) -> bool:
    """Whether an input is a JSON file, or the content of one."""
    if is_path(given):
        return ending_of(given) == ".json"
    return isinstance(given, Mapping) and "annotations" in given

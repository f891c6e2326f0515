"""Panoptic segmentation as a task."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from snellen.core.eager import EagerTask, Measured, Sample, measured_batch
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.result import Metric, Summary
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

        things = self.reading.things or ()
        groups = categories.groups or dict.fromkeys(things, "things")

        def measure(at: int) -> Sample:
            true = paint(samples.truth[at], f"truth[{at}]", True)
            own = paint(samples.predictions[at], f"predictions[{at}]", False)
            tables, note = measured(true, own, ratio)
            tables["images"] = {"is_plain": np.array([true.is_plain])}
            objects = tables["objects"]
            is_thing = [groups.get(label) == "things" for label in objects["label"].tolist()]
            return Sample(tables, objects | {"thing": np.array(is_thing, bool)}, note)

        parts = self.workers.map(measure, range(len(samples.ids)), "matching")
        ids, has_ids, notes = samples.ids, samples.has_ids, samples.notes
        return measured_batch(ids, has_ids, parts, notes, categories.names, groups)

    def summarise(self, tally: Tally) -> Summary:
        things, plain = self.reading.things, tally.tables["images"]["is_plain"]
        other = "stuff" if things or plain.all() else ""
        summary = summary_of(tally, self.protocol, list(self.metrics), other, self.reading.studies)
        if plain.any() and "things" in tally.class_groups.values():
            note = "There are things, but the maps have no instances. Give H x W x 2 arrays."
        elif things and not np.isin(tally.tables["objects"]["label"], things).any():
            note = "No class in things (--things) is in the truth."
        else:
            return summary
        return summary._replace(notes=(note,))

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.generated import write_discs

        return write_discs(folder)

    def _samples(
        self, truth: Any, predictions: Any, ids: Any
    ) -> tuple[Samples, Categories, Painter]:
        if is_panoptic_json(truth) or is_panoptic_json(predictions):
            return self._files(truth, predictions, ids)
        known, things = self.reading.categories, self.reading.things
        if is_cityscapes := self.protocol.cityscapes_ids and not known and not things:
            known = CITYSCAPES
        apart = things if known is None else [k for k, g in known.groups.items() if g == "things"]
        has_pairs = getattr(truth, "ndim", 0) == 3 and truth.shape[2] == 2

        def paint(item: Any, name: str, is_truth: bool) -> segments.Painted:
            picture = picture_of(item, name)
            if is_cityscapes and picture.values.ndim == 2:
                return segments.from_cityscapes(picture, is_truth)
            return segments.from_map(picture, known, apart, self.reading.ignore, is_truth)

        if is_cityscapes and are_folders(truth, predictions):
            samples = paired_frames(truth, predictions, "instanceIds", ids)
        else:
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

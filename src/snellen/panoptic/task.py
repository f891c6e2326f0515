"""Panoptic segmentation as a task."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from snellen.core.eager import Measured
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.pixelwise import PixelTask, Sample, Samples, measured_batch
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.formats.cityscapes import LABELS, are_folders, paired_frames
from snellen.formats.folders import ending_of
from snellen.formats.panoptic import (
    Annotation,
    Categories,
    annotations_of,
    read_categories,
    read_json,
)
from snellen.formats.pixels import MAP_ENDINGS, picture_of
from snellen.formats.samples import by_key, paired
from snellen.formats.source import is_path
from snellen.panoptic import segments
from snellen.panoptic.measuring import measured
from snellen.panoptic.protocols import PROTOCOLS, PanopticProtocol, Reading
from snellen.panoptic.summarising import Qualities, metrics_of, summary_of

CITYSCAPES = Categories(
    {key: label.name for key, label in LABELS.items()},
    {key: "things" if label.mean_size else "stuff" for key, label in LABELS.items()},
)


class Panoptic(PixelTask[PanopticProtocol, Reading]):
    """Each pixel belongs to one segment, of one class."""

    name = "panoptic"
    truth_help = "COCO panoptic JSON beside its folder of PNGs, or a folder of label maps"
    predictions_help = "the same"
    protocols = PROTOCOLS
    reading_type = Reading
    explainer = "snellen.panoptic.explaining:PanopticExplainer"
    kept = ("things", "studies")

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"things": self.reading.things, "ignore": self.reading.ignore}

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def pair(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Samples:
        """The samples' context is the categories, if any are known."""
        if is_panoptic_json(truth) or is_panoptic_json(predictions):
            return self._files(truth, predictions, ids)
        known = self.reading.categories
        if self.protocol.cityscapes_ids and not known and not self.reading.things:
            known = CITYSCAPES
        if known == CITYSCAPES and are_folders(truth, predictions):
            samples = paired_frames(truth, predictions, "instanceIds", ids)
        else:
            has_pairs = getattr(truth, "ndim", 0) == 3 and truth.shape[2] == 2
            samples = paired(truth, predictions, ids, MAP_ENDINGS, 2 + has_pairs)
        return samples._replace(context=known)

    def measure_samples(self, samples: Samples) -> Measured:
        categories = samples.context or Categories({}, {})
        ratio = self.protocol.boundary_ratio if self.protocol.geometry == "boundary" else None
        things = self.reading.things or ()
        groups = categories.groups or dict.fromkeys(things, "things")

        def measure(at: int) -> Sample:
            true = self._painted(samples.truth[at], f"truth[{at}]", True, samples.context)
            own = self._painted(
                samples.predictions[at], f"predictions[{at}]", False, samples.context
            )
            tables, note = measured(true, own, ratio)
            tables["images"] = {
                "is_plain": np.array([true.is_plain]),
                "is_coloured": np.array([isinstance(samples.truth[at], Annotation)]),
            }
            objects = tables["objects"]
            is_thing = [groups.get(label) == "things" for label in objects["label"].tolist()]
            return Sample(tables, objects | {"thing": np.array(is_thing, bool)}, note)

        parts = self.each_of(samples, measure, "matching")
        return measured_batch(samples, parts, classes=categories.names, class_groups=groups)

    def _painted(
        self, item: Any, name: str, is_truth: bool, known: Categories | None
    ) -> segments.Painted:
        """Read one side of one sample."""
        if isinstance(item, Annotation) and known:
            return segments.from_annotation(item, known, is_truth)
        picture, things = picture_of(item, name), self.reading.things
        if known == CITYSCAPES and picture.values.ndim == 2:
            return segments.from_cityscapes(picture, is_truth)
        apart = things if known is None else [k for k, g in known.groups.items() if g == "things"]
        return segments.from_map(picture, known, apart, self.reading.ignore, is_truth)

    def review(self, tally: Tally) -> Iterable[str]:
        things = self.reading.things
        if tally.tables["images"]["is_plain"].any() and "things" in tally.class_groups.values():
            yield "There are things, but the maps have no instances. Give H x W x 2 arrays."
        elif things and not np.isin(tally.tables["objects"]["label"], things).any():
            yield "No class in things (--things) is in the truth."

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(
            self.qualities(tally.in_id_order()), list(self.metrics), self.reading.studies
        )

    def qualities(self, tally: Tally) -> Qualities:
        """Classes in no group are stuff, if anything says which are things."""
        is_told = self.reading.things or tally.tables["images"]["is_plain"].all()
        return Qualities(tally, self.protocol, "stuff" if is_told else "")

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.generated import write_discs

        return write_discs(folder)

    def _files(self, truth: Any, predictions: Any, ids: Any) -> Samples:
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
        return by_key(sides[0], sides[1], names, ids)._replace(context=categories)


def is_panoptic_json(given: Any) -> bool:
    """Whether an input is a JSON file, or the content of one."""
    if is_path(given):
        return ending_of(given) == ".json"
    return isinstance(given, Mapping) and "annotations" in given

"""Panoptic segmentation as a task."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import flag, option_flag
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import PixelTask, Sample, Samples, measured_batch
from snellen.formats.cityscapes import LABELS, are_folders, paired_frames
from snellen.formats.folders import ending_of
from snellen.formats.images.maps import MAP_ENDINGS, picture_of
from snellen.formats.pairing.pictures import Keyed, by_key, paired
from snellen.formats.panoptic import (
    Annotation,
    Categories,
    annotations_of,
    read_categories,
    read_json,
)
from snellen.formats.source import is_path
from snellen.panoptic import segments
from snellen.panoptic.instance_ids import READ_AS_CLASSES, refuse_instance_ids
from snellen.panoptic.measuring import TABLES, measured
from snellen.panoptic.protocols import PROTOCOLS, PanopticOptions, PanopticProtocol
from snellen.panoptic.summarising import Qualities, metrics_of, summary_of

CITYSCAPES = Categories(
    {key: label.name for key, label in LABELS.items()},
    {key: "things" if label.mean_size else "stuff" for key, label in LABELS.items()},
)


class Panoptic(PixelTask[PanopticProtocol, PanopticOptions]):
    """Each pixel belongs to one segment, of one class."""

    name = "panoptic"
    truth_help = "COCO panoptic JSON beside its folder of PNGs, or a folder of label maps"
    predictions_help = "the same"
    protocols = PROTOCOLS
    reading_type = PanopticOptions
    explainer = "snellen.panoptic.explainer:PanopticExplainer"
    tally_tables = TABLES

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def pair(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Samples:
        """The samples' context is the categories, if any are known."""
        subset = self.reading.only_images
        if is_panoptic_json(truth) or is_panoptic_json(predictions):
            self._refuse_options_for_maps("panoptic JSON")
            return self._files(truth, predictions, ids)
        known = self.reading.categories
        if self.protocol.cityscapes_ids and not known and not self.protocol.things:
            known = CITYSCAPES
        if self._has_ids and (known or self.protocol.things):
            raise InputError(
                "Maps of instances have one class, so they take no list of classes.",
                "Leave out --things, --categories and the protocol cityscapes.",
            )
        if known == CITYSCAPES and are_folders(truth, predictions):
            samples = paired_frames(truth, predictions, "instanceIds", ids, subset)
        else:
            has_pairs = getattr(truth, "ndim", 0) == 3 and truth.shape[2] == 2
            samples = paired(
                truth, predictions, ids, MAP_ENDINGS, 3 if has_pairs else 2, subset=subset
            )
        return samples._replace(context=known)

    def measure_samples(self, samples: Samples) -> Measured:
        categories = samples.context or Categories({}, {})
        ratio = self.protocol.boundary_ratio if self.protocol.geometry == "boundary" else None
        things = (segments.OBJECT,) if self._has_ids else self.protocol.things or ()
        groups = categories.groups or dict.fromkeys(things, "things")

        def measure(at: int) -> Sample:
            known = samples.context
            truth = self._painted(samples.truth[at], f"truth[{at}]", True, known)
            predicted = self._painted(samples.predictions[at], f"predictions[{at}]", False, known)
            tables, places, note = measured(truth, predicted, ratio)
            tables["images"] = {
                "is_plain": np.array([truth.is_plain]),
                "is_coloured": np.array([isinstance(samples.truth[at], Annotation)]),
            }
            objects = tables["objects"]
            is_thing = [groups.get(label) == "things" for label in objects["label"].tolist()]
            counts = objects | {"thing": np.array(is_thing, bool)}
            return Sample(tables, counts, {"label": objects["label"], "place": places}, note)

        parts = self.each_of(samples, measure, "matching")
        return measured_batch(samples, parts, classes=categories.names, class_groups=groups)

    def _painted(
        self, item: Any, name: str, is_truth: bool, known: Categories | None
    ) -> segments.Painted:
        """Read one side of one sample."""
        if isinstance(item, Annotation) and known:
            return segments.from_annotation(item, known, is_truth)
        picture, protocol = picture_of(item, name), self.protocol
        if self._has_ids:
            return segments.from_instances(picture, is_truth)
        if known == CITYSCAPES and picture.values.ndim == 2:
            return segments.from_cityscapes(picture, is_truth)
        things = protocol.things
        if known is not None:
            things = tuple(key for key, group in known.groups.items() if group == "things")  # type: ignore[misc]
        return segments.from_map(picture, known, things, protocol.ignore, is_truth)

    @property
    def _has_ids(self) -> bool:
        return self.reading.map_values == "instances"

    def _refuse_options_for_maps(self, form: str) -> None:
        for name in ("things", "ignore", "map_values"):
            if self.given.get(name) is not None:
                cause = f"{name} ({flag(name)}) is for maps, and has no use with {form}."
                raise InputError(cause, "Leave it out.")

    def review(self, tally: Tally) -> Iterable[str]:
        things, is_plain = self.protocol.things, tally.tables["images"]["is_plain"]
        true_labels = tally.tables["objects"]["label"]
        has_things = any(
            tally.class_groups.get(key) == "things" for key in set(true_labels.tolist())
        )
        if is_plain.any() and self.reading.map_values is None:
            if has_things:
                raise InputError(
                    "Some classes are things, but the maps have classes alone, so a class's"
                    " objects would count as one.",
                    "Give H x W x 2 arrays of class and instance.",
                    f"If each class is one segment, use {option_flag('map_values', 'classes')}.",
                )
            refuse_instance_ids(tally)
        if things and not has_things:
            yield "No class in things (--things) is in the truth."

    def summarise(self, tally: Tally) -> Summary:
        qualities = self.qualities(tally.in_id_order())
        summary = summary_of(qualities, list(self.metrics), self.reading.studies)
        if self.reading.map_values is None and tally.tables["images"]["is_plain"].any():
            return summary._replace(inferred=(READ_AS_CLASSES,))
        return summary

    def qualities(self, tally: Tally) -> Qualities:
        """Classes in no group are stuff, if anything says which are things."""
        is_told = self.protocol.things or tally.tables["images"]["is_plain"].all()
        return Qualities(tally, self.protocol, "stuff" if is_told else "")

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.demo_files import write_discs

        return write_discs(folder)

    def _files(self, truth: Any, predictions: Any, ids: Any) -> Samples:
        reading, sides = self.reading, []
        for given, folder, side in (
            (truth, reading.truth_images, "truth"),
            (predictions, reading.prediction_images, "prediction"),
        ):
            if not is_panoptic_json(given):
                raise InputError(f"One side is panoptic JSON, so the {side} must be too.")
            if folder is None and not is_path(given):
                raise InputError(f"A dictionary needs the folder of its PNGs: give {side}_images=.")
            name, content = read_json(given, f"the {side}")
            folder = folder or os.path.splitext(name)[0]
            sides.append(Keyed(name, annotations_of(name, content, folder)))
            if side == "truth":
                categories = reading.categories or read_categories(content, name)
        return by_key(sides[0], sides[1], ids, subset=reading.only_images)._replace(
            context=categories
        )


def is_panoptic_json(given: Any) -> bool:
    """Whether an input is a JSON file, or the content of one."""
    if is_path(given):
        return ending_of(given) == ".json"
    return isinstance(given, Mapping) and "annotations" in given

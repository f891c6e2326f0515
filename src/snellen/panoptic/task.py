"""Panoptic segmentation as a task."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import cast

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import keyword_and_flag, option_flag
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally, one_each
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import PixelTask, Samples, first_of, measured_tables
from snellen.formats.cityscapes import LABELS, are_folders, paired_frames
from snellen.formats.folders import ending_of
from snellen.formats.images.maps import MAP_ENDINGS, Picture, picture_of, turned_alike
from snellen.formats.images.pixel_values import ids_of, labels_of
from snellen.formats.input_types import Segmentations
from snellen.formats.pairing.pictures import Keyed, by_key, paired
from snellen.formats.panoptic import (
    Annotation,
    Categories,
    annotations_of,
    read_categories,
    read_json,
)
from snellen.formats.source import FilePath, is_path
from snellen.panoptic import map_checks, segments
from snellen.panoptic.measuring import TABLES, CountedImage, count_image, segment_tables
from snellen.panoptic.protocols import PROTOCOLS, PanopticOptions, PanopticProtocol
from snellen.panoptic.summarising import PanopticScores, metrics_of, summary_of

CITYSCAPES = Categories(
    {key: label.name for key, label in LABELS.items()},
    {key: "things" if label.mean_size else "stuff" for key, label in LABELS.items()},
)


class Panoptic(PixelTask[PanopticProtocol, PanopticOptions]):
    """Each pixel belongs to one segment, of one class."""

    name = "panoptic"
    truth_help = (
        "the ground truth: COCO panoptic JSON beside its folder of PNGs, or a folder of label maps"
    )
    predictions_help = "the predictions, in the same form"
    protocols = PROTOCOLS
    reading_type = PanopticOptions
    explainer = "snellen.panoptic.explainer:PanopticExplainer"
    has_matches = True
    tally_tables = TABLES

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def pair(
        self, truth: Segmentations, predictions: Segmentations, ids: list[Id] | None
    ) -> Samples:
        """The samples' context is the categories, if any are known."""
        if is_panoptic_json(truth) or is_panoptic_json(predictions):
            self._refuse_options_for_maps()
            return self._pair_json(truth, predictions, ids)
        subset = self.reading.only_images
        categories = self.reading.categories
        if self.protocol.cityscapes_ids and not categories and not self.protocol.things:
            categories = CITYSCAPES
        if categories == CITYSCAPES and are_folders(truth, predictions):
            samples = paired_frames(
                cast(FilePath, truth), cast(FilePath, predictions), "instanceIds", ids, subset
            )
        else:
            shape: tuple[int, ...] = getattr(truth, "shape", ())
            has_instances = len(shape) == 3 and shape[2] == 2
            axes = 3 if has_instances else 2
            samples = paired(truth, predictions, ids, MAP_ENDINGS, axes, subset=subset)
        return samples._replace(context=categories)

    def measure_samples(self, samples: Samples) -> Measured:
        categories: Categories | None = samples.context
        names, groups = categories or ({}, {})
        groups = groups or dict.fromkeys(self.protocol.things or (), "things")
        things = {label for label, group in groups.items() if group == "things"}
        is_boundary = self.protocol.geometry == "boundary"
        boundary_ratio = self.protocol.boundary_ratio if is_boundary else None

        def count(at: int) -> CountedImage:
            truth, predicted = self._segment_maps(samples, at, things if groups else None)
            return count_image(truth, predicted, boundary_ratio)

        images = self.each_of(samples, count, "matching")
        tables, places = segment_tables(images)
        is_plain = np.array([image.is_plain for image in images])
        is_coloured = np.full(len(images), isinstance(samples.truth[0], Annotation))
        tables["images"] = one_each({"is_plain": is_plain, "is_coloured": is_coloured})
        objects = tables["objects"]
        is_thing = np.array([label in things for label in objects["label"].tolist()], bool)
        return measured_tables(
            samples,
            tables,
            truth=objects | {"thing": is_thing},
            positions={"label": objects["label"], "place": places, "sample": objects["sample"]},
            notes=first_of(image.truth.note for image in images),
            classes=names,
            class_groups=groups,
        )

    def read_pictures(
        self,
        truth: object,
        prediction: object,
        at: int,
        *,
        are_coloured: bool,
        as_runs: bool = False,
    ) -> tuple[Picture, Picture]:
        """One sample's paths or arrays, turned the same way."""
        decode = ids_of if are_coloured else labels_of
        return turned_alike(
            picture_of(truth, f"truth[{at}]", decode, as_runs=as_runs),
            picture_of(prediction, f"predictions[{at}]", decode, as_runs=as_runs),
            self.reading.orientation,
        )

    def review(self, tally: Tally) -> Iterable[str]:
        true_labels = set(tally.tables["objects"]["label"].tolist())
        has_things = any(tally.class_groups.get(label) == "things" for label in true_labels)
        if self._assumes_classes(tally):
            if has_things:
                raise InputError(
                    "Some classes are things, but the maps have no instance ids, so all objects of"
                    " a class would count as one.",
                    "Give H x W x 2 arrays of class and instance.",
                    f"If each class is one segment, use {option_flag('map_values', 'classes')}.",
                )
            if self.protocol.ignore == 255:
                map_checks.refuse_binary_masks(tally)
            map_checks.refuse_instance_ids(tally)
        if self.protocol.things and not has_things:
            yield "No class in things (--things) is in the ground truth."

    def summarise(self, tally: Tally) -> Summary:
        scoring = self.scoring_of(tally.in_id_order())
        summary = summary_of(scoring, list(self.metrics), self.reading.studies)
        if self._assumes_classes(tally):
            return summary._replace(inferred=(map_checks.READ_AS_CLASSES,))
        return summary

    def scoring_of(self, tally: Tally) -> PanopticScores:
        """Classes in no group are stuff, if anything says which are things."""
        knows_things = self.protocol.things or tally.tables["images"]["is_plain"].all()
        return PanopticScores(tally, self.protocol, "stuff" if knows_things else "")

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.demo_files import write_discs

        return write_discs(folder)

    def _assumes_classes(self, tally: Tally) -> bool:
        """Whether maps of one number for each pixel were read as classes, unasked."""
        return self.reading.map_values is None and bool(tally.tables["images"]["is_plain"].any())

    def _segment_maps(
        self, samples: Samples, at: int, things: Collection[Id] | None
    ) -> tuple[segments.SegmentMap, segments.SegmentMap]:
        truth, prediction, categories = samples.truth[at], samples.predictions[at], samples.context
        as_runs = self.protocol.geometry != "boundary"
        if isinstance(truth, Annotation):
            pictures = self.read_pictures(
                truth.path, prediction.path, at, are_coloured=True, as_runs=as_runs
            )
            return (
                segments.from_annotation(pictures[0], truth, categories, is_truth=True),
                segments.from_annotation(pictures[1], prediction, categories, is_truth=False),
            )

        def segment_map(picture: Picture, is_truth: bool) -> segments.SegmentMap:
            if categories == CITYSCAPES and picture.values.ndim == 2:
                return segments.from_cityscapes(picture, is_truth)
            return segments.from_map(picture, categories, things, self.protocol.ignore, is_truth)

        pictures = self.read_pictures(truth, prediction, at, are_coloured=False, as_runs=as_runs)
        return segment_map(pictures[0], is_truth=True), segment_map(pictures[1], is_truth=False)

    def _refuse_options_for_maps(self) -> None:
        for name in ("things", "ignore", "map_values"):
            if self.given.get(name) is not None:
                cause = (
                    f"{keyword_and_flag(name)} is for maps, and does not apply to panoptic JSON."
                )
                raise InputError(cause, "Leave it out.")

    def _pair_json(
        self, truth: Segmentations, predictions: Segmentations, ids: list[Id] | None
    ) -> Samples:
        reading = self.reading
        true_side, content = _read_annotations(truth, reading.truth_images, "truth")
        categories = reading.categories or read_categories(content, true_side.name)
        predicted_side, _ = _read_annotations(predictions, reading.prediction_images, "prediction")
        samples = by_key(true_side, predicted_side, ids, subset=reading.only_images)
        return samples._replace(context=categories)


def _read_annotations(given: Segmentations, folder: str | None, side: str) -> tuple[Keyed, object]:
    """One side's annotations by image, and its JSON's content."""
    if not is_panoptic_json(given):
        raise InputError(f"One side is panoptic JSON, so the {side} must be too.")
    if folder is None and not is_path(given):
        raise InputError(f"A dictionary needs the folder of its PNGs: give {side}_images=.")
    name, content = read_json(given, f"the {side}")
    folder = folder or os.path.splitext(name)[0]
    return Keyed(name, annotations_of(name, content, folder)), content


def is_panoptic_json(given: object) -> bool:
    """Whether an input is a JSON file, or the content of one."""
    if isinstance(given, str | os.PathLike):
        return ending_of(given) == ".json"
    return isinstance(given, Mapping) and "annotations" in given

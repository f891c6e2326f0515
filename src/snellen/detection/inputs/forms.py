"""Tell the forms of detection input apart, and take each to a batch."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from snellen.core.arrays import as_array
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, as_ids
from snellen.detection.inputs.array_batches import (
    ArrayBatch,
    check_against_truth,
    check_both_sides,
    pair_array_batches,
)
from snellen.detection.inputs.dict_ids import agreed_ids, predicted_ids, require_distinct, true_ids
from snellen.detection.inputs.ground_truth import GroundTruth, ground_truth_of
from snellen.detection.inputs.image_pairing import pair_images, require_known_images
from snellen.detection.inputs.image_subsets import listed_images
from snellen.detection.inputs.label_names import (
    LabelHistory,
    are_converted,
    has_class_names,
    number_by_classes,
    with_names_as_labels,
)
from snellen.detection.inputs.paired_images import PairedImages, pair_with_truth
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.inputs.sources import implied_catalog, read_predictions, read_truth
from snellen.detection.inputs.validation import refuse_unused_files
from snellen.formats.objects.annotations import RawAnnotations
from snellen.formats.objects.dict_columns import ImageDicts
from snellen.formats.objects.in_memory.converted_images import ConvertedImage
from snellen.formats.objects.results_array import read_results_array
from snellen.formats.objects.torchvision_dicts import is_per_image, read_image_dicts
from snellen.formats.pairing.image_names import SampleNames
from snellen.formats.pairing.subsets import OPTION, PREDICTED, SampleList, Selection
from snellen.formats.source import is_path

DetectionBatch = PairedImages | ArrayBatch


class BatchReader:
    """Given a ``truth``, it reads that once, and then takes predictions alone."""

    def __init__(self, settings: InputSettings, truth: object = None) -> None:
        self._settings = settings
        self._subset = settings.options.only_images
        refuse_unused_files(settings)
        self._labels = LabelHistory()
        self.truth = None
        if truth is not None:
            self.truth = self._read_truth(self._plain(truth, "truth"), None, is_batch=False)

    def read(
        self, truth: Any, predictions: Any, ids: list[Id] | None, is_batch: bool
    ) -> DetectionBatch:
        """Check and copy the input. ``is_batch`` unless it is the whole set."""
        predictions = self._plain(predictions, "predictions")
        if self.truth is not None:
            return self._read_part(self.truth, predictions, ids)
        truth = self._plain(truth, "truth")
        if _is_lone_image(truth) and is_per_image(predictions):
            truth = [truth]
        if _is_lone_image(truth) and _is_lone_image(predictions):
            truth, predictions = [truth], [predictions]
        if _is_empty(truth) and _is_empty(predictions):
            return self._read_arrays([], [], ids, is_batch)
        if is_per_image(truth) and is_per_image(predictions):
            return self._read_arrays(truth, predictions, ids, is_batch)

        whole_truth = self._read_truth(truth, ids, is_batch)
        if ids is None:
            annotations = self._read_predictions(predictions, whole_truth)
            return self._pair(whole_truth, annotations, is_batch)
        batch = self._read_part(whole_truth, predictions, ids)
        if isinstance(batch, ArrayBatch):  # it cannot wait, as its truth is not held
            return pair_array_batches([batch], whole_truth, self._settings)
        return batch

    def paired(self, batches: Sequence[DetectionBatch]) -> Iterator[PairedImages]:
        """The batches in their order, with each run of waiting arrays joined and paired."""
        for _, same_kind in itertools.groupby(batches, type):
            run = list(same_kind)
            yield from (batch for batch in run if isinstance(batch, PairedImages))
            waiting = [batch for batch in run if isinstance(batch, ArrayBatch)]
            if waiting:
                yield pair_array_batches(waiting, self.truth, self._settings)

    def _plain(self, given: object, side: str) -> object:
        """Other libraries' objects, and generators, in a form of our own."""
        if isinstance(given, list) and given and type(given[0]) is dict and "labels" in given[0]:
            return given
        if is_path(given):
            return given
        from snellen.formats.objects.in_memory.recognition import in_plain_form

        options = self._settings.options
        box_format = options.truth_box_format if side == "truth" else options.box_format
        return in_plain_form(given, side, self._settings.protocol.shape, box_format)

    def _read_truth(self, given: object, ids: list[Id] | None, is_batch: bool) -> GroundTruth:
        if is_per_image(given):
            ids = require_distinct(true_ids(ids, given), "truth")
            annotations = self._read_whole_truth(given, ids)
            catalog = implied_catalog(annotations, self._settings.options.classes)
        elif _is_path_or_json(given) or _is_frame(given):
            annotations, catalog = read_truth(given, self._settings)
        else:
            raise _unknown_form(given, "truth", "a COCO dictionary")
        truth = ground_truth_of(annotations, catalog, self._settings)
        if self._settings.protocol.only_verified_classes:
            from snellen.detection.open_images import with_verified_classes

            truth = with_verified_classes(truth, self._settings)
        if isinstance(self._subset, SampleList):
            truth.listed_images = listed_images(self._subset, truth.catalog, is_batch)
        unlabelled = _unlabelled_images(truth)
        if unlabelled:
            wanted = set(catalog.image_ids) if truth.listed_images is None else truth.listed_images
            truth.listed_images = wanted - unlabelled
            truth.notes += (
                f"Left out {counted(len(unlabelled), 'image')} of {catalog.source} that nobody has"
                f" labelled: {listed(sorted(unlabelled, key=str), 4)}.",
            )
        return truth

    def _read_whole_truth(self, images: ImageDicts, ids: list[Id]) -> RawAnnotations:
        """Its classes keep whatever names the objects have for them."""
        first = images[0]
        all_names = first.class_names if isinstance(first, ConvertedImage) else None
        if all_names is None or self._settings.options.classes is not None:
            return self._read_dicts(images, ids, "truth", by_name=True)
        annotations = self._read_dicts(images, ids, "truth")
        annotations.class_names = dict(all_names)
        return annotations

    def _read_predicted_dicts(
        self, images: ImageDicts, ids: list[Id], truth: GroundTruth
    ) -> RawAnnotations:
        by_name = are_converted(images) and has_class_names(truth.catalog)
        return self._read_dicts(images, ids, "predictions", by_name)

    def _read_predictions(self, given: object, truth: GroundTruth) -> RawAnnotations:
        """With the truth's ids for their images."""
        if is_per_image(given):
            ids = require_distinct(predicted_ids(None, given, truth), "predictions")
            return self._read_predicted_dicts(given, ids, truth)
        if not _is_frame(given) and hasattr(given, "shape"):
            return read_results_array(as_array(given, "predictions"), self._settings.protocol.shape)
        if not _is_path_or_json(given) and not _is_frame(given):
            raise _unknown_form(given, "predictions", "a list of COCO results, an N x 7 array")
        annotations = read_predictions(given, self._settings, truth.catalog)
        if truth.verified is not None and annotations.is_open_images:
            from snellen.detection.open_images import drop_unknown_images

            drop_unknown_images(annotations, truth)
        pair_images(annotations, truth.catalog, truth.positions, self._settings.options.pair_by)
        return annotations

    def _read_dicts(
        self, images: ImageDicts, ids: list[Id], side: str, by_name: bool = False
    ) -> RawAnnotations:
        """``by_name`` prefers the names of objects that have both names and numbers."""
        protocol, options = self._settings.protocol, self._settings.options
        first = images[0] if images else None
        if by_name and options.prediction_ids in (None, "name"):
            images = with_names_as_labels(images)
        box_format = self._settings.stated_box_format(is_truth=side == "truth") or "xyxy"
        reads_difficult = protocol.exempt == "difficult"
        annotations = read_image_dicts(
            images, ids, side, protocol.shape, box_format, reads_difficult
        )
        if isinstance(first, ConvertedImage) and first.inferred:
            annotations.inferred += (first.inferred,)
        if side == "truth" and annotations.class_kind == "name" and options.classes is not None:
            number_by_classes(annotations, options.classes)
        return annotations

    def _read_arrays(
        self, truth: ImageDicts, predictions: ImageDicts, ids: list[Id] | None, is_batch: bool
    ) -> ArrayBatch:
        """Both sides as a dictionary for each image."""
        if len(truth) != len(predictions):
            raise InputError(
                f"truth has {len(truth):,} images, but predictions has {len(predictions):,}.",
                "Give one dictionary for each image. An image without objects has empty arrays.",
            )
        if truth and "scores" in truth[0] and "scores" not in predictions[0]:
            cause = "The ground truth has scores, and the predictions none."
            raise InputError(cause, "The ground truth must be the first argument.")
        stated_ids = agreed_ids(ids, truth, predictions)
        ids = list(range(len(truth))) if stated_ids is None else stated_ids
        true, predicted = self._read_both_sides(truth, predictions, ids)
        batch = ArrayBatch(ids, stated_ids is not None, true, predicted)
        if isinstance(self._subset, SampleList) and ids:
            if is_batch:
                Selection(self._subset).require_ids(batch.has_ids)
            wanted = listed_images(self._subset, implied_catalog(true, None), is_batch)
            self._choose_images(batch, wanted, is_batch)
        return batch

    def _read_both_sides(
        self, truth: ImageDicts, predictions: ImageDicts, ids: list[Id]
    ) -> tuple[RawAnnotations, RawAnnotations]:
        """Labels pair by number, unless the truth has only names or ``classes`` gives some."""
        options = self._settings.options
        has_classes = options.classes is not None
        true = self._read_dicts(truth, ids, "truth", by_name=has_classes)
        by_name = has_classes or "name" in (true.class_kind, self._labels.kind)
        predicted = self._read_dicts(predictions, ids, "predictions", by_name)
        check_both_sides(true, predicted, self._settings)
        if has_classes:
            self._labels.add_batch(predicted)
            return true, predicted
        if are_converted(predictions) and not by_name and options.prediction_ids is None:
            self._labels.require_same_numbering(truth, predictions)
        self._labels.add_batch(true, predicted, checks_spelling=True)
        return true, predicted

    def _read_part(
        self, truth: GroundTruth, predictions: Any, ids: list[Id] | None
    ) -> DetectionBatch:
        """Predictions for some images of a truth that has been read."""
        if _is_lone_image(predictions):
            predictions = [predictions]
        elif _is_by_id(predictions):
            ids, predictions = as_ids(predictions), list(predictions.values())
        if not is_per_image(predictions):
            return self._pair_part(truth, self._read_predictions(predictions, truth), ids)
        ids = predicted_ids(ids, predictions, truth)
        annotations = self._read_predicted_dicts(predictions, ids, truth)
        check_against_truth(truth, annotations, self._settings)
        self._labels.add_batch(annotations)
        batch = ArrayBatch(ids, True, None, annotations)
        if truth.listed_images is not None:
            self._choose_images(batch, truth.listed_images, is_batch=True)
        return batch

    def _pair_part(
        self, truth: GroundTruth, annotations: RawAnnotations, ids: list[Id] | None
    ) -> PairedImages:
        """Without ``ids``, the batch is taken to be the images that the predictions name."""
        require_known_images(annotations, truth.catalog, truth.positions)
        if ids is None:
            paired = self._pair(truth.of_ids(annotations.image_ids), annotations, is_batch=True)
            paired.assumptions = paired.assumptions._replace(ids="id")
            return paired
        extra = set(annotations.images.values) - set(ids)
        if extra:
            raise InputError(f"There are predictions for images not in ids: {listed(extra)}.")
        return self._pair(truth.of_ids(list(dict.fromkeys(ids))), annotations, is_batch=True)

    def _pair(
        self, truth: GroundTruth, annotations: RawAnnotations, is_batch: bool
    ) -> PairedImages:
        """Pair, and keep the images that ``only_images`` asks for."""
        paired = pair_with_truth(truth, annotations, self._settings)
        wanted = truth.listed_images
        if self._subset == PREDICTED:
            wanted = set(annotations.image_ids) - _unlabelled_images(truth)
        if wanted is None:
            return paired
        if not wanted and not is_batch:
            cause = f"{OPTION} leaves nothing to score: {annotations.source} names no image."
            raise InputError(cause, "Leave the option out, to count every object as missed.")
        is_wanted = np.array([key in wanted for key in paired.ids], bool)
        line = self._subset_line(truth.catalog.source, paired.ids, int(is_wanted.sum()), is_batch)
        return paired.of_images(is_wanted, line)

    def _choose_images(self, batch: ArrayBatch, wanted: set[Id], is_batch: bool) -> None:
        given_ids = batch.ids
        batch.is_scored = np.array([key in wanted for key in given_ids], bool)
        batch.ids = [key for key in given_ids if key in wanted]
        batch.subset_line = self._subset_line(
            "the ground truth", given_ids, len(batch.ids), is_batch
        )

    def _subset_line(self, source: str, ids: list[Id], scored_count: int, is_batch: bool) -> str:
        if self._subset is None:
            return "Skipped any predictions for the images that nobody has labelled."
        selection = Selection(self._subset, is_batch)
        return selection.summary_line(SampleNames(source, ids), scored_count)


def _unlabelled_images(truth: GroundTruth) -> frozenset[Id]:
    project = truth.catalog.project
    return frozenset() if project is None else project.unlabelled


def _is_path_or_json(given: object) -> bool:
    return is_path(given) or isinstance(given, Mapping | list | tuple)


def _is_frame(given: object) -> bool:
    return hasattr(given, "columns")


def _is_lone_image(given: object) -> bool:
    return isinstance(given, Mapping) and "labels" in given


def _is_by_id(given: object) -> TypeGuard[Mapping[object, object]]:
    """``{image_id: output}``, as torchvision's and DETR's loops make it."""
    return isinstance(given, Mapping) and bool(given) and all(map(_is_lone_image, given.values()))


def _is_empty(given: object) -> bool:
    return isinstance(given, list | tuple) and not given


def _unknown_form(given: object, side: str, forms: str) -> InputError:
    cause = f"The {side} cannot be of type {type(given).__name__}."
    return InputError(
        cause, f"Give a path, {forms}, a data frame, or a list with a dictionary for each image."
    )

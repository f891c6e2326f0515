"""Tell the forms of detection input apart, and take each to a batch."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from snellen.core.arrays import as_array
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.detection.inputs.array_batches import (
    ArrayBatch,
    check_against_truth,
    check_both_sides,
    pair_array_batches,
)
from snellen.detection.inputs.ground_truth import GroundTruth, ground_truth_of
from snellen.detection.inputs.image_pairing import pair_images, require_known_images
from snellen.detection.inputs.image_subsets import listed_images
from snellen.detection.inputs.paired_images import PairedImages, pair_with_truth
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.inputs.sources import implied_catalog, read_predictions, read_truth
from snellen.detection.inputs.validation import refuse_unused_files
from snellen.formats.objects.annotations import RawAnnotations
from snellen.formats.objects.dict_columns import ImageDicts
from snellen.formats.objects.results_array import read_results_array
from snellen.formats.objects.torchvision_dicts import ids_in, is_per_image, read_image_dicts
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
        self.truth = None if truth is None else self._read_truth(truth, None, is_batch=False)

    def read(
        self, truth: Any, predictions: Any, ids: list[Id] | None, is_batch: bool
    ) -> DetectionBatch:
        """Check and copy the input. ``is_batch`` unless it is the whole set."""
        if self.truth is not None:
            return self._read_part(self.truth, predictions, ids)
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

    def _read_truth(self, given: object, ids: list[Id] | None, is_batch: bool) -> GroundTruth:
        if is_per_image(given):
            ids = _require_distinct(_required_ids(ids, given, "truth"), "truth")
            annotations = self._read_dicts(given, ids, "truth")
            catalog = implied_catalog(annotations, self._settings.options.classes)
        elif _is_path_or_json(given):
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

    def _read_predictions(self, given: object, truth: GroundTruth) -> RawAnnotations:
        """With the truth's ids for their images."""
        if is_per_image(given):
            ids = _require_distinct(_required_ids(None, given, "predictions"), "predictions")
            return self._read_dicts(given, ids, "predictions")
        if hasattr(given, "shape"):
            return read_results_array(as_array(given, "predictions"), self._settings.protocol.shape)
        if not _is_path_or_json(given):
            raise _unknown_form(given, "predictions", "a list of COCO results, an N x 7 array")
        annotations = read_predictions(given, self._settings, truth.catalog)
        if truth.verified is not None and annotations.is_open_images:
            from snellen.detection.open_images import drop_unknown_images

            drop_unknown_images(annotations, truth)
        pair_images(annotations, truth.catalog, truth.positions, self._settings.options.pair_by)
        return annotations

    def _read_dicts(self, images: ImageDicts, ids: list[Id], side: str) -> RawAnnotations:
        protocol = self._settings.protocol
        box_format = self._settings.stated_box_format(is_truth=side == "truth") or "xyxy"
        reads_difficult = protocol.exempt == "difficult"
        return read_image_dicts(images, ids, side, protocol.shape, box_format, reads_difficult)

    def _read_arrays(
        self, truth: ImageDicts, predictions: ImageDicts, ids: list[Id] | None, is_batch: bool
    ) -> ArrayBatch:
        """Both sides as a dictionary for each image."""
        if len(truth) != len(predictions):
            raise InputError(
                f"truth has {len(truth):,} images, but predictions has {len(predictions):,}.",
                "Give one dictionary for each image, with empty arrays if need be.",
            )
        if truth and "scores" in truth[0] and "scores" not in predictions[0]:
            cause = "The truth has scores, and the predictions none."
            raise InputError(cause, "The truth comes first.")
        stated_ids = _agreed_ids(ids, truth, predictions)
        ids = list(range(len(truth))) if stated_ids is None else stated_ids
        true = self._read_dicts(truth, ids, "truth")
        predicted = self._read_dicts(predictions, ids, "predictions")
        check_both_sides(true, predicted, self._settings)
        batch = ArrayBatch(ids, stated_ids is not None, true, predicted)
        if isinstance(self._subset, SampleList) and ids:
            if is_batch:
                Selection(self._subset).require_ids(batch.has_ids)
            wanted = listed_images(self._subset, implied_catalog(true, None), is_batch)
            self._choose_images(batch, wanted, is_batch)
        return batch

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
        ids = _required_ids(ids, predictions, "predictions")
        annotations = self._read_dicts(predictions, ids, "predictions")
        check_against_truth(truth, annotations, self._settings)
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
        batch.subset_line = self._subset_line("the truth", given_ids, len(batch.ids), is_batch)

    def _subset_line(self, source: str, ids: list[Id], scored_count: int, is_batch: bool) -> str:
        if self._subset is None:
            return "Skipped any predictions for the images that nobody has labelled."
        selection = Selection(self._subset, is_batch)
        return selection.summary_line(SampleNames(source, ids), scored_count)


def _unlabelled_images(truth: GroundTruth) -> frozenset[Id]:
    project = truth.catalog.project
    return frozenset() if project is None else project.unlabelled


def _required_ids(ids: list[Id] | None, images: ImageDicts, side: str) -> list[Id]:
    """The ids of one side's dictionaries. ``ids`` outranks those in them."""
    stated = ids_in(images, side) if ids is None else _require_count(ids, len(images))
    if stated is None:
        cause = f"The dictionaries of the {side} name no images."
        raise InputError(cause, 'Put "image_id" in each, or pass ids= to update().')
    return stated


def _agreed_ids(
    ids: list[Id] | None, truth: ImageDicts, predictions: ImageDicts
) -> list[Id] | None:
    """The same for both sides; None if nothing names the images."""
    if ids is not None:
        return _require_count(ids, len(truth))
    true_ids, predicted_ids = ids_in(truth, "truth"), ids_in(predictions, "predictions")
    if true_ids and predicted_ids and true_ids != predicted_ids:
        at = next(at for at, key in enumerate(true_ids) if key != predicted_ids[at])
        raise InputError(
            f"truth[{at}] is image {quote_for_message(true_ids[at])},"
            f" but predictions[{at}] is image {quote_for_message(predicted_ids[at])}.",
            "Put both lists in the same order.",
        )
    return true_ids or predicted_ids


def _require_count(ids: list[Id], image_count: int) -> list[Id]:
    if len(ids) != image_count:
        raise InputError(f"There are {len(ids):,} ids for {image_count:,} images.")
    return ids


def _require_distinct(ids: list[Id], side: str) -> list[Id]:
    if len(set(ids)) < len(ids):
        repeated = Counter(ids).most_common(1)[0][0]
        cause = f"Image {quote_for_message(repeated)} is in the {side} twice."
        raise InputError(cause, "Give each image once.")
    return ids


def _is_path_or_json(given: object) -> bool:
    return is_path(given) or isinstance(given, Mapping | list | tuple)


def _is_lone_image(given: object) -> bool:
    return isinstance(given, Mapping) and "labels" in given


def _is_by_id(given: object) -> TypeGuard[Mapping[object, object]]:
    """``{image_id: output}``, as torchvision's and DETR's loops make it."""
    return isinstance(given, Mapping) and bool(given) and all(map(_is_lone_image, given.values()))


def _is_empty(given: object) -> bool:
    return isinstance(given, list | tuple) and not given


def _unknown_form(given: object, side: str, forms: str) -> InputError:
    cause = f"The {side} cannot be of type {type(given).__name__}."
    return InputError(cause, f"Give a path, {forms}, or a list with a dictionary for each image.")

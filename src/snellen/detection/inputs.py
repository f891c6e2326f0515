"""Tell the forms of detection input apart, and read each into a batch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from snellen.core.arrays import as_array
from snellen.core.errors import InputError, listed, shown
from snellen.core.ids import Id, in_id_order, positions_of
from snellen.detection import pairing
from snellen.detection.assembler import Assembler
from snellen.detection.instances import check_mask_sizes
from snellen.detection.scenes import Scenes, Truth
from snellen.formats.coco import reader as coco
from snellen.formats.listing import Catalog, Listing
from snellen.formats.per_image import PerImage, ids_in, is_per_image
from snellen.formats.source import is_path
from snellen.formats.table_of_results import results_table


@dataclass(eq=False, repr=False)
class Waiting:
    """Checked arrays of a few images. Pairing costs less once many batches are joined."""

    ids: list[Id]
    has_ids: bool
    truth: PerImage | None  # None when the evaluator holds the whole truth
    predictions: PerImage

    @property
    def classes(self) -> dict[Id, str]:
        """Arrays name no classes."""
        return {}

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return self.predictions.nbytes + (self.truth.nbytes if self.truth else 0)

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        """One batch, with ids that do not repeat if the batches' did not."""
        truths = [batch.truth for batch in batches if batch.truth]
        return cls(
            [key for batch in batches for key in batch.ids],
            batches[0].has_ids,
            PerImage.join(truths) if truths else None,
            PerImage.join([batch.predictions for batch in batches]),
        )


class Inputs:
    """Reads truth and predictions in any form."""

    def __init__(self, assembler: Assembler) -> None:
        self._assembler = assembler
        self._shape = assembler.protocol.shape
        self._workers = assembler.workers

    def truth(self, given: Any, ids: list[Id] | None = None) -> Truth:
        """Read a whole truth."""
        if is_per_image(given):
            ids = _once(_stated_ids(ids, given, None), "truth")
            return self._per_image_truth(PerImage.of(given, "truth", self._shape), ids)
        if not (is_path(given) or isinstance(given, Mapping | list | tuple)):
            raise _unknown_form(given, "truth", "a COCO dictionary")
        if self._assembler.reading.classes is not None:
            raise InputError("COCO truth names its own classes.", "Leave out --classes (classes=).")
        return self._assembler.truth(*coco.read_truth(given, self._shape, self._workers))

    def batch(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Scenes | Waiting:
        """Read a truth and its predictions."""
        if _is_lone_image(truth) and _is_lone_image(predictions):
            truth, predictions = [truth], [predictions]
        if _is_empty(truth) and _is_empty(predictions):
            return self._waiting([], [], ids)
        if is_per_image(truth) and is_per_image(predictions):
            return self._waiting(truth, predictions, ids)
        whole = self.truth(truth, ids)
        if ids is not None:
            return self.batch_for(whole, predictions, ids, wait=False)
        return self._assembler.scenes(whole, self._predictions(predictions))

    def batch_for(
        self, truth: Truth, predictions: Any, ids: list[Id] | None, wait: bool = True
    ) -> Scenes | Waiting:
        """Read predictions for some images of a truth that was read before."""
        if _is_lone_image(predictions):
            predictions = [predictions]
        if not is_per_image(predictions):
            listing = self._predictions(predictions)
            pairing.check_images(listing, truth.catalog, truth.positions)
            if ids is not None and (extra := set(listing.images.values) - set(ids)):
                raise InputError(f"There are predictions for images not in ids: {listed(extra)}.")
            ids = listing.images.values if ids is None else list(dict.fromkeys(ids))
            return self._assembler.scenes(truth.of_images(ids), listing)
        ids = _stated_ids(ids, None, predictions)
        arrays = PerImage.of(predictions, "predictions", self._shape)
        listing = arrays.listing(ids)
        self._assembler.check(listing)
        pairing.check_images(listing, truth.catalog, truth.positions)
        self._assembler.check_classes(truth.catalog, listing)
        if arrays.masks is not None or self._assembler.reading.normalized:
            chosen = [truth.positions[key] for key in ids]
            self._check_sizes(listing, arrays, truth.catalog.sizes[chosen], truth.in_pixels[chosen])
        batch = Waiting(ids, True, None, arrays)
        return batch if wait else self.scenes(batch, truth)

    def scenes(self, batch: Waiting, whole: Truth | None) -> Scenes:
        """Pair waiting arrays. Their images are told apart by position, so ids may repeat."""
        positions: list[Id] = list(range(len(batch.ids)))
        if batch.truth is not None:
            truth = self._per_image_truth(batch.truth, positions)
        else:
            assert whole is not None
            truth = whole.of_images(batch.ids)
            truth.catalog.image_ids = positions
        scenes = self._assembler.scenes(truth, batch.predictions.listing(positions))
        scenes.ids = batch.ids
        return scenes

    def _waiting(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Waiting:
        if len(truth) != len(predictions):
            cause = f"truth has {len(truth):,} images, but predictions has {len(predictions):,}."
            raise InputError(
                cause, "Give one dictionary for each image, with empty arrays if need be."
            )
        if truth and "scores" in truth[0] and "scores" not in predictions[0]:
            raise InputError(
                "The truth has scores, and the predictions none.", "The truth comes first."
            )
        ids, has_ids = _agreed_ids(ids, truth, predictions)
        objects = PerImage.of(truth, "truth", self._shape)
        arrays = PerImage.of(predictions, "predictions", self._shape)
        true_listing, listing = objects.listing(ids), arrays.listing(ids)
        self._assembler.check(true_listing)
        self._assembler.check(listing)
        reading = self._assembler.reading
        if reading.classes is not None or reading.prediction_ids == "index":
            self._assembler.check_classes(self._catalog(objects, true_listing), listing)
        if arrays.masks is not None:
            for side, columns in ((true_listing, objects), (listing, arrays)):
                self._check_sizes(side, columns, objects.sizes, None)
        return Waiting(ids, has_ids, objects, arrays)

    def _check_sizes(self, listing: Listing, arrays: PerImage, sizes: Any, in_pixels: Any) -> None:
        if arrays.masks is not None:
            check_mask_sizes(listing, arrays.masks.sizes, sizes[listing.images.codes, ::-1])
        else:
            unsized = np.isnan(sizes[:, 0]) & in_pixels
            self._assembler.check_scale(listing, unsized, listing.images.codes)

    def _catalog(self, objects: PerImage, listing: Listing) -> Catalog:
        named = self._assembler.reading.classes
        classes = named or {key: str(key) for key in listing.classes.values}
        if unnamed := [key for key in listing.classes.values if key not in classes]:
            rows = pairing.located(listing.classes, positions_of(classes)) < 0
            raise listing.fault(
                rows, f"label {unnamed[0]} is not one of the {len(classes)} classes."
            )
        ids = listing.images.values
        return Catalog("the truth", ids, objects.sizes, in_id_order(classes), bool(named))

    def _per_image_truth(self, objects: PerImage, ids: list[Id]) -> Truth:
        listing = objects.listing(ids)
        return self._assembler.truth(self._catalog(objects, listing), listing)

    def _predictions(self, given: Any) -> Listing:
        if is_per_image(given):
            ids = _once(_stated_ids(None, None, given), "predictions")
            return PerImage.of(given, "predictions", self._shape).listing(ids)
        if hasattr(given, "shape"):
            return results_table(as_array(given, "predictions"), self._shape)
        if not (is_path(given) or isinstance(given, Mapping | list | tuple)):
            raise _unknown_form(given, "predictions", "a list of COCO results, an N x 7 array")
        return coco.read_predictions(given, self._shape, self._workers)


def _stated_ids(ids: list[Id] | None, truth: Any, predictions: Any) -> list[Id]:
    ids, has_ids = _agreed_ids(ids, truth, predictions)
    if not has_ids:
        cause = f"The dictionaries of the {'truth' if truth else 'predictions'} name no images."
        raise InputError(cause, 'Put "image_id" in each, or pass ids= to update().')
    return ids


def _agreed_ids(ids: list[Id] | None, truth: Any, predictions: Any) -> tuple[list[Id], bool]:
    """The images' ids, and whether any were given. ``ids`` outranks those in the dictionaries."""
    count = len(predictions if truth is None else truth)
    if ids is not None:
        if len(ids) != count:
            raise InputError(f"There are {len(ids):,} ids for {count:,} images.")
        return ids, True
    true_ids, own_ids = ids_in(truth or (), "truth"), ids_in(predictions or (), "predictions")
    if true_ids and own_ids and true_ids != own_ids:
        position = next(i for i in range(count) if true_ids[i] != own_ids[i])
        raise InputError(
            f"truth[{position}] is image {shown(true_ids[position])},"
            f" but predictions[{position}] is image {shown(own_ids[position])}.",
            "Put both lists in the same order.",
        )
    stated = true_ids or own_ids
    return stated or list(range(count)), stated is not None


def _once(ids: list[Id], side: str) -> list[Id]:
    if len(set(ids)) < len(ids):
        repeated = Counter(ids).most_common(1)[0][0]
        raise InputError(
            f"Image {shown(repeated)} is in the {side} twice.", "Give each image once."
        )
    return ids


def _is_lone_image(given: Any) -> bool:
    return isinstance(given, Mapping) and "labels" in given


def _is_empty(given: Any) -> bool:
    return isinstance(given, list | tuple) and not given


def _unknown_form(given: Any, side: str, forms: str) -> InputError:
    cause = f"The {side} cannot be of type {type(given).__name__}."
    return InputError(cause, f"Give a path, {forms}, or a list with a dictionary for each image.")

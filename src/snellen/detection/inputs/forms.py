"""Tell the forms of detection input apart, and read each into a batch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from snellen.core.arrays import as_array
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.detection.inputs import pairing
from snellen.detection.inputs.assembler import Assembler
from snellen.detection.inputs.classes import true_classes
from snellen.detection.inputs.image_details import with_details
from snellen.detection.inputs.scenes import Scenes, Truth
from snellen.detection.inputs.sources import Sources, catalog_for
from snellen.formats.objects.annotations import RawAnnotations
from snellen.formats.objects.results_array import results_table
from snellen.formats.objects.torchvision_dicts import PerImage, ids_in, is_per_image
from snellen.formats.source import is_path
from snellen.matching.conversion import check_mask_sizes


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
        self._sources = Sources(assembler.protocol, assembler.reading, assembler.workers)
        self._needs_details = assembler.protocol.needs_coverage or bool(assembler.protocol.crowding)
        self._marks = ["iscrowd"] + ["difficult"] * (assembler.protocol.exempt == "difficult")

    def truth(self, given: Any, ids: list[Id] | None = None) -> Truth:
        """Read a whole truth."""
        if is_per_image(given):
            ids = _once(_stated_ids(ids, given, None), "truth")
            return self._per_image_truth(self._arrays(given, "truth"), ids)
        if not (is_path(given) or isinstance(given, Mapping | list | tuple)):
            raise _unknown_form(given, "truth", "a COCO dictionary")
        return self._assembler.truth(*self._sources.truth(given))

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
        return self._assembler.scenes(whole, self._predictions(predictions, whole))

    def batch_for(
        self, truth: Truth, predictions: Any, ids: list[Id] | None, wait: bool = True
    ) -> Scenes | Waiting:
        """Read predictions for some images of a truth that was read before."""
        if _is_lone_image(predictions):
            predictions = [predictions]
        elif _is_by_id(predictions):
            ids, predictions = as_ids(predictions), list(predictions.values())
        if not is_per_image(predictions):
            listing = self._predictions(predictions, truth)
            pairing.check_images(listing, truth.catalog, truth.positions)
            if ids is not None and (extra := set(listing.images.values) - set(ids)):
                raise InputError(f"There are predictions for images not in ids: {listed(extra)}.")
            if ids is not None:
                return self._assembler.scenes(truth.of_images(list(dict.fromkeys(ids))), listing)
            scenes = self._assembler.scenes(
                truth.of_images(listing.files or listing.images.values), listing
            )
            scenes.guesses = scenes.guesses._replace(ids="id")
            return scenes
        ids = _stated_ids(ids, None, predictions)
        arrays = self._arrays(predictions, "predictions")
        listing = arrays.listing(ids)
        self._assembler.check(listing, truth.shares_box_format)
        pairing.check_images(listing, truth.catalog, truth.positions)
        true_classes(listing, truth, self._assembler.reading)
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

    def _arrays(self, images: Any, side: str) -> PerImage:
        is_truth = side == "truth"
        box_format = self._assembler.stated_box_format(is_truth)
        return PerImage.of(images, side, self._shape, self._marks if is_truth else (), box_format)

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
        objects = self._arrays(truth, "truth")
        arrays = self._arrays(predictions, "predictions")
        true_listing, listing = objects.listing(ids), arrays.listing(ids)
        self._assembler.check(true_listing)
        self._assembler.check(listing, truth_shares_format=True)
        reading = self._assembler.reading
        if reading.classes is not None or reading.prediction_ids or self._needs_details:
            catalog = catalog_for(true_listing, ids, objects.sizes, reading.classes)
            with_details(catalog, self._assembler.protocol)
            true_classes(listing, Truth(catalog, None, None), reading)  # type: ignore[arg-type]
        if reading.normalized:
            self._assembler.check_pixels(~np.isnan(objects.sizes[:, 0]))
        if arrays.masks is not None:
            for side, columns in ((true_listing, objects), (listing, arrays)):
                self._check_sizes(side, columns, objects.sizes, None)
        return Waiting(ids, has_ids, objects, arrays)

    def _check_sizes(
        self, listing: RawAnnotations, arrays: PerImage, sizes: Any, in_pixels: Any
    ) -> None:
        if arrays.masks is not None:
            check_mask_sizes(listing, arrays.masks.sizes, sizes[listing.images.codes, ::-1])
        else:
            self._assembler.check_scale(listing, sizes, in_pixels, listing.images.codes)

    def _per_image_truth(self, objects: PerImage, ids: list[Id]) -> Truth:
        listing = objects.listing(ids)
        catalog = catalog_for(listing, ids, objects.sizes, self._assembler.reading.classes)
        return self._assembler.truth(catalog, listing)

    def _predictions(self, given: Any, truth: Truth) -> RawAnnotations:
        """Read predictions, with the truth's ids for their images."""
        if is_per_image(given):
            ids = _once(_stated_ids(None, None, given), "predictions")
            return self._arrays(given, "predictions").listing(ids)
        if hasattr(given, "shape"):
            return results_table(as_array(given, "predictions"), self._shape)
        if not (is_path(given) or isinstance(given, Mapping | list | tuple)):
            raise _unknown_form(given, "predictions", "a list of COCO results, an N x 7 array")
        listing = self._sources.predictions(given)
        pairing.pair_images(
            listing, truth.catalog, truth.positions, self._assembler.reading.pair_by
        )
        return listing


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
            f"truth[{position}] is image {quote_for_message(true_ids[position])},"
            f" but predictions[{position}] is image {quote_for_message(own_ids[position])}.",
            "Put both lists in the same order.",
        )
    stated = true_ids or own_ids
    return stated or list(range(count)), stated is not None


def _once(ids: list[Id], side: str) -> list[Id]:
    if len(set(ids)) < len(ids):
        repeated = Counter(ids).most_common(1)[0][0]
        raise InputError(
            f"Image {quote_for_message(repeated)} is in the {side} twice.", "Give each image once."
        )
    return ids


def _is_lone_image(given: Any) -> bool:
    return isinstance(given, Mapping) and "labels" in given


def _is_by_id(given: Any) -> bool:
    """``{image_id: output}``, as torchvision's and DETR's loops make it."""
    return isinstance(given, Mapping) and bool(given) and all(map(_is_lone_image, given.values()))


def _is_empty(given: Any) -> bool:
    return isinstance(given, list | tuple) and not given


def _unknown_form(given: Any, side: str, forms: str) -> InputError:
    cause = f"The {side} cannot be of type {type(given).__name__}."
    return InputError(cause, f"Give a path, {forms}, or a list with a dictionary for each image.")

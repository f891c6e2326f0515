"""Images with their objects and predictions, paired and ready to match."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows, spread
from snellen.core.errors import InputError, counted, listed
from snellen.core.grouping_kernel import group
from snellen.core.ids import Id, in_id_order
from snellen.core.workers import Workers
from snellen.detection import pairing
from snellen.detection.checking import check_values
from snellen.detection.instances import Instances, instances_of
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.reading import Reading
from snellen.formats.listing import Catalog, Listing


@dataclass(eq=False, repr=False)
class Truth:
    """A truth that any number of predictions can be paired with."""

    catalog: Catalog
    objects: Instances
    in_pixels: Flags  # for each image; fractions of an unknown size have no area
    notes: tuple[str, ...] = ()

    @cached_property
    def positions(self) -> dict[Id, int]:
        """Each image's position."""
        return pairing.positions_of(self.catalog.image_ids)

    @cached_property
    def _by_image(self) -> tuple[Rows, Rows]:
        return group(self.objects.image, len(self.catalog.image_ids))

    def of_images(self, ids: list[Id]) -> Self:
        """The truth of some images, in the order given and as often as given."""
        if unknown := [key for key in ids if key not in self.positions]:
            raise InputError(f"{self.catalog.source} has no image {listed(unknown)}.")
        positions = np.array([self.positions[key] for key in ids], np.int64)
        rows, offsets = self._by_image
        image, chosen = spread(offsets[positions], offsets[positions + 1])
        objects = replace(self.objects.take(rows[chosen]), image=image.astype(np.int32))
        catalog = self.catalog.of_images(positions)
        return type(self)(catalog, objects, self.in_pixels[positions], self.notes)

    def with_classes(self, classes: dict[Id, str]) -> Self:
        """The same truth, with more classes listed."""
        ordered = in_id_order(classes | self.catalog.classes)
        positions = pairing.positions_of(ordered)
        moved = np.array([positions[key] for key in self.catalog.classes], np.int32)
        objects = replace(self.objects, label=moved[self.objects.label])
        return replace(self, catalog=replace(self.catalog, classes=ordered), objects=objects)


@dataclass(eq=False, repr=False)
class Scenes:
    """A batch of images. The instances' ``image`` and ``label`` are positions in its lists."""

    ids: list[Id]
    sizes: Floats  # width and height; NaN where unknown
    in_pixels: Flags
    classes: dict[Id, str]
    objects: Instances
    predictions: Instances
    xywh_assumed: bool  # nobody said what the predicted boxes' numbers are
    notes: tuple[str, ...] = ()
    has_ids: bool = True

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        text = 0 if self.predictions.masks is None else self.predictions.masks.text.nbytes
        return text + 64 * (len(self.objects) + len(self.predictions))

    def of_classes(self, wanted: set[Id]) -> Self:
        """Only the objects and predictions of some classes."""
        kept = np.array([key in wanted for key in self.classes], bool)
        objects, predictions = (
            side.take(np.flatnonzero(kept[side.label])) for side in (self.objects, self.predictions)
        )
        return replace(self, objects=objects, predictions=predictions)


@dataclass(eq=False, repr=False)
class Assembler:
    """Turns listings into a truth and into scenes, under one set of options."""

    protocol: DetectionProtocol
    reading: Reading
    workers: Workers

    def box_format(self, listing: Listing) -> str:
        """The user's word holds for predictions, and for truth that has no fixed format."""
        return (self._describes(listing) and self.reading.box_format) or listing.box_format

    def check(self, listing: Listing) -> None:
        """Refuse values that are wrong whatever they are paired with."""
        check_values(listing, self.box_format(listing), self.protocol.keypoint_sigmas)

    def truth(self, catalog: Catalog, listing: Listing) -> Truth:
        """Objects on images or of classes that are not listed are left out, as COCO leaves them."""
        self.check(listing)
        image = pairing.located(listing.images, pairing.positions_of(catalog.image_ids))
        label = pairing.located(listing.classes, pairing.positions_of(catalog.classes))
        notes = [
            _unlisted(listing, image, "images"),
            _unlisted(listing, label, "categories"),
        ]
        if listing.masks is not None:
            catalog = _with_mask_sizes(catalog, image, listing.masks.sizes)
        objects = self._instances(listing, image, label, catalog.sizes)
        if any(notes):
            objects = objects.take(np.flatnonzero((image >= 0) & (label >= 0)))
        in_pixels = ~(np.isnan(catalog.sizes[:, 0]) & self._normalized(listing))
        return Truth(catalog, objects, in_pixels, tuple(filter(None, notes)))

    def scenes(self, truth: Truth, listing: Listing) -> Scenes:
        """Pair predictions with a truth. Every image of the truth is in the result."""
        self.check(listing)
        if not truth.catalog.lists_all_classes:
            truth = truth.with_classes({key: str(key) for key in listing.classes.values})
        catalog = truth.catalog
        pairing.check_images(listing, catalog, truth.positions)
        classes = self.predicted_classes(catalog, listing)
        image = pairing.located(listing.images, truth.positions)
        self.check_scale(listing, np.isnan(catalog.sizes[:, 0]) & truth.in_pixels, image)
        label = pairing.located(listing.classes, classes)
        return Scenes(
            catalog.image_ids,
            catalog.sizes,
            truth.in_pixels,
            catalog.classes,
            truth.objects,
            self._instances(listing, image, label, catalog.sizes),
            xywh_assumed=listing.box_format == "xywh" and self.reading.box_format is None,
            notes=truth.notes,
        )

    def predicted_classes(self, catalog: Catalog, listing: Listing) -> dict[Id, int]:
        """Check the predictions' classes, and return where each class id belongs."""
        by_index = self.reading.prediction_ids == "index"
        if by_index and not catalog.lists_all_classes:
            cause = "prediction_ids='index' needs a truth that lists its categories."
            raise InputError(cause, "Give the truth as COCO data, or name them with classes=.")
        return pairing.predicted_classes(listing, catalog, by_index)

    def check_classes(self, catalog: Catalog, listing: Listing) -> None:
        """Refuse now what ``scenes`` would refuse later."""
        if catalog.lists_all_classes or self.reading.prediction_ids == "index":
            self.predicted_classes(catalog, listing)

    def check_scale(self, listing: Listing, unsized: Flags, image: Codes) -> None:
        """Fractions can be compared with pixels only where the image's size is known."""
        if self._normalized(listing) and (rows := unsized[image]).any():
            cause = "its box is a fraction of the image, whose size the truth does not give."
            raise listing.fault(rows, cause, 'Add each image\'s "width" and "height".')

    def _describes(self, listing: Listing) -> bool:
        return listing.scores is not None or listing.box_format != "xywh"

    def _normalized(self, listing: Listing) -> bool:
        has_boxes = listing.boxes is not None
        return has_boxes and self._describes(listing) and bool(self.reading.normalized)

    def _instances(self, listing: Listing, image: Codes, label: Codes, sizes: Floats) -> Instances:
        boxes = self.box_format(listing), self._normalized(listing)
        return instances_of(listing, image, label, sizes, self.protocol.shape, *boxes, self.workers)


def _unlisted(listing: Listing, positions: Codes, member: str) -> str:
    rows = np.flatnonzero(positions < 0)
    if not len(rows):
        return ""
    keys = listing.images if member == "images" else listing.classes
    ids = listed((keys.values[code] for code in np.unique(keys.codes[rows])), 4)
    cause = (
        f'{listing.source}: "{member}" does not list the id of {counted(len(rows), listing.noun)}'
    )
    if len(rows) == len(listing):
        raise InputError(f"{cause} ({ids}).", f'Add them to "{member}", or correct the ids.')
    return f"{cause} ({ids}). They are left out."


def _with_mask_sizes(catalog: Catalog, image: Codes, mask_sizes: Floats | Codes) -> Catalog:
    """Where an image has no size, take that of one of its RLE masks."""
    rows = np.flatnonzero(image >= 0)
    rows = rows[np.isnan(catalog.sizes[image[rows], 0]) & ~np.isnan(mask_sizes[rows, 0])]
    sizes = catalog.sizes.copy()
    sizes[image[rows]] = mask_sizes[rows, ::-1]
    return replace(catalog, sizes=sizes)

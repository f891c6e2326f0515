"""Check listings, pair them, and convert them to a truth and to scenes."""

from dataclasses import dataclass, replace

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, positions_of
from snellen.core.workers import Workers
from snellen.detection import pairing
from snellen.detection.checking import check_values
from snellen.detection.instances import Instances, instances_of
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.reading import Reading
from snellen.detection.scenes import Scenes, Truth
from snellen.formats.listing import Catalog, Listing


@dataclass(eq=False, repr=False)
class Assembler:
    """Turns listings into a truth and into scenes, under one set of options."""

    protocol: DetectionProtocol
    reading: Reading
    workers: Workers

    def box_format(self, listing: Listing) -> str:
        """The user's word holds for predictions, and for truth that has no fixed format."""
        return (listing.describable and self.reading.box_format) or listing.box_format

    def check(self, listing: Listing) -> None:
        """Refuse values that are wrong whatever they are paired with."""
        check_values(listing, self.box_format(listing), self.protocol.keypoint_sigmas)

    def truth(self, catalog: Catalog, listing: Listing) -> Truth:
        """Objects on images or of classes that are not listed are left out, as COCO leaves them."""
        self.check(listing)
        image = pairing.located(listing.images, positions_of(catalog.image_ids))
        label = pairing.located(listing.classes, positions_of(catalog.classes))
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
            cause = "it is in fractions of the image, whose size the truth does not give."
            raise listing.fault(rows, cause, 'Add each image\'s "width" and "height".')

    def _normalized(self, listing: Listing) -> bool:
        return listing.describable and bool(self.reading.normalized)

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

"""Check listings, pair them, and convert them to a truth and to scenes."""

from dataclasses import dataclass, replace

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.errors import InputError, NotApplicable, counted, listed
from snellen.core.ids import moves, positions_of
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.detection.inputs import pairing
from snellen.detection.inputs.assumptions import Guesses
from snellen.detection.inputs.classes import LAST_PLAIN_COCO_ID, true_classes
from snellen.detection.inputs.image_details import with_details
from snellen.detection.inputs.scenes import Scenes, Truth
from snellen.detection.inputs.validation import check_annotations, refuse_polygons_in_fractions
from snellen.detection.options import Reading
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.objects.annotations import Catalog, RawAnnotations
from snellen.matching.conversion import SIZES_ADVICE, Conversion
from snellen.matching.instances import Objects


@dataclass(eq=False, repr=False)
class Assembler:
    """Turns listings into a truth and into scenes, under one set of options."""

    protocol: DetectionProtocol
    reading: Reading
    workers: Workers

    def stated_box_format(self, is_truth: bool) -> str | None:
        """What the options say of a side whose format leaves it open."""
        if is_truth and self.reading.truth_box_format:
            return self.reading.truth_box_format
        return self.reading.box_format

    def box_format(self, listing: RawAnnotations) -> str:
        """The user's word holds wherever the format leaves it open."""
        if listing.is_coco_truth:
            return self.reading.truth_box_format or listing.box_format
        if listing.format_is_fixed:
            return listing.box_format
        return self.stated_box_format(listing.scores is None) or listing.box_format

    def check(self, listing: RawAnnotations, truth_shares_format: bool = False) -> None:
        """Refuse values that are wrong whatever they are paired with."""
        truth_is_corners = truth_shares_format and self.reading.truth_box_format is None
        sigmas = self.protocol.keypoint_sigmas
        check_annotations(listing, self.box_format(listing), sigmas, truth_is_corners)
        if self.reading.normalized is None and not listing.fractions:
            refuse_polygons_in_fractions(listing)

    def truth(self, catalog: Catalog, listing: RawAnnotations) -> Truth:
        """Objects on images or of classes that are not listed are left out, as COCO leaves them."""
        catalog = with_details(catalog, self.protocol)
        self.check(listing)
        if self._normalized(listing):
            catalog.check_sizes()
        image = listing.images.positions_in(positions_of(catalog.image_ids))
        label = listing.classes.positions_in(positions_of(catalog.classes))
        notes = [
            _unlisted(listing, image, "images"),
            _unlisted(listing, label, "categories"),
        ]
        if listing.masks is not None:
            catalog = _with_mask_sizes(catalog, image, listing.masks.sizes)
        objects = self._conversion(listing, image, label, catalog.sizes).objects()
        crowds = self._apply_rules(objects, listing)
        inferred = catalog.inferred + listing.inferred
        if listing.repeats is not None:
            objects = objects.take(np.flatnonzero(~listing.repeats))
            lines = counted(int(listing.repeats.sum()), "repeated line")
            inferred += (f"Dropped {lines} of {listing.source}, as Ultralytics does.",)
        elif any(notes):
            objects = objects.take(np.flatnonzero((image >= 0) & (label >= 0)))
        in_pixels = ~(np.isnan(catalog.sizes[:, 0]) & self._normalized(listing))
        self.check_pixels(in_pixels)
        return Truth(
            catalog,
            objects,
            in_pixels,
            tuple(filter(None, [*notes, crowds, self._custom(catalog, listing)])),
            inferred,
            self._assumed_box_format(listing),
            shares_box_format=not listing.format_is_fixed and listing.box_format == "xyxy",
        )

    def scenes(self, truth: Truth, listing: RawAnnotations) -> Scenes:
        """Pair predictions with a truth. Every image of the truth is in the result."""
        self.check(listing, truth.shares_box_format)
        pairing.check_images(listing, truth.catalog, truth.positions)
        image = listing.images.positions_in(truth.positions)
        self.check_scale(listing, truth.catalog.sizes, truth.in_pixels, image)
        if self._normalized(listing):
            truth.catalog.check_sizes()
        lacks_file = np.full(len(truth.catalog.image_ids), listing.files is not None)
        lacks_file[
            [truth.positions[key] for key in listing.files or () if key in truth.positions]
        ] = False
        keys, meaning, inferred = true_classes(listing, truth, self.reading)
        if meaning == "index+1" and max(map(int, listing.classes.values)) <= LAST_PLAIN_COCO_ID:
            meaning = "index+1 or coco"
        guesses = Guesses(
            listing.paired_by,
            meaning if self.reading.prediction_ids is None else "",
            self._assumed_box_format(listing),
            truth.assumed_box_format,
        )
        truth = truth.with_classes({key: str(key) for key in keys})
        catalog = truth.catalog
        label = moves(keys, catalog.classes).take(listing.classes.codes)
        return Scenes(
            catalog.image_ids,
            catalog.sizes,
            truth.in_pixels,
            catalog.classes,
            truth.objects,
            self._conversion(listing, image, label, catalog.sizes).predictions(),
            xywh_assumed=guesses.box_format == "xywh",
            details=catalog.details,
            class_groups=catalog.class_groups,
            names=np.frombuffer(catalog.names, np.uint8),
            guesses=guesses,
            lacks_file=lacks_file,
            inferred=tuple(dict.fromkeys(truth.inferred + listing.inferred + inferred)),
            notes=truth.notes,
        )

    def _assumed_box_format(self, listing: RawAnnotations) -> str:
        """Empty if the format or an option settles it."""
        if listing.is_coco_truth:
            return "" if self.reading.truth_box_format else listing.box_format
        if listing.format_is_fixed or self.stated_box_format(listing.scores is None):
            return ""
        return listing.box_format

    def check_scale(
        self, listing: RawAnnotations, sizes: Floats, in_pixels: Flags, image: Codes
    ) -> None:
        """Fractions can be compared with pixels only where the image's size is known."""
        if self._normalized(listing):
            clash, cause = (
                np.isnan(sizes[:, 0]) & in_pixels,
                "fractions of the image, but the truth in pixels",
            )
        else:
            clash, cause = ~in_pixels, "pixels, but the truth in fractions of the image"
        if clash.any() and (rows := clash[image]).any():
            raise listing.fault(
                rows, f"it is in {cause}, and the image's size is unknown.", SIZES_ADVICE
            )

    def check_pixels(self, in_pixels: Flags) -> None:
        """A pixel cannot be added to a fraction."""
        adds_pixel = self.protocol.box_iou == "inclusive" and self.protocol.geometry == "box"
        if adds_pixel and not in_pixels.all():
            cause = (
                f"{self.protocol.name} adds a pixel to each side, so it needs the images' sizes."
            )
            raise NotApplicable(cause, SIZES_ADVICE)

    def _custom(self, catalog: Catalog, listing: RawAnnotations) -> str:
        """Note a truth that is usually scored in another way."""
        if listing.corners is not None and self.protocol.shape == "box":
            sides = np.diff(listing.corners, axis=1)
            if sides.all(axis=2).any():
                return (
                    "The truth has rotated boxes, but the upright boxes around them were scored."
                    f" To score them as they are, use {option_flag('geometry', 'rotated')}."
                )
        if catalog.class_groups and not self.protocol.needs_coverage:
            return "The truth has LVIS's fields, which only the protocol lvis takes into account."
        return ""

    def _normalized(self, listing: RawAnnotations) -> bool:
        return bool(self.reading.normalized) if listing.fractions is None else listing.fractions

    def _apply_rules(self, objects: Objects, listing: RawAnnotations) -> str:
        """Set the objects' flags as the protocol has them. Note crowds that it lacks."""
        if self.protocol.exempt == "crowd":
            return ""
        crowds = int(objects.crowd.sum())
        marks = {"difficult": listing.difficult, "ignore": listing.ignore}.get(self.protocol.exempt)
        objects.crowd = np.zeros(len(objects), bool)
        objects.ignored = objects.crowd if marks is None else marks
        note = "count as ordinary objects under any protocol but coco and crowdpose."
        return f"The truth's crowd regions ({crowds:,}) {note}" if crowds else ""

    def _conversion(
        self, listing: RawAnnotations, image: Codes, label: Codes, sizes: Floats
    ) -> Conversion:
        boxes = self.box_format(listing), self._normalized(listing)
        return Conversion(
            listing, image, label, sizes, self.protocol.shape_rules, *boxes, self.workers
        )


def _unlisted(listing: RawAnnotations, positions: Codes, member: str) -> str:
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

"""Check and convert the truth, once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, in_id_order, moves, positions_of
from snellen.core.options import option_flag
from snellen.detection.inputs.image_details import with_details
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.inputs.validation import check_annotations, require_pixels
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations
from snellen.matching.instances import Objects, ObjectsByImage

if TYPE_CHECKING:
    from snellen.matching.verified import VerifiedClasses

OPEN_IMAGES_TABLE = "The ground truth was read as Open Images' table."


@dataclass(eq=False, repr=False)
class GroundTruth:
    """A truth that any number of predictions can be paired with."""

    catalog: Catalog
    objects: Objects  # their ``image`` and ``label`` are positions in the catalog's lists
    in_pixels: Flags  # for each image; fractions of an unknown size have no area
    notes: tuple[str, ...] = ()
    inferred: tuple[str, ...] = ()
    assumed_box_format: str = ""  # where no option stated one
    shares_box_format: bool = False  # the option for the predictions' format describes it too
    listed_images: set[Id] | None = None  # those that a list in ``only_images`` names
    verified: "VerifiedClasses | None" = None  # under the protocol open-images

    @property
    def positions(self) -> dict[Id, int]:
        """Each image's position."""
        return self.catalog.positions

    @cached_property
    def _by_image(self) -> ObjectsByImage:
        return ObjectsByImage(self.objects, len(self.catalog.image_ids))

    def of_ids(self, ids: list[Id]) -> Self:
        """The truth of some images, in the order given and as often as given."""
        unknown = [key for key in ids if key not in self.positions]
        if unknown:
            raise InputError(f"{self.catalog.source} has no image {listed(unknown)}.")
        return self.of_images(np.array([self.positions[key] for key in ids], np.int64))

    def of_images(self, positions: Rows) -> Self:
        """The same, by position."""
        return replace(
            self,
            catalog=self.catalog.of_images(positions),
            objects=self._by_image.of_images(positions),
            in_pixels=self.in_pixels[positions],
            verified=None if self.verified is None else self.verified.of_images(positions),
        )

    def with_classes(self, classes: dict[Id, str]) -> Self:
        """The same truth, with more classes listed."""
        if classes.keys() <= self.catalog.classes.keys():
            return self
        ordered = in_id_order(classes | self.catalog.classes)
        moved = moves(self.catalog.classes, ordered)
        objects = replace(self.objects, label=moved[self.objects.label])
        return replace(self, catalog=replace(self.catalog, classes=ordered), objects=objects)


def ground_truth_of(
    annotations: RawAnnotations, catalog: Catalog, settings: InputSettings
) -> GroundTruth:
    """Objects on images or of classes that are not listed are left out, as COCO leaves them."""
    protocol = settings.protocol
    catalog = with_details(catalog, protocol)
    check_annotations(annotations, settings)
    is_normalized = settings.is_normalized(annotations)
    if is_normalized:
        catalog.check_sizes()
    image = annotations.images.positions_in(catalog.positions)
    label = annotations.classes.positions_in(positions_of(catalog.classes))
    unlisted_notes = [
        _unlisted_note(annotations, annotations.images, image, "images"),
        _unlisted_note(annotations, annotations.classes, label, "categories"),
    ]
    if annotations.masks is not None:
        catalog = _with_mask_sizes(catalog, image, annotations.masks.sizes)
    objects = settings.conversion_of(annotations, image, label, catalog.sizes).objects()
    notes = [
        *annotations.notes,
        *unlisted_notes,
        _crowds_note(objects, protocol),
        _custom_note(annotations, catalog, protocol),
    ]
    objects = _with_exemptions(objects, annotations, protocol)

    inferred = catalog.inferred + annotations.inferred
    if annotations.is_open_images and not protocol.only_verified_classes:
        option = option_flag("protocol", "open-images")
        inferred += (f"{OPEN_IMAGES_TABLE} For that challenge's mAP, use {option}.",)
    if annotations.repeats is not None:
        objects = objects.where(~annotations.repeats)
        lines = counted(int(annotations.repeats.sum()), "repeated line")
        inferred += (f"Dropped {lines} of {annotations.source}, as Ultralytics does.",)
    elif any(unlisted_notes):
        objects = objects.where((image >= 0) & (label >= 0))
    in_pixels = ~(np.isnan(catalog.sizes[:, 0]) & is_normalized)
    require_pixels(protocol, in_pixels)
    return GroundTruth(
        catalog,
        objects,
        in_pixels,
        notes=tuple(filter(None, notes)),
        inferred=inferred,
        assumed_box_format=settings.assumed_box_format(annotations),
        shares_box_format=not annotations.format_is_fixed and annotations.box_format == "xyxy",
    )


def _with_exemptions(
    objects: Objects, annotations: RawAnnotations, protocol: DetectionProtocol
) -> Objects:
    """Under a protocol without crowds, another flag or none marks the objects to ignore."""
    if protocol.exempt == "crowd":
        return objects
    unmarked = np.zeros(len(objects), bool)
    if protocol.has_groups:
        return replace(objects, ignored=unmarked)
    flags = {"difficult": annotations.difficult, "ignore": annotations.ignore}.get(protocol.exempt)
    return replace(objects, crowd=unmarked, ignored=unmarked if flags is None else flags)


def _crowds_note(objects: Objects, protocol: DetectionProtocol) -> str:
    if protocol.exempt in ("crowd", "group-of") or not objects.crowd.any():
        return ""
    return (
        f"The ground truth's crowd regions ({int(objects.crowd.sum()):,}) count as ordinary"
        " objects under any protocol but coco, crowdpose and open-images."
    )


def _custom_note(annotations: RawAnnotations, catalog: Catalog, protocol: DetectionProtocol) -> str:
    """Note a truth that is usually scored in another way."""
    if annotations.corners is not None and protocol.shape == "box":
        sides = np.diff(annotations.corners, axis=1)
        has_slanted_side = sides.all(axis=2).any()
        if has_slanted_side:
            return (
                "The ground truth has rotated boxes, but the upright boxes around them were"
                f" scored. To score them as they are, use {option_flag('geometry', 'rotated')}."
            )
    if catalog.class_groups and not protocol.needs_coverage:
        return (
            "The ground truth has LVIS's fields, which only the protocol lvis takes into account."
        )
    return ""


def _unlisted_note(annotations: RawAnnotations, keys: Keys, positions: Codes, member: str) -> str:
    """Note the rows whose id the truth's list of that name lacks. If all do, refuse."""
    rows = np.flatnonzero(positions < 0)
    if not len(rows):
        return ""
    ids = listed((keys.values[code] for code in np.unique(keys.codes[rows])), 4)
    count = counted(len(rows), annotations.noun)
    cause = f'{annotations.source}: "{member}" does not list the id of {count} ({ids}).'
    if len(rows) == len(annotations):
        raise InputError(cause, f'Add them to "{member}", or correct the ids.')
    return f"{cause} They are left out."


def _with_mask_sizes(catalog: Catalog, image: Codes, mask_sizes: Floats | Codes) -> Catalog:
    """Where an image has no size, take that of one of its RLE masks."""
    rows = np.flatnonzero(image >= 0)
    rows = rows[np.isnan(catalog.sizes[image[rows], 0]) & ~np.isnan(mask_sizes[rows, 0])]
    sizes = catalog.sizes.copy()
    sizes[image[rows]] = mask_sizes[rows, ::-1]
    return replace(catalog, sizes=sizes)

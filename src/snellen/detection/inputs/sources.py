"""Read a path or COCO data, in whatever format, to a catalog and listings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, in_id_order
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.detection.inputs.classes import numerals_are_names, two_spellings
from snellen.detection.options import Reading
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.folders import ending_of
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations, Side, known_sizes
from snellen.formats.objects.coco import reader as coco
from snellen.formats.objects.other_annotations import naming_other_formats
from snellen.formats.source import is_path

TABLE_ENDINGS = (".csv", ".tsv")
ONE_OF_MANY = {".txt": "label files", ".xml": "VOC files"}
SUPPORTED = (
    "COCO's .json, a .csv or .tsv table of boxes, and folders of VOC .xml or of YOLO, DOTA or"
    " plain .txt files"
)


@dataclass(eq=False, repr=False)
class Sources:
    """The readers of every format, under one set of options."""

    protocol: DetectionProtocol
    reading: Reading
    workers: Workers

    def truth(self, given: Any) -> tuple[Catalog, RawAnnotations]:
        """With ``images``, sizes that the truth lacks come from the files' headers."""
        reading = self.reading
        with naming_other_formats(given, SUPPORTED):
            side = self._side(given, reading.truth_format, predicted=False)
            if side is None:
                shape, exempt = self.protocol.shape, self.protocol.exempt
                catalog, listing = coco.read_truth(given, shape, self.workers, exempt)
        if side is not None:
            listing = side.listing
            self._describe_truth(listing)
            listing.numerals = reading.truth_ids or listing.numerals  # type: ignore[assignment]
            sizes = np.full((len(side.image_ids), 2), np.nan) if side.sizes is None else side.sizes
            catalog = catalog_for(listing, side.image_ids, sizes, reading.classes)
            if catalog.class_kind == "name" and reading.truth_ids is None:
                _refuse_two_spellings(listing)
            catalog.numerals_are_names = listing.numerals == "name"
            catalog.is_folder = os.path.isdir(given)
            # YOLO has no file, and a table may have no row, for an image without objects.
            catalog.omits_empty_images = listing.class_kind == "index" or not catalog.is_folder
        elif reading.normalized and listing.boxes is not None and _are_fractions(listing.boxes):
            listing.fractions, listing.areas = True, None
        if reading.images is not None:
            from snellen.detection.inputs.image_files import with_images

            catalog = with_images(catalog, reading.images, reading.sizes_from)
        elif reading.sizes_from == "images":
            raise InputError("--sizes-from images needs the images.", "Add --images DIR.")
        return catalog, listing

    def predictions(self, given: Any) -> RawAnnotations:
        """A whole COCO dictionary has ids of its own, so its files and names stand for them."""
        with naming_other_formats(given, SUPPORTED):
            side = self._side(given, self.reading.prediction_format, predicted=True)
            if side is not None:
                return side.listing
            catalog, listing = coco.read_predictions(given, self.protocol.shape, self.workers)
        if catalog is not None:
            paths = dict(zip(catalog.image_ids, catalog.image_names.ids, strict=True))
            if unlisted := [key for key in listing.images.values if key not in paths]:
                raise InputError(f'{listing.source}: "images" does not list {listed(unlisted, 4)}.')
            listing.class_names = catalog.classes
            if self.reading.pair_by != "id":
                keys = [paths[key] for key in listing.images.values]
                named = any(entry.get("file_name") for entry in catalog.entries())
                listing.by_stem = named or keys != listing.images.values
                listing.images = Keys(keys, listing.images.codes)
        listing.may_be_ultralytics = catalog is None
        listing.by_stem |= self.reading.prediction_format == "ultralytics"
        return listing

    def _side(self, given: Any, name: str | None, predicted: bool) -> Side | None:
        """None for COCO data."""
        if not is_path(given) or name in ("coco", "ultralytics"):
            return None
        if name is None and not os.path.isdir(given):
            if files := ONE_OF_MANY.get(ending_of(given)):
                option = "--prediction-format" if predicted else "--truth-format"
                cause = f"{os.fspath(given)} is a single file, but {files} are read by the folder."
                raise InputError(cause, f"Give its folder or, if it is a table, add {option} csv.")
            if ending_of(given) not in TABLE_ENDINGS:
                return None
        from snellen.formats.objects.format_detection import read_side

        described = self.reading.box_format is not None
        if not predicted:
            shared = self.reading.box_format if self.reading.normalized else None
            described = (self.reading.truth_box_format or shared or "cxcywh") != "cxcywh"
        find_repeats = not predicted and self.protocol.repeated_lines == "dropped"
        shape = self.protocol.shape
        return read_side(given, name, predicted, shape, described, self.workers, find_repeats)

    def _describe_truth(self, listing: RawAnnotations) -> None:
        """Options that were given for the predictions' sake must not spoil a true file."""
        reading, boxes = self.reading, listing.boxes
        if boxes is None or not len(boxes):
            return
        if reading.normalized and listing.fractions is None and np.median(boxes.max(axis=1)) > 4:
            listing.fractions = False
        shared, usual = reading.box_format, listing.box_format
        if listing.format_is_fixed or reading.truth_box_format or shared in (None, usual):
            return
        if usual != "xyxy" or (boxes[:, 2:] >= boxes[:, :2]).all():
            raise InputError(
                f"{listing.source} may be {usual}, as such files usually are, or {shared}.",
                f"Say which, as in {option_flag('truth_box_format', usual)}.",
            )


def _refuse_two_spellings(listing: RawAnnotations) -> None:
    """Where names are typed for each object, a slip would make a class that nothing predicts."""
    used = list(map(str, listing.classes.values))
    names = two_spellings(used)
    if names is not None:
        raise listing.fault(
            listing.classes.codes == used.index(names[1]),
            f"its class is {quote_for_message(names[1])}, but others have"
            f" {quote_for_message(names[0])}.",
            "If they are one class, spell them alike.",
            f"If each name is a class of its own, say so with {option_flag('truth_ids', 'name')}.",
        )


def _are_fractions(boxes: Floats) -> bool:
    return bool(len(boxes) and abs(boxes).max() <= 2)


def catalog_for(
    listing: RawAnnotations, ids: list[Id], sizes: Any, names: Mapping[Id, str] | None
) -> Catalog:
    """The catalog of a truth that lists no categories. Numbered classes take the given names."""
    used = listing.classes.values
    kind = listing.class_kind
    names = names or listing.class_names
    if kind == "name" and used and all(type(key) is int for key in used):
        kind = "name" if numerals_are_names(listing, names or {}, "truth_ids") else "index"
    if kind == "name":
        names = None
    if names is not None and (unnamed := [key for key in used if key not in names]):
        rows = listing.classes.codes == used.index(unnamed[0])
        raise listing.fault(rows, f"label {unnamed[0]} is not one of the {len(names)} classes.")
    classes = in_id_order(names or {key: str(key) for key in used})
    return Catalog(listing.source, ids, known_sizes(sizes), classes, names is not None, kind)

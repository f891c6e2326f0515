"""Find the truth's image for each image that predictions name."""

from collections.abc import Mapping

import numpy as np

from snellen.core.arrays import Codes
from snellen.core.errors import InputError, listed, shown
from snellen.core.ids import Id
from snellen.formats.folders import image_stem
from snellen.formats.listing import Catalog, Keys, Listing


def located(keys: Keys, positions: Mapping[Id, int]) -> Codes:
    """The position of each row's id; -1 where it has none."""
    return np.array([positions.get(key, -1) for key in keys.values], np.int32).take(keys.codes)


def pair_by_stem(listing: Listing, catalog: Catalog, known: Mapping[Id, int]) -> None:
    """Turn file stems into the truth's ids. Ids are tried as stems only if they fail as ids."""
    keys = listing.images.values
    advice = 'For stems, use prediction_format="ultralytics".'
    may_be_ids = not listing.by_stem and all(key in known for key in keys)
    if may_be_ids and catalog.guesses.get("images") != "stems":
        if keys:
            catalog.settle("images", "ids", advice)
        return
    stems = ids_by_stem(catalog)
    if not listing.by_stem:
        if not may_be_ids and not all(key in stems for key in keys):
            return
        catalog.settle("images", "stems", advice)
    for key in keys:
        if len(stems.get(key, ())) > 1:
            cause = f"{catalog.source} has several images with the stem {shown(key)}."
            raise InputError(cause, "Give the predictions as COCO results, which use ids.")
    check_images(listing, catalog, stems, list(stems))
    listing.images = Keys([stems[key][0] for key in keys], listing.images.codes)
    listing.by_stem = True


def ids_by_stem(catalog: Catalog) -> dict[Id, list[Id]]:
    """The images with each stem. Ultralytics writes a stem such as 000139 as the number 139."""
    stems: dict[Id, list[Id]] = {}
    for key, stem in zip(catalog.image_ids, stems_of(catalog), strict=True):
        stems.setdefault(stem, []).append(key)
    for stem in list(stems):
        if isinstance(stem, str) and stem.isascii() and stem.isdigit() and len(stem) < 40:
            stems.setdefault(int(stem), stems[stem])
    return stems


def stems_of(catalog: Catalog) -> list[Id]:
    """Each image's file stem, or its id if it names no file."""
    names = [entry.get("file_name") or entry.get("coco_url") for entry in catalog.entries()]
    pairs = zip(names or [None] * len(catalog.image_ids), catalog.image_ids, strict=True)
    return [image_stem(name) if isinstance(name, str) else key for name, key in pairs]


def check_images(
    listing: Listing, catalog: Catalog, known: Mapping[Id, object], examples: list[Id] | None = None
) -> None:
    """Refuse predictions for images that the truth does not have."""
    unknown = [key for key in listing.images.values if key not in known]
    if not unknown:
        return
    advice = [
        f"Unknown images: {listed(unknown, 4)}."
        f" The truth has {listed(examples or catalog.image_ids, 4)}.",
        "Check that both are for the same split, and name their images alike.",
    ]
    if catalog.omits_empty_images:
        advice.append("If images without objects have no labels, list them with --images DIR.")
    cause = f"there is no such image in {catalog.source}."
    if (rows := located(listing.images, dict.fromkeys(unknown, 1)) > 0).any():
        raise listing.fault(rows, cause, *advice)
    raise InputError(f"{listing.source} (image {shown(unknown[0])}): {cause}", *advice)

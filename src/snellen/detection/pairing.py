"""Find the truth's image and class for each id in a listing."""

from collections.abc import Mapping

import numpy as np

from snellen.core.arrays import Codes
from snellen.core.errors import InputError, counted, listed, shown
from snellen.core.ids import Id, as_id, positions_of
from snellen.core.options import spelt
from snellen.formats.listing import Catalog, Keys, Listing


def located(keys: Keys, positions: Mapping[Id, int]) -> Codes:
    """The position of each row's id; -1 where it has none."""
    return np.array([positions.get(key, -1) for key in keys.values], np.int32).take(keys.codes)


def check_images(listing: Listing, catalog: Catalog, known: Mapping[Id, int]) -> None:
    """Refuse predictions for images that the truth does not have."""
    unknown = [key for key in listing.images.values if key not in known]
    if not unknown:
        return
    advice = [
        f"Unknown image ids: {listed(unknown, 4)}. The truth has {listed(catalog.image_ids, 4)}.",
        "Check that both are for the same split, and that predictions carry the truth's image ids.",
    ]
    cause = f"there is no such image in {catalog.source}."
    if (rows := located(listing.images, known) < 0).any():
        raise listing.fault(rows, cause, *advice)
    raise InputError(f"{listing.source} (image {shown(unknown[0])}): {cause}", *advice)


def predicted_classes(listing: Listing, catalog: Catalog, by_index: bool) -> dict[Id, int]:
    """The position among the truth's classes of each id that predictions may use."""
    known = positions_of(range(len(catalog.classes)) if by_index else catalog.classes)
    used = listing.classes.values
    if all(key in known for key in used):
        return known
    rows = located(listing.classes, known) < 0
    wrong = shown(listing.classes.at(int(np.argmax(rows))))
    ids, numbers = list(catalog.classes), [key for key in used if isinstance(key, int)]
    ranges = f"Theirs are {_extent(used)}; the truth's are {_extent(ids)}."
    if by_index:
        cause = f"{wrong} is not an index into the {len(ids):,} categories of {catalog.source}."
        advice = "If these are category ids already, leave out --prediction-ids index."
        raise listing.fault(rows, cause, ranges, advice)
    advice = "Use the ids in the truth's categories, or add the missing categories there."
    if len(numbers) == len(used) and min(numbers) >= 0 and max(numbers) < len(ids):
        example = f"0 as {shown(ids[0])}, {shown(catalog.classes[ids[0]])}"
        advice = (
            f"These look like class indexes. {spelt('prediction_ids', 'index')} reads {example}."
        )
    cause = f"category {wrong} is not among the categories of {catalog.source}."
    raise listing.fault(rows, cause, ranges, advice)


def classes_called(key: Id, classes: Mapping[Id, str]) -> set[Id]:
    """The classes that a user means by a name or, failing that, an id."""
    return {other for other, name in classes.items() if as_id(name) == key} or {
        key
    } & classes.keys()


def _extent(ids: list[Id]) -> str:
    if len(ids) > 3 and all(isinstance(key, int) for key in ids):
        return f"{counted(len(ids), 'id')} from {min(ids)} to {max(ids)}"
    return listed(ids, 4) or "none"

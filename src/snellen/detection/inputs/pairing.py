"""Find the truth's image for each image that predictions name."""

from collections.abc import Mapping

import numpy as np

from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.options import option_flag
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations
from snellen.formats.pairing.image_names import SampleNames, image_path, stem_of
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples

BOTH_WAYS = (
    f"To pair by the images' file names, use {option_flag('pair_by', 'name')}.",
    f"To pair by the truth's ids, use {option_flag('pair_by', 'id')}.",
)
# A spare image is refused afterwards, by ``check_images``, unless it has no predictions.
POLICY = PairingPolicy(missing="empty", spare="skip", tries_affixes=False, drops_zeros=True)


def pair_images(
    listing: RawAnnotations, catalog: Catalog, known: Mapping[Id, int], pair_by: str | None
) -> None:
    """Give the listing the truth's ids. Ids are tried as stems only if they fail as ids."""
    keys = listing.images.values
    if pair_by == "id" and listing.may_be_ultralytics:
        listing.by_stem = False
    elif listing.file_names is not None and _pair_by_file_name(listing, catalog, known, pair_by):
        return
    elif listing.by_stem or pair_by == "name":
        _pair_by_path(listing, catalog, known)
    elif keys:
        may_be_ids = all(key in known for key in keys)
        if may_be_ids and catalog.guesses.get("images") != "name":
            listing.paired_by = "id"
        elif may_be_ids or all(_candidates(catalog, _paths(keys))):
            listing.paired_by = "name"
            _pair_by_path(listing, catalog, known)
        if listing.paired_by and catalog.names:  # otherwise a name is an id
            catalog.settle("images", listing.paired_by, " ".join(BOTH_WAYS))
        else:
            listing.paired_by = ""


def _ids_are_stems(catalog: Catalog) -> bool:
    """Whether each image's id is its file's stem, as in COCO itself."""
    pairs = zip(catalog.image_ids, catalog.image_names.ids, strict=True)
    return all(_is_stem(key, path) for key, path in pairs)


def _is_stem(key: Id, path: Id) -> bool:
    stem = stem_of(path)
    return key == stem or key == as_id(str(stem).lstrip("0") or "0")


def _paths(keys: list[Id]) -> list[Id]:
    return [image_path(key) if isinstance(key, str) else key for key in keys]


def _candidates(catalog: Catalog, paths: list[Id]) -> list[list[int]]:
    return catalog.image_names.candidates(SampleNames("", paths, "written"), drops_zeros=True)


def _pair_by_path(listing: RawAnnotations, catalog: Catalog, known: Mapping[Id, int]) -> None:
    keys, files = listing.images.values, listing.files
    listing.by_stem = True
    if catalog.is_folder and all(key in known for key in files or keys):
        return
    names = catalog.image_names
    paths = keys if files is None else files
    if files is None and not all(_candidates(catalog, paths)):
        paths = _paths(keys)
    predicted = SampleNames(listing.source, paths, "written" if files is None else "folder")
    positions = pair_samples(names, predicted, POLICY).owners.tolist()
    ids = {
        key: catalog.image_ids[position]
        for key, position in zip(files or keys, positions, strict=True)
        if position >= 0
    }
    check_images(listing, catalog, ids, list(names.ids))
    listing.images = Keys([ids[key] for key in keys], listing.images.codes)
    if files is not None:
        listing.files = list(ids.values())
        if spare := [key for key in files if key not in ids]:
            listing.inferred += (
                f"Skipped {counted(len(spare), 'empty file')} in {listing.source} for no image of"
                f" the truth: {listed(spare, 3)}.",
            )


def _pair_by_file_name(
    listing: RawAnnotations, catalog: Catalog, known: Mapping[Id, int], pair_by: str | None
) -> bool:
    """Pair results that name their files, unless the truth does not know those names."""
    assert listing.file_names is not None
    written, codes = listing.file_names
    paths = _paths(written)
    found = _candidates(catalog, paths)
    some_row = np.empty(len(paths), np.int64)
    some_row[codes] = np.arange(len(codes))
    stated_ids = [listing.images.at(row) for row in some_row.tolist()]
    made_from_stems = all(map(_is_stem, stated_ids, paths))
    names_files = not _ids_are_stems(catalog)
    if pair_by is None and not made_from_stems:
        positions = listing.images.positions_in(known)
        named = np.array([each[0] if len(each) == 1 else -1 for each in found])[codes]
        differs = (positions >= 0) & (named >= 0) & (positions != named)
        if differs.any() and positions.min() >= 0:
            name = quote_for_message(listing.file_names.at(int(np.argmax(differs))))
            cause = f'its "file_name", {name}, is another image in {catalog.source}.'
            raise listing.fault(differs, cause, *BOTH_WAYS)
        if positions.min() >= 0 or named.min() < 0:
            return False
    if pair_by is None and not names_files and not all(found):
        return False
    is_said_to_be_ultralytics = listing.by_stem
    listing.images = Keys(paths, codes)
    _pair_by_path(listing, catalog, known)
    # Where ids are stems anyway, or the results have ids of their own, classes are ids as usual.
    listing.by_stem = is_said_to_be_ultralytics or (made_from_stems and names_files)
    if names_files:
        listing.inferred += ('Paired the predictions with the truth\'s images by "file_name".',)
    return True


def check_images(
    listing: RawAnnotations,
    catalog: Catalog,
    known: Mapping[Id, object],
    examples: list[Id] | None = None,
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
    if (rows := listing.images.positions_in(dict.fromkeys(unknown, 1)) > 0).any():
        raise listing.fault(rows, cause, *advice)
    raise InputError(f"{listing.source} (image {quote_for_message(unknown[0])}): {cause}", *advice)

"""Find the truth's image for each image that predictions name."""

from collections.abc import Mapping
from itertools import filterfalse

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.options import option_flag
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations
from snellen.formats.pairing.image_names import SampleNames, image_path, stem_of
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples

BOTH_WAYS = (
    f"To pair by the images' file names, use {option_flag('pair_by', 'name')}.",
    f"To pair by the ground truth's ids, use {option_flag('pair_by', 'id')}.",
)
# A spare image is refused afterwards, by ``require_known_images``, unless it has no predictions.
POLICY = PairingPolicy(missing="empty", spare="skip", tries_affixes=False, drops_zeros=True)


def pair_images(
    annotations: RawAnnotations, catalog: Catalog, known: Mapping[Id, int], pair_by: str | None
) -> None:
    """Give the annotations the truth's ids. Ids are tried as stems only if they fail as ids."""
    if pair_by == "id" and annotations.may_be_ultralytics:
        annotations.by_stem = False
    elif annotations.file_names is not None and _pair_by_file_name(
        annotations, catalog, known, pair_by
    ):
        return
    elif annotations.by_stem or pair_by == "name":
        _pair_by_path(annotations, catalog, known)
    elif annotations.images.values:
        _pair_by_id_or_stem(annotations, catalog, known)


def _pair_by_id_or_stem(
    annotations: RawAnnotations, catalog: Catalog, known: Mapping[Id, int]
) -> None:
    """Where nothing says which the keys are. All batches must come out alike."""
    keys = annotations.images.values
    may_be_ids = all(map(known.__contains__, keys))
    if may_be_ids and catalog.settled.get("images") != "name":
        paired_by = "id"
    elif may_be_ids or all(_candidates(catalog, _paths(keys))):
        paired_by = "name"
        _pair_by_path(annotations, catalog, known)
    else:
        return
    if catalog.names:  # otherwise a name is an id
        annotations.paired_by = catalog.settle("images", paired_by, " ".join(BOTH_WAYS))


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


def _pair_by_path(annotations: RawAnnotations, catalog: Catalog, known: Mapping[Id, int]) -> None:
    keys, files = annotations.images.values, annotations.files
    annotations.by_stem = True
    if catalog.is_folder and all(key in known for key in files or keys):
        return
    names = catalog.image_names
    paths = keys if files is None else files
    if files is None and not all(_candidates(catalog, paths)):
        paths = _paths(keys)
    predicted = SampleNames(annotations.source, paths, "written" if files is None else "folder")
    policy = POLICY._replace(tries_affixes=files is not None or catalog.is_folder)
    pairing = pair_samples(names, predicted, policy)
    annotations.inferred += pairing.inferred
    ids = {
        key: catalog.image_ids[position]
        for key, position in zip(files or keys, pairing.owners.tolist(), strict=True)
        if position >= 0
    }
    require_known_images(annotations, catalog, ids, list(names.ids))
    annotations.images = Keys([ids[key] for key in keys], annotations.images.codes)
    if files is not None:
        annotations.files = list(ids.values())
        spare = [key for key in files if key not in ids]
        if spare:
            annotations.inferred += (
                (
                    f"Skipped {counted(len(spare), 'empty file')} in {annotations.source} for"
                    f" no image of the ground truth: {listed(spare, 3)}."
                ),
            )


def _pair_by_file_name(
    annotations: RawAnnotations, catalog: Catalog, known: Mapping[Id, int], pair_by: str | None
) -> bool:
    """Pair results that name their files, unless the truth does not know those names."""
    assert annotations.file_names is not None
    written, codes = annotations.file_names
    paths = _paths(written)
    found = _candidates(catalog, paths)
    some_row = np.empty(len(paths), np.int64)
    some_row[codes] = np.arange(len(codes))
    stated_ids = [annotations.images.at(row) for row in some_row.tolist()]
    made_from_stems = all(map(_is_stem, stated_ids, paths))
    names_files = not _ids_are_stems(catalog)
    if pair_by is None and not made_from_stems:
        by_id = annotations.images.positions_in(known)
        by_name = np.array([each[0] if len(each) == 1 else -1 for each in found], np.int32)[codes]
        if by_id.min() >= 0:
            _refuse_contradictions(annotations, catalog, (by_name >= 0) & (by_name != by_id))
            return False
        if by_name.min() < 0:
            return False
    if pair_by is None and not names_files and not all(found):
        return False
    is_said_to_be_ultralytics = annotations.by_stem
    annotations.images = Keys(paths, codes)
    _pair_by_path(annotations, catalog, known)
    # Where ids are stems anyway, or the results have ids of their own, classes are ids as usual.
    annotations.by_stem = is_said_to_be_ultralytics or (made_from_stems and names_files)
    if names_files:
        annotations.inferred += (
            'Paired the predictions with the ground truth\'s images by "file_name".',
        )
    return True


def _refuse_contradictions(annotations: RawAnnotations, catalog: Catalog, differs: Flags) -> None:
    """``differs`` marks the results whose id and file name are different images."""
    assert annotations.file_names is not None
    if differs.any():
        name = quote_for_message(annotations.file_names.at(int(np.argmax(differs))))
        cause = f'its "file_name", {name}, is another image in {catalog.source}.'
        raise annotations.fault(differs, cause, *BOTH_WAYS)


def require_known_images(
    annotations: RawAnnotations,
    catalog: Catalog,
    known: Mapping[Id, object],
    examples: list[Id] | None = None,
) -> None:
    """Refuse predictions for images that the truth does not have."""
    unknown = list(filterfalse(known.__contains__, annotations.images.values))
    if not unknown:
        return
    advice = [
        (
            f"Unknown images: {listed(unknown, 4)}. The ground truth has"
            f" {listed(examples or catalog.image_ids, 4)}."
        ),
        "Check that both are for the same split, and use the same image names.",
    ]
    if catalog.omits_empty_images:
        advice.append(
            "If images without objects have no labels, list them with"
            f" {option_flag('images', 'DIR')}."
        )
    if catalog.saved_names is not None:  # of a data.yaml
        advice.append(f"If they are for another split, name it: {option_flag('split', 'test')}.")
    cause = f"there is no such image in {catalog.source}."
    rows = annotations.images.positions_in(dict.fromkeys(unknown, 1)) > 0
    if rows.any():
        raise annotations.fault(rows, cause, *advice)
    raise InputError(
        f"{annotations.source} (image {quote_for_message(unknown[0])}): {cause}", *advice
    )

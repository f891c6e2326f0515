"""What ``--images`` adds to a truth: sizes, and the images that have no labels."""

from dataclasses import dataclass, replace

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.formats.folders import IMAGE_ENDINGS, list_folder
from snellen.formats.images.jpeg_sizes import sizes_of_many
from snellen.formats.objects.annotations import Catalog
from snellen.formats.pairing.image_names import SampleNames, stem_of
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples


@dataclass(eq=False, repr=False)
class SizeCheck:
    """Compares the sizes that a truth states with its files', the first time that it is called."""

    source: str
    files: list[str]
    stated: Floats

    def __call__(self) -> None:
        if not self.files:
            return
        actual = sizes_of_many(self.files)
        differing = np.flatnonzero((actual != self.stated).any(axis=1))
        if len(differing):
            first = differing[0]
            raise InputError(
                f"{self.files[first]} is {actual[first, 0]:g} x {actual[first, 1]:g}, but"
                f" {self.source} says {self.stated[first, 0]:g} x {self.stated[first, 1]:g}.",
                f"The sizes differ for {len(differing):,} of {counted(len(self.files), 'image')}."
                " Coordinates that are fractions of an image depend on its size.",
                "If the true boxes are in the files' pixels, use"
                f" {option_flag('sizes_from', 'images')}.",
                "If the files were resized after labelling, use"
                f" {option_flag('sizes_from', 'truth')}.",
            )
        self.files = []


def with_images(catalog: Catalog, folder: str, sizes_from: str | None) -> Catalog:
    """Sizes that the truth lacks come from the files' headers."""
    images = list_folder(folder, IMAGE_ENDINGS)
    keys, files = list(images.paths), list(images.paths.values())
    names = catalog.image_names.ids
    policy = PairingPolicy(missing="empty", spare="skip", tries_affixes=False, drops_zeros=True)
    file_names = SampleNames(folder, keys, "folder")
    positions = pair_samples(file_names, catalog.image_names, policy).owners

    is_read = np.isnan(catalog.sizes[:, 0]) | (sizes_from == "images")
    absent = [names[row] for row in np.flatnonzero(is_read & (positions < 0)).tolist()]
    if absent:
        cause = f"{folder} has no image for {listed(absent, 4)}."
        raise InputError(cause, "--images (images= in Python) takes the folder of the images.")
    sizes = catalog.sizes.copy()
    sizes[is_read] = sizes_of_many([files[position] for position in positions[is_read]])
    catalog = replace(catalog, sizes=sizes)
    if sizes_from is None:
        stated = ~is_read & (positions >= 0)
        stated_files = [files[position] for position in positions[stated]]
        catalog.check_sizes = SizeCheck(catalog.source, stated_files, sizes[stated])
    if not catalog.omits_empty_images:
        return catalog
    labelled = set(positions.tolist())
    unlabelled = {key: files[at] for at, key in enumerate(keys) if at not in labelled}
    return _with_unlabelled(catalog, unlabelled, folder)


def _with_unlabelled(catalog: Catalog, unlabelled: dict[Id, str], folder: str) -> Catalog:
    """Add the images that have no labels, from their paths by id."""
    ids = [*catalog.image_ids, *unlabelled]
    is_flat = all(stem_of(key) == key for key in catalog.image_ids)
    if is_flat and len(set(map(stem_of, ids))) == len(ids):
        ids = list(map(stem_of, ids))
    inferred = catalog.inferred
    if unlabelled:
        count = counted(len(unlabelled), "image")
        inferred += (f"No labels for {count} in {folder}: scored as having no objects.",)
    return replace(
        catalog,
        image_ids=ids,
        sizes=np.concatenate([catalog.sizes, sizes_of_many(list(unlabelled.values()))]),
        omits_empty_images=False,
        inferred=inferred,
    )

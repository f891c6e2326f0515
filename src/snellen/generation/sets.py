"""What a user gives as one of the two sets: images, features or statistics."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from snellen.core.arrays import as_array, is_tensor
from snellen.core.errors import InputError, counted
from snellen.core.ids import Id
from snellen.formats.folders import ending_of, files_in
from snellen.formats.npy import read_npy
from snellen.formats.photos import PHOTO_ENDINGS
from snellen.formats.source import is_path
from snellen.generation.statistics_files import Statistics, read_statistics

IMAGE_FILES = PHOTO_ENDINGS - {".npy"}


class Set(NamedTuple):
    """Nothing is decoded yet."""

    side: str  # real or generated
    name: str
    items: Any  # a list or batch of images, a matrix of features, or a list of one Statistics
    keys: list[Id] | None = None

    @property
    def kind(self) -> str:
        """One of images, features and statistics."""
        if isinstance(self.items, list):
            return "statistics" if isinstance(self.items[0], Statistics) else "images"
        return "features" if self.items.ndim == 2 else "images"


def set_of(given: Any, side: str, ids: list[Id] | None) -> Set:
    """Two axes are features, three are one image, and four a batch."""
    name, keys = os.fspath(given) if is_path(given) else f"the {side} set", None
    if is_path(given) and os.path.isdir(name):
        paths = _images_in(name)
        if not paths:
            raise InputError(f"{name} has no images.", "Check the path.")
        given, keys = list(paths.values()), list(paths)
    elif is_path(given):
        readers: dict[str, Callable[[str], Any]] = {".npy": read_npy, ".npz": read_statistics}
        given = readers.get(ending_of(name), lambda path: [path])(name)
    if isinstance(given, Statistics):
        given = [given]
    elif isinstance(given, list | tuple) and all(
        is_path(x) or getattr(x, "ndim", 0) > 1 for x in given
    ):
        given = [os.fspath(item) if is_path(item) else item for item in given]
    else:
        given = given.detach() if is_tensor(given) else as_array(given, name)
        if given.ndim not in (2, 3, 4) or 0 in given.shape[1:]:
            cause = f"{name} has the shape {list(given.shape)}."
            raise InputError(cause, "Give features as images x features, or a batch of images.")
        given = given[None] if given.ndim == 3 else given
    if ids is not None and len(ids) != len(given):
        raise InputError(
            f"There are {len(ids):,} ids for {counted(len(given), 'image')} in {name}."
        )
    return Set(side, name, given, keys if ids is None else ids)


def _images_in(folder: str) -> dict[Id, str]:
    """A folder's own images or, if it has none, those of the folders within it."""
    if found := files_in(folder, IMAGE_FILES):
        return found
    for root, inner, _ in os.walk(folder):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
        place = os.path.relpath(root, folder).replace(os.sep, "/")
        found |= {f"{place}/{key}": path for key, path in files_in(root, IMAGE_FILES).items()}
    return found

"""What a user gives as one of the two sets: images, features or statistics."""

import os
from typing import Any, NamedTuple

from snellen.core.arrays import as_array, is_tensor
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id
from snellen.core.pixelwise import shares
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
    has_ids: bool = False  # a user's own; other keys may well recur in another shard
    notes: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        """One of images, features and statistics."""
        if isinstance(self.items, list):
            return "statistics" if isinstance(self.items[0], Statistics) else "images"
        return "features" if self.items.ndim == 2 else "images"

    def parts(self, most: int) -> list["Set"]:
        """Only images take long enough to be worth dividing."""
        if most == 1 or self.kind != "images":
            return [self]
        keys: list[Id] = self.keys or list(range(len(self.items)))
        return [
            self._replace(items=self.items[rows], keys=keys[rows])
            for rows in shares(len(keys), most)
        ]


def set_of(given: Any, side: str, ids: list[Id] | None) -> Set:
    """Two axes are features, three are one image, and four a batch."""
    name, keys = os.fspath(given) if is_path(given) else f"the {side} set", None
    notes: tuple[str, ...] = ()
    if is_path(given) and os.path.isdir(name):
        paths = _images_in(name)
        if not paths:
            raise InputError(f"{name} has no images.", "Check the path.")
        given, keys = list(paths.values()), list(paths)
        inner = [
            each.name for each in os.scandir(name) if each.is_dir() and each.name[0] not in "._"
        ]
        if inner and "/" not in str(keys[0]):
            notes = (
                f"{name} has images of its own, so its folder {listed(sorted(inner), 3)}"
                " was not read.",
            )
    elif is_path(given):
        ending = ending_of(name)
        given = (
            read_npy(name)
            if ending == ".npy"
            else read_statistics(name)
            if ending == ".npz"
            else [name]
        )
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
        given = (
            given[:, :, 0, 0] if given.shape[2:] == (1, 1) else given
        )  # pooled, but not flattened
        given = given[None] if given.ndim == 3 else given
    if ids is not None and len(ids) != len(given):
        raise InputError(
            f"There are {len(ids):,} ids for {counted(len(given), 'image')} in {name}."
        )
    return Set(side, name, given, keys if ids is None else ids, ids is not None, notes)


def _images_in(folder: str) -> dict[Id, str]:
    """A folder's own images or, if it has none, those of the folders within it."""
    if found := files_in(folder, IMAGE_FILES):
        return found
    for root, inner, _ in os.walk(folder):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
        place = os.path.relpath(root, folder).replace(os.sep, "/")
        found |= {f"{place}/{key}": path for key, path in files_in(root, IMAGE_FILES).items()}
    return found

"""What a user gives as one of the two sets: images, features or statistics."""

import os
from typing import Any, NamedTuple

from snellen.core.arrays import as_array, is_tensor
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id
from snellen.core.paths.named_files import is_pattern
from snellen.core.task_bases.pictures import shares
from snellen.formats.folders import IMAGE_ENDINGS, Folder, ending_of, stem_id, walk
from snellen.formats.images.batches import PHOTO_ENDINGS, refuse_ambiguous
from snellen.formats.npy import read_npy
from snellen.formats.pairing.patterns import list_pattern
from snellen.formats.source import FilePath, is_path
from snellen.generation.statistics_files import Statistics, read_statistics

IMAGE_FILES = PHOTO_ENDINGS - {".npy"}
UNREAD_IMAGES = (IMAGE_ENDINGS | {".exr", ".heif", ".jfif", ".jxl", ".pgm", ".ppm"}) - IMAGE_FILES


class Set(NamedTuple):
    """Nothing is decoded yet."""

    side: str  # real or generated
    name: str
    items: Any  # a list or batch of images, a matrix of features, or a list of one Statistics
    keys: list[Id] | None = None
    has_ids: bool = False  # a user's own; other keys may well recur in another shard
    inferred: tuple[str, ...] = ()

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


def set_of(given: object, side: str, ids: list[Id] | None, other_set: object = None) -> Set:
    """Two axes are features, three are one image, and four a batch."""
    name, keys = os.fspath(given) if is_path(given) else f"the {side} set", None
    inferred: tuple[str, ...] = ()
    if is_path(given) and (os.path.isdir(name) or is_pattern(name)):
        paths, inferred = _images_in(name, other_set)
        given, keys = list(paths.values()), list(paths)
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
        if given.shape[2:] == (1, 1):  # pooled, but not flattened
            given = given[:, :, 0, 0]
        if given.ndim == 3:
            refuse_ambiguous(given, name)
            given = given[None]
    if ids is not None and len(ids) != len(given):
        raise InputError(
            f"There are {len(ids):,} ids for {counted(len(given), 'image')} in {name}."
        )
    return Set(side, name, given, keys if ids is None else ids, ids is not None, inferred)


def require_separate(sets: list[Set]) -> None:
    """A pattern that is too wide would put some of the same files in both sets."""
    files = [
        {os.path.abspath(item) for item in each.items if isinstance(item, str)}
        for each in sets
        if isinstance(each.items, list)
    ]
    if len(files) == 2 and files[0] != files[1] and files[0] & files[1]:
        common = sorted(files[0] & files[1])
        raise InputError(
            f"{sets[0].name} and {sets[1].name} share {counted(len(common), 'image')}, such as"
            f" {common[0]}.",
            "Give each set a pattern that matches only its own images.",
        )


def _images_in(folder: str, other_set: object) -> tuple[dict[Id, str], tuple[str, ...]]:
    """The images of a folder or a pattern, and lines on what was read and what was skipped."""
    listing = list_pattern(folder, IMAGE_FILES) if is_pattern(folder) else _list_images(folder)
    for path in listing.others:
        if ending_of(path) in UNREAD_IMAGES:
            raise InputError(
                f"{path} is an image in an unsupported format, so it would be missing from the"
                " set.",
                f"Convert it to one of {', '.join(sorted(IMAGE_FILES))}, or move it elsewhere.",
            )
    paths, lines = listing.paths, [listing.skipped_line()]
    if is_path(other_set) and _lies_within(other_set, folder):
        prefix = os.path.join(os.path.abspath(other_set), "")
        paths = {
            key: path for key, path in paths.items() if not os.path.abspath(path).startswith(prefix)
        }
        lines.append(f"{os.fspath(other_set)} is the other set, and was left out of {folder}.")
    if not paths:
        raise InputError(f"{folder} has no images.", listing.skipped_line(), "Check the path.")
    nested = [str(key) for key in paths if "/" in str(key)]
    if 0 < len(nested) < len(paths) and not is_pattern(folder):
        subfolders = listed(dict.fromkeys(key.partition("/")[0] for key in nested), 3)
        lines.append(
            f"Read {counted(len(paths), 'image')} from {folder},"
            f" with the {len(nested):,} in its folders {subfolders}."
        )
    return paths, tuple(filter(None, lines))


def _list_images(folder: str) -> Folder:
    """Nothing is paired, so files may share a stem. The later ones keep their extension."""
    listing = Folder(folder, {}, [])
    for inner_path, path in walk(folder):
        ending = ending_of(inner_path)
        if ending not in IMAGE_FILES:
            listing.others.append(path)
            continue
        key = stem_id(inner_path[: -len(ending)])
        while key in listing.paths:
            key = f"{key}{ending}"
        listing.paths[key] = path
    return listing


def _lies_within(inner: FilePath, folder: str) -> bool:
    if not os.path.isdir(inner):
        return False
    path: str = os.path.abspath(inner)
    return path.startswith(os.path.join(os.path.abspath(folder), ""))

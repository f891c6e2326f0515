"""Find the photograph of a sample, and open it as a viewer shows it."""

import os
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from snellen.core.arrays import Array, as_array
from snellen.core.errors import InputError
from snellen.core.explain.drawing import Panel
from snellen.core.ids import Id
from snellen.core.result import Result
from snellen.formats.folders import IMAGE_ENDINGS, ending_of, image_stem, stem_id
from snellen.formats.images.decoding import NOT_DECODED
from snellen.formats.images.orientation import ORIENTATION_TAG, SIDEWAYS
from snellen.formats.source import FilePath, is_path

Size = tuple[float, float]  # width and height
Folders = tuple[str, ...]  # those in a sample's name


class Photograph(NamedTuple):
    """An RGB image, which may be smaller than the file's, and the file's size when upright."""

    image: Image.Image
    size: tuple[int, int]


class PhotographFolder:
    """The images in a folder, at any depth. ``is_of_one_sample`` if the run has no other."""

    def __init__(self, folder: FilePath, is_of_one_sample: bool = False) -> None:
        self._folder = os.fspath(folder)
        if not os.path.isdir(folder):
            cause = f"{self._folder} is not a folder."
            raise InputError(cause, "Give the folder of the photographs.")
        self._by_stem: dict[Id, list[str]] = {}
        self._by_number: dict[Id, list[str]] = {}  # of stems that are padded with zeros
        folders_with_images = set()
        for root, inner, names in os.walk(self._folder):
            inner[:] = sorted(name for name in inner if name[0] != ".")
            for name in sorted(names):
                if name[0] != "." and ending_of(name) in IMAGE_ENDINGS:
                    stem, path = image_stem(name), os.path.join(root, name)
                    folders_with_images.add(root)
                    self._by_stem.setdefault(stem, []).append(path)
                    if isinstance(stem, str) and stem.isdecimal():
                        self._by_number.setdefault(int(stem), []).append(path)
        self._is_one_video = is_of_one_sample and len(folders_with_images) == 1

    def find(self, name: Id) -> str | None:
        """The path of the image with a name such as ``b``, ``b.jpg`` or ``night/b``.

        Among images of one stem, it is the one below most of the name's folders, and then the
        least deep. If several folders fit equally there is none, as it could be another sample's.
        """
        folders, last = _folders_and_last(name)
        paths = self._paths_with_stem(stem_id(last)) or self._paths_with_stem(image_stem(last))
        return _best_path(paths, folders)

    def find_frame(self, name: str) -> str | None:
        """The path of ``video/7``. Every video has a frame 7, so it must be in that folder."""
        folders, last = _folders_and_last(name)
        paths = self._by_stem.get(int(last), []) + self._by_number.get(int(last), [])
        if not self._is_one_video:
            paths = [path for path in paths if folders[-1] in _parts_of(path)]
        return _best_path(paths, folders)

    def paths_of(self, result: Result, samples: Collection[int] | None = None) -> dict[int, str]:
        """By the position of each sample that has one, under any of its names."""
        found: dict[int, tuple[str, Folders]] = {}
        for name, sample in result.explainer.aliases():
            folders, _ = _folders_and_last(name)
            path = self.find(name) if folders or samples is None or sample in samples else None
            if path is not None:
                found[sample] = path, folders
        rivals: dict[str, set[Folders]] = {}
        for path, folders in found.values():
            rivals.setdefault(path, set()).add(folders)
        owners = {path: _owner_of(path, folders) for path, folders in rivals.items()}
        return {
            sample: path for sample, (path, folders) in found.items() if folders == owners[path]
        }

    def _paths_with_stem(self, stem: Id) -> list[str]:
        number = int(stem) if isinstance(stem, str) and stem.isdecimal() else stem
        return (
            self._by_stem.get(stem) or self._by_number.get(number) or self._by_stem.get(number, [])
        )


def _folders_and_last(name: Id) -> tuple[Folders, str]:
    *folders, last = str(name).replace("\\", "/").split("/")
    return tuple(folders), last


def _parts_of(path: str) -> list[str]:
    return os.path.abspath(path).split(os.sep)


def _shared_folders(path: str, folders: Folders) -> int:
    return len(set(folders) & set(_parts_of(path)))


def _best_path(paths: list[str], folders: Folders) -> str | None:
    if len(paths) < 2:
        return paths[0] if paths else None
    fits = [(_shared_folders(path, folders), -len(_parts_of(path))) for path in paths]
    best_fit = max(fits)
    best = [path for path, each in zip(paths, fits, strict=True) if each == best_fit]
    return best[0] if len({os.path.dirname(path) for path in best}) == 1 else None


def _owner_of(path: str, rivals: set[Folders]) -> Folders | None:
    """The samples ``day/b`` and ``night/b`` both find a lone ``b.jpg``, which is at most one's."""
    if len(rivals) == 1:
        return next(iter(rivals))
    shared = {folders: _shared_folders(path, folders) for folders in rivals}
    most = max(shared.values())
    best = [folders for folders, count in shared.items() if count == most]
    return best[0] if len(best) == 1 else None


def photograph_for(
    panel: Panel, sample_path: str | None, folder: PhotographFolder | None, side: int | None = None
) -> Photograph | None:
    """What lies under a panel: the photograph that it names, or else its sample's."""
    if panel.hides_photograph:
        return None
    path = folder.find_frame(panel.photograph) if folder and panel.photograph else sample_path
    if path is None:
        return None
    return open_photograph(path, side, panel.size if panel.knows_size else None)


def open_photograph(
    path: str, side: int | None = None, fits: Size | None = None
) -> Photograph | None:
    """None if it cannot be read. A large JPEG is decoded only as finely as ``side`` needs.

    It is turned by its EXIF tag, unless ``fits``, the size of what was labelled, is the stored one.
    """
    try:
        with Image.open(path) as image:
            if image.format in NOT_DECODED:
                return None
            size = image.size
            if side is not None:
                image.draft("RGB", (side, side))
            is_sideways = image.getexif().get(ORIENTATION_TAG) in SIDEWAYS
            if is_sideways and fits == size and size[0] != size[1]:
                return Photograph(_as_rgb(image), size)
            upright = ImageOps.exif_transpose(image)
            return Photograph(_as_rgb(upright), (size[1], size[0]) if is_sideways else size)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def given_photograph(given: object, fits: Size | None) -> Photograph:
    """From a file's path, a Pillow image, an array, or a tensor with its channels first."""
    if is_path(given):
        photograph = open_photograph(os.fspath(given), fits=fits)
        if photograph is None:
            cause = f"{os.fspath(given)} is neither a folder nor an image that can be read."
            raise InputError(cause, "Give the folder of the photographs, or one of them.")
        return photograph
    if isinstance(given, Image.Image):
        return Photograph(_as_rgb(given), given.size)
    pixels = as_array(given, "images")
    if pixels.ndim == 3 and hasattr(given, "permute"):
        pixels = pixels.transpose(1, 2, 0)
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4))
    if not is_image or not pixels.size or pixels.dtype.kind not in "buif":
        raise InputError(
            f"images has the shape {pixels.shape}, which is not that of one photograph.",
            "Give an array of height x width x channels, or a tensor with its channels first.",
        )
    pixels = np.atleast_3d(pixels)[:, :, :3]
    levels = pixels if pixels.dtype == np.uint8 else _stretched(pixels)
    image = Image.fromarray(np.broadcast_to(levels, (*levels.shape[:2], 3)).copy())
    return Photograph(image, image.size)


def _stretched(values: Array) -> Array:
    """Bytes from black at 0, or at the lowest value if that is negative, to white at the top."""
    values = np.nan_to_num(np.asarray(values, np.float64), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    return np.asarray(values * (255 / max(values.max(), 1e-30))).round().astype(np.uint8)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # deep grey, which a plain conversion would clip
        image = Image.fromarray(_stretched(np.asarray(image)))
    return image.convert("RGB")

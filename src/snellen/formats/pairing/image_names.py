"""Find which of a set's images a path means."""

import os
from collections.abc import Sequence

from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import IMAGE_ENDINGS, ending_of, stem_id


def image_path(name: str) -> Id:
    """An image's name as a folder would give it: ``night/b`` for ``.\\night\\b.jpg``."""
    name = name.replace("\\", "/").removeprefix("./")
    return stem_id(os.path.splitext(name)[0] if ending_of(name) in IMAGE_ENDINGS else name)


def stem_of(path: Id) -> Id:
    """The last part of such a path."""
    if isinstance(path, str) and "/" in path:
        return stem_id(path.rpartition("/")[2])
    return path


def shortest_ids(paths: Sequence[Id]) -> list[Id]:
    """The stems if they tell the images apart, or else the paths within their common folder."""
    stems = list(map(stem_of, paths))
    if len(set(stems)) == len(stems):
        return stems
    start = len(_common_folder(paths))
    return [stem_id(str(path)[start:]) for path in paths]


class ImageNames:
    """The paths of a set's images.

    A path is ``written`` if a file states it, as COCO's ``file_name`` does. It may then start
    with any folders. Otherwise it is where a file lies within the folder that the user gave.
    """

    def __init__(self, source: str, paths: Sequence[Id], written: bool) -> None:
        self.source = source
        self.paths = paths
        self._written = written
        self._common_folder = _common_folder(paths) if written else ""
        self._is_nested = _has_folders(paths)
        self._by_path: dict[Id, list[int]] = {}
        self._by_stem: dict[Id, list[int]] = {}
        for position, path in enumerate(paths):
            self._by_path.setdefault(path, []).append(position)
            self._by_stem.setdefault(stem_of(path), []).append(position)
        # Ultralytics writes a stem such as 000139 as the number 139.
        for stem in list(self._by_stem):
            if isinstance(stem, str) and stem.isascii() and stem.isdigit() and len(stem) < 40:
                self._by_stem.setdefault(int(stem), self._by_stem[stem])

    def candidates(self, paths: Sequence[Id], written: bool) -> list[list[int]]:
        """The images that each path may mean. An equal path comes before a stem."""
        both_are_nested = self._is_nested and _has_folders(paths)
        if both_are_nested and not written and not self._written:
            return [self._by_path.get(path, []) for path in paths]
        return [self._by_path.get(path) or self._by_ending(path, written) for path in paths]

    def pair(self, source: str, paths: Sequence[Id], written: bool) -> list[int]:
        """The position of each path's image, or -1. No two paths get the same image."""
        taken: dict[int, Id] = {}
        positions = []
        for path, found in zip(paths, self.candidates(paths, written), strict=True):
            if len(found) > 1:
                raise InputError(
                    f"{self.source} has several images with the stem"
                    f" {quote_for_message(stem_of(path))}:"
                    f" {listed((self.paths[position] for position in found), 4)}.",
                    f"Name the images in {source} with the same folders, or by their ids.",
                )
            if found and taken.setdefault(found[0], path) != path:
                raise InputError(
                    f"{source} has both {quote_for_message(taken[found[0]])} and"
                    f" {quote_for_message(path)} for the image"
                    f" {quote_for_message(self.paths[found[0]])} of {self.source}.",
                    "Give both sides the same subfolders, or give only the subfolder to score.",
                )
            positions.append(found[0] if found else -1)
        return positions

    def _by_ending(self, path: Id, written: bool) -> list[int]:
        """The images whose path ends with this one or, failing that, that this one ends with."""
        same_stem = self._by_stem.get(stem_of(path), [])
        text = f"/{path}"
        if text.count("/") == 1 or (written and self._written and len(same_stem) == 1):
            return same_stem
        if longer := [at for at in same_stem if f"/{self.paths[at]}".endswith(text)]:
            return longer
        inner = {at: f"/{str(self.paths[at])[len(self._common_folder) :]}" for at in same_stem}
        shorter = [at for at in same_stem if text.endswith(inner[at])]
        longest = max((len(inner[at]) for at in shorter), default=0)
        return [at for at in shorter if len(inner[at]) == longest]


def _has_folders(paths: Sequence[Id]) -> bool:
    return any(isinstance(path, str) and "/" in path for path in paths)


def _common_folder(paths: Sequence[Id]) -> str:
    """With its last slash."""
    texts = [str(path) for path in paths] or [""]
    first, last = min(texts), max(texts)
    folder = first[: first.rfind("/") + 1]
    while not last.startswith(folder):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
    return folder

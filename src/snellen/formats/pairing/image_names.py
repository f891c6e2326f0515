"""One side's names for its samples, and which of them a path means."""

import itertools
import os
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal

from snellen.core.ids import Id
from snellen.formats.folders import IMAGE_ENDINGS, ending_of, stem_id

# "ids" are compared as they are. "folder" names are where files lie within the folder that the
# user gave. "written" paths are stated in a file, as COCO's ``file_name`` is, and may start with
# any folders.
Origin = Literal["ids", "folder", "written"]


def image_path(name: str, endings: Collection[str] = IMAGE_ENDINGS) -> Id:
    """An image's name as a folder would give it: ``night/b`` for ``.\\night\\b.jpg``."""
    name = name.replace("\\", "/").removeprefix("./")
    return stem_id(os.path.splitext(name)[0] if ending_of(name) in endings else name)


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
    start = len(common_folder(paths))
    return [stem_id(str(path)[start:]) for path in paths]


class SampleNames:
    """One side's ids or paths, without extensions. Each index is built when it is first needed."""

    def __init__(self, source: str, ids: Sequence[Id], origin: Origin = "ids") -> None:
        self.source = source
        self.ids = ids
        self.origin = origin

    @cached_property
    def positions(self) -> dict[Id, int]:
        """Each id's position."""
        return dict(zip(self.ids, itertools.count()))

    @property
    def has_repeats(self) -> bool:
        """Whether two samples have one name."""
        return len(self.positions) < len(self.ids)

    @cached_property
    def texts(self) -> list[str]:
        """The ids as text."""
        return list(map(str, self.ids))

    @cached_property
    def has_folders(self) -> bool:
        """Whether any name has a folder."""
        return "/" in "".join(self.texts)

    def stem_texts(self) -> list[str]:
        """The names without their folders."""
        return [text.rpartition("/")[2] for text in self.texts] if self.has_folders else self.texts

    def candidates(self, others: "SampleNames", *, drops_zeros: bool = False) -> list[list[int]]:
        """The samples that each of the other side's paths may mean. An equal path comes first.

        If the other side ``drops_zeros``, its 139 may mean the stem 000139.
        """
        is_written = others.origin == "written"
        both_are_nested = self.has_folders and others.has_folders
        if both_are_nested and not is_written and self.origin != "written":
            return [self._by_path.get(path, []) for path in others.ids]
        by_stem = self._by_stem_or_number if drops_zeros else self._by_stem
        return [
            self._by_path.get(path) or self._by_ending(path, by_stem, is_written)
            for path in others.ids
        ]

    @cached_property
    def _by_path(self) -> dict[Id, list[int]]:
        return _grouped(self.ids)

    @cached_property
    def _by_stem(self) -> dict[Id, list[int]]:
        return _grouped(list(map(stem_of, self.ids))) if self.has_folders else self._by_path

    @cached_property
    def _by_stem_or_number(self) -> dict[Id, list[int]]:
        by_stem = dict(self._by_stem)
        for stem, positions in self._by_stem.items():
            if isinstance(stem, str) and stem.isascii() and stem.isdigit() and len(stem) < 40:
                by_stem.setdefault(int(stem), positions)
        return by_stem

    @cached_property
    def _root_length(self) -> int:
        return len(common_folder(self.ids)) if self.origin == "written" else 0

    def _by_ending(self, path: Id, by_stem: dict[Id, list[int]], is_written: bool) -> list[int]:
        """The samples whose path ends with this one or, failing that, that this one ends with."""
        same_stem = by_stem.get(stem_of(path), [])
        text = f"/{path}"
        if not same_stem or text.count("/") == 1:
            return same_stem
        if is_written and self.origin == "written" and len(same_stem) == 1:
            return same_stem
        longer = [at for at in same_stem if f"/{self.ids[at]}".endswith(text)]
        if longer:
            return longer
        inner = {at: f"/{self.texts[at][self._root_length :]}" for at in same_stem}
        shorter = [at for at in same_stem if text.endswith(inner[at])]
        longest = max((len(inner[at]) for at in shorter), default=0)
        return [at for at in shorter if len(inner[at]) == longest]


def _grouped(keys: Sequence[Id]) -> dict[Id, list[int]]:
    groups: dict[Id, list[int]] = {}
    for position, key in enumerate(keys):
        groups.setdefault(key, []).append(position)
    return groups


def common_folder(paths: Sequence[Id]) -> str:
    """With its last slash."""
    texts = [str(path) for path in paths] or [""]
    first, last = min(texts), max(texts)
    folder = first[: first.rfind("/") + 1]
    while not last.startswith(folder):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
    return folder

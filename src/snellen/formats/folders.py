"""The files of a folder, at any depth, by their path within it."""

import operator
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, as_id
from snellen.formats.source import FilePath, unreadable

IMAGE_ENDINGS = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
# What archivers and file managers leave behind, in lower case.
LITTER = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
MOST_DEPTH = 64


class Folder(NamedTuple):
    """What a folder holds, in order of path."""

    name: str
    paths: dict[Id, str]  # of the wanted files; the id of ``night/b.png`` is ``night/b``
    others: list[str]  # the paths of the files with other extensions

    def skipped_line(self) -> str:
        """A line that counts the other files; empty if there are none."""
        if not self.others:
            return ""
        names = listed((os.path.relpath(path, self.name) for path in self.others), 3)
        return (
            f"Skipped {counted(len(self.others), 'file')} of other types in {self.name}: {names}."
        )


def ending_of(path: FilePath) -> str:
    """The extension, in lower case."""
    name = os.fspath(path).lower()
    return ".nii.gz" if name.endswith(".nii.gz") else os.path.splitext(name)[1]


def stem_id(stem: str) -> Id:
    """A stem as an id. macOS may store names decomposed, which must not make them differ."""
    key = as_id(unicodedata.normalize("NFC", stem))
    assert key is not None
    return key


def text_ids(texts: list[str]) -> list[Id]:
    """``stem_id`` of each, quickly where none is a whole number or all are."""
    lines = "\n".join(["", *texts, ""])
    if unicodedata.is_normalized("NFC", lines) and not re.search(r"\n-?(0|[1-9]\d*)\n", lines):
        return list(texts)
    has_one_line_each = lines.count("\n") == len(texts) + 1
    if has_one_line_each and re.fullmatch(r"(?:\n(?:0|[1-9][0-9]{0,18}))*+\n", lines):
        return list(map(int, texts))
    return list(map(stem_id, texts))


def image_stem(name: str) -> Id:
    """The id of an image that is named with or without its folder and extension."""
    name = name.replace("\\", "/").rpartition("/")[2]
    return stem_id(os.path.splitext(name)[0] if ending_of(name) in IMAGE_ENDINGS else name)


def list_folder(folder: FilePath, endings: Collection[str]) -> Folder:
    """Sort a folder's files into those with these extensions and the others."""
    names, paths, others = [], [], []
    for inner_path, path in walk(folder):
        name, dot, extension = inner_path.rpartition(".")
        ending = dot + extension
        if ending not in endings or ending == ".gz":  # the rarer cases, such as .PNG and .nii.gz
            ending = ending_of(inner_path)
            name = inner_path[: -len(ending)]
        if ending in endings:
            names.append(name)
            paths.append(path)
        else:
            others.append(path)
    ids = text_ids(names)
    paths_by_id = dict(zip(ids, paths, strict=True))
    if len(paths_by_id) < len(paths):
        path, other = next(
            (path, paths_by_id[key])
            for key, path in zip(ids, paths, strict=True)
            if paths_by_id[key] != path
        )
        raise InputError(
            f"{path} and {other} have the same name, apart from the extension.",
            "Remove one of them.",
        )
    return Folder(os.fspath(folder), paths_by_id, others)


def walk(folder: FilePath) -> Iterator[tuple[str, str]]:
    """Each file's path within the folder, with ``/`` between its parts, and its full path.

    Links are followed, and hidden files and folders are passed over.
    """
    return _walk(os.fspath(folder), "", {}, 0)


def _walk(
    folder: str, prefix: str, visited: dict[str, str], depth: int
) -> Iterator[tuple[str, str]]:
    if depth > MOST_DEPTH:
        raise InputError(f"{folder} is nested deeper than the limit of {MOST_DEPTH} folders.")
    earlier = visited.setdefault(os.path.realpath(folder), folder)
    if earlier != folder:
        raise InputError(
            f"{folder} and {earlier} are the same folder, so its files would count twice.",
            "Remove the link between them.",
        )
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=operator.attrgetter("name"))
        for entry in entries:
            name = entry.name
            if name[0] == "." or name.lower() in LITTER:
                continue
            if entry.is_file():
                yield prefix + name, entry.path
            elif entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{name}/", visited, depth + 1)
            elif entry.is_symlink() and not os.path.exists(entry.path):
                raise InputError(
                    f"{entry.path} is a link to {os.readlink(entry.path)}, which does not exist.",
                    "Restore the link's target, or remove the link.",
                )
            else:
                raise InputError(f"{entry.path} is not a file or a folder.", "Move it elsewhere.")
    except OSError as error:
        raise unreadable(error.filename or folder, error) from None

"""The files of a folder, at any depth, by their path within it."""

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
    if (
        re.fullmatch(r"(?:\n(?:0|[1-9][0-9]{0,18}))*+\n", lines)
        and lines.count("\n") == len(texts) + 1
    ):
        return list(map(int, texts))
    return list(map(stem_id, texts))


def image_stem(name: str) -> Id:
    """The id of an image that is named with or without its folder and extension."""
    name = name.replace("\\", "/").rpartition("/")[2]
    return stem_id(os.path.splitext(name)[0] if ending_of(name) in IMAGE_ENDINGS else name)


def list_folder(folder: FilePath, endings: Collection[str]) -> Folder:
    """Sort a folder's files into those with these extensions and the others."""
    listing = Folder(os.fspath(folder), {}, [])
    for inner_path, path in walk(folder):
        ending = ending_of(inner_path)
        if ending not in endings:
            listing.others.append(path)
            continue
        other = listing.paths.setdefault(stem_id(inner_path[: -len(ending)]), path)
        if other is not path:
            raise InputError(f"{other} and {path} have the same stem.", "Remove one of them.")
    return listing


def files_in(folder: FilePath, endings: Collection[str]) -> dict[Id, str]:
    """The paths of the files with those extensions, by id."""
    return list_folder(folder, endings).paths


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
            f"{folder} and {earlier} are one folder, so its files would count twice.",
            "Remove the link between them.",
        )
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() in LITTER:
                continue
            if entry.is_file():
                yield prefix + entry.name, entry.path
            elif entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{entry.name}/", visited, depth + 1)
            elif entry.is_symlink() and not os.path.exists(entry.path):
                raise InputError(
                    f"{entry.path} is a link to {os.readlink(entry.path)}, which does not exist.",
                    "Restore what it leads to, or remove the link.",
                )
            else:
                raise InputError(f"{entry.path} is not a file or a folder.", "Move it elsewhere.")
    except OSError as error:
        raise unreadable(error.filename or folder, error) from None

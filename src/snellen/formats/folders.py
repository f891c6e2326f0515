"""The files of a folder, by stem."""

import os
import re
import unicodedata
from collections.abc import Collection

from snellen.core.errors import InputError
from snellen.core.ids import Id, as_id
from snellen.formats.source import FilePath, unreadable

IMAGE_ENDINGS = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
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


def files_in(folder: FilePath, endings: Collection[str]) -> dict[Id, str]:
    """The paths of the files with those endings, in order of name. Hidden files are skipped."""
    try:
        entries = sorted(
            (entry.name, entry.path) for entry in os.scandir(folder) if entry.is_file()
        )
    except OSError as error:
        raise unreadable(folder, error) from None
    paths: dict[Id, str] = {}
    for name, path in entries:
        if not name.startswith(".") and (ending := ending_of(name)) in endings:
            other = paths.setdefault(stem_id(name[: -len(ending)]), path)
            if other is not path:
                raise InputError(f"{other} and {path} have the same stem.", "Remove one of them.")
    return paths

"""A folder of images for each class, in the order of torchvision's ``ImageFolder``."""

import os
from typing import NamedTuple

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.paths.named_files import is_pattern
from snellen.formats.folders import IMAGE_ENDINGS, LITTER, stem_id
from snellen.formats.pairing.patterns import list_files
from snellen.formats.source import FilePath
from snellen.formats.tables.column_choice import is_row_name
from snellen.formats.tables.values import TableSide

ENDINGS = IMAGE_ENDINGS | {".ppm", ".pgm"}
ADVICE = "Put each image in a folder named after its class."


class ClassFolders(NamedTuple):
    """An image's id is its path, such as ``cat/img7``, and its label is the first folder."""

    truth: TableSide
    names: list[str]  # sorted, so that a position is the class's index

    @classmethod
    def read(cls, folder: FilePath) -> "ClassFolders":
        """From a folder, or from a pattern such as ``val/*/images/*.JPEG``."""
        listing = list_files(os.fspath(folder), ENDINGS)
        if not listing.paths:
            raise InputError(f"{listing.name} has no images.", ADVICE)
        names = _class_names(_parent_of_classes(listing.name))
        for key, path in listing.paths.items():
            if "/" not in str(key):
                raise InputError(f"{path} is in no class folder.", ADVICE)

        def place(key: Id) -> tuple[str, ...]:
            return str(key).partition("/")[0], *os.path.split(listing.paths[key])

        ids = sorted(listing.paths, key=place)
        labels = np.array([str(key).partition("/")[0] for key in ids], object)
        inferred = (listing.skipped_line(),) if listing.others else ()
        # A stem alone names an image, wherever the predictions say that it lies.
        return cls(TableSide(listing.name, labels, ids, inferred=inferred, origin="written"), names)


def with_image_ids(predictions: TableSide) -> TableSide:
    """Without a column of ids, one such as ``path``, or an index of text, names the images."""
    if predictions.ids is not None:
        return predictions
    titles = [title for title in predictions.unread if is_row_name(title)]
    names = predictions.unread[titles[0]].tolist() if titles else predictions.row_labels
    if not names or not (titles or isinstance(names[0], str)):
        return predictions
    return predictions._replace(ids=[stem_id(str(name)) for name in names])


def _parent_of_classes(side: str) -> str:
    if not is_pattern(side):
        return side
    before, _, after = side.replace(os.sep, "/").partition("*")
    if (before and not before.endswith("/")) or not after.startswith("/") or "*" not in after:
        raise InputError(
            f"{side} does not say which folders are the classes.",
            "Let the first * stand for a class folder, as in 'val/*/*.jpg'.",
        )
    return before or os.curdir


def _class_names(parent: str) -> list[str]:
    """A folder without images is a class too, as it takes an index."""
    with os.scandir(parent) as entries:
        folders = sorted(entry.name for entry in entries if entry.is_dir())
    return [
        str(stem_id(name))
        for name in folders
        if not name.startswith(".") and name.lower() not in LITTER
    ]

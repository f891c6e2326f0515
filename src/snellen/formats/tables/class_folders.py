"""A folder of images for each class, in the order of torchvision's ``ImageFolder``."""

import os
from collections import Counter
from typing import NamedTuple

import numpy as np

from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import IMAGE_ENDINGS, LITTER, ending_of, list_folder, stem_id
from snellen.formats.source import FilePath
from snellen.formats.tables.column_choice import is_row_name
from snellen.formats.tables.values import Side

ENDINGS = IMAGE_ENDINGS | {".ppm", ".pgm"}


class ClassFolders(NamedTuple):
    """An image's id is its path, such as ``cat/img7``, and its label is the first folder."""

    truth: Side
    names: list[str]  # sorted, so that a position is the class's index

    @classmethod
    def read(cls, folder: FilePath) -> "ClassFolders":
        listing = list_folder(folder, ENDINGS)
        loose = [path for key, path in listing.paths.items() if "/" not in str(key)]
        if loose or not listing.paths:
            cause = (
                f"{loose[0]} is in no class folder." if loose else f"{listing.name} has no images."
            )
            raise InputError(cause, "Put each image in a folder named after its class.")
        with os.scandir(folder) as entries:
            folders = sorted(entry.name for entry in entries if entry.is_dir())
        names = [
            str(stem_id(name))
            for name in folders
            if not name.startswith(".") and name.lower() not in LITTER
        ]

        def place(key: Id) -> tuple[str, ...]:
            return str(key).partition("/")[0], *os.path.split(listing.paths[key])

        ids = sorted(listing.paths, key=place)
        labels = np.array([str(key).partition("/")[0] for key in ids], object)
        inferred = (listing.skipped_line(),) if listing.others else ()
        return cls(Side(listing.name, labels, ids, inferred=inferred), names)

    def with_image_ids(self, predictions: Side) -> Side:
        """Predictions may name an image by its stem, its file name, or a longer path."""
        given = predictions.ids
        titles = [title for title in predictions.unread if is_row_name(title)]
        if given is None and titles:
            given = predictions.unread[titles[0]].tolist()
        if given is None:
            labels = predictions.row_labels
            if not labels or not isinstance(labels[0], str):
                return predictions
            given = labels
        paths = list(map(str, self.truth.ids or ()))
        known = set(paths)
        uses = Counter(path.rpartition("/")[2] for path in paths)
        by_stem = {path.rpartition("/")[2]: path for path in paths}

        def image_of(key: Id) -> Id:
            name = str(stem_id(str(key))).replace("\\", "/")
            if ending_of(name) in ENDINGS:
                name = os.path.splitext(name)[0]
            parts = name.split("/")
            for start in range(len(parts) - 1):
                if "/".join(parts[start:]) in known:
                    return "/".join(parts[start:])
            if uses[parts[-1]] > 1:
                raise InputError(
                    f"{predictions.name}: {quote_for_message(key)} fits several images of"
                    f" {self.truth.name}.",
                    "Give each id with its class folder, as in"
                    f" {quote_for_message(by_stem[parts[-1]])}.",
                )
            return by_stem.get(parts[-1], key)

        return predictions._replace(ids=list(map(image_of, given)))

"""What every writer is given."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.formats.pairing.image_names import image_path
from snellen.geometry.masks.encoded import Masks

TO_COCO = "Use --to coco."


@dataclass(eq=False, repr=False, kw_only=True)
class ObjectSet:
    """Images, classes, and a row for each object, in pixels."""

    source: str
    image_ids: list[Id]
    file_names: list[str]
    sizes: Floats  # width and height; NaN where unknown
    scales: Floats  # the same, but with the size at which fractions of an unknown one are held
    classes: dict[Id, str]
    has_coco_ids: bool  # the ids are those of a COCO truth, so results can refer to them

    image: Codes
    label: Codes
    boxes: Floats  # left, top, width and height
    areas: Floats
    has_own_areas: bool  # they are not just those of the shapes
    scores: Floats | None = None
    flags: dict[str, Flags] = field(default_factory=dict)  # iscrowd, difficult and ignore, if set
    corners: Floats | None = None
    masks: Masks | None = None
    polygons: list[list[Floats]] | None = None  # of each mask; none where it was given in pixels

    def keep_images(self, is_kept: Flags) -> None:
        """Drop the other images, and their rows."""
        rows = np.flatnonzero(is_kept[self.image])
        self.image_ids = list(itertools.compress(self.image_ids, is_kept))
        self.file_names = list(itertools.compress(self.file_names, is_kept))
        self.sizes, self.scales = self.sizes[is_kept], self.scales[is_kept]
        self.image = (np.cumsum(is_kept) - 1).astype(np.int32)[self.image[rows]]
        for name in ("label", "boxes", "areas", "scores", "corners"):
            if getattr(self, name) is not None:
                setattr(self, name, getattr(self, name)[rows])
        self.flags = {name: flags[rows] for name, flags in self.flags.items()}
        if self.masks is not None and self.polygons is not None:
            self.masks = self.masks.take(rows)
            self.polygons = [self.polygons[row] for row in rows.tolist()]

    def require_sizes(self, images: Flags, reason: str) -> None:
        """Refuse if any of the marked images has objects, and so needs its size."""
        lacking = images & np.isin(np.arange(len(images)), self.image)
        if lacking.any():
            name = quote_for_message(self.file_names[int(np.argmax(lacking))])
            raise InputError(
                f"{reason}, but the size of {counted(int(lacking.sum()), 'image')} of"
                f" {self.source} is unknown, such as {name}.",
                f"Add {option_flag('images', 'DIR')}.",
            )

    def require_pixels(self, format_name: str) -> None:
        """Refuse fractions of an unknown size."""
        in_fractions = np.isnan(self.sizes[:, 0]) & ~np.isnan(self.scales[:, 0])
        self.require_sizes(in_fractions, f"{format_name} is in pixels")

    def require_distinct_names(self) -> None:
        """For a format that has no ids."""
        names = list(self.classes.values())
        used_names = [names[label] for label in np.unique(self.label).tolist()]
        paths = [str(image_path(name)) for name in self.file_names]
        for noun, texts in (("classes", used_names), ("images", paths)):
            if len(set(texts)) < len(texts):
                repeated = quote_for_message(Counter(texts).most_common(1)[0][0])
                cause = f"{self.source} has several {noun} called {repeated}."
                raise InputError(cause, f"Only COCO's ids can tell them apart. {TO_COCO}")

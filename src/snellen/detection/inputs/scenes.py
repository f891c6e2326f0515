"""Images with their objects and predictions, paired and ready to match."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, spread
from snellen.core.errors import InputError, listed
from snellen.core.ids import Id, in_id_order, moves, positions_of
from snellen.core.kernels.grouping_kernel import group
from snellen.detection.inputs.assumptions import Guesses
from snellen.detection.instances import Instances
from snellen.formats.objects.listing import Catalog


@dataclass(eq=False, repr=False)
class Truth:
    """A truth that any number of predictions can be paired with."""

    catalog: Catalog
    objects: Instances
    in_pixels: Flags  # for each image; fractions of an unknown size have no area
    notes: tuple[str, ...] = ()
    inferred: tuple[str, ...] = ()
    assumed_box_format: str = ""  # where no option stated one
    shares_box_format: bool = False  # the option for the predictions' format describes it too

    @cached_property
    def positions(self) -> dict[Id, int]:
        """Each image's position."""
        return positions_of(self.catalog.image_ids)

    @cached_property
    def _by_image(self) -> tuple[Rows, Rows]:
        return group(self.objects.image, len(self.catalog.image_ids))

    def of_images(self, ids: list[Id]) -> Self:
        """The truth of some images, in the order given and as often as given."""
        if unknown := [key for key in ids if key not in self.positions]:
            raise InputError(f"{self.catalog.source} has no image {listed(unknown)}.")
        positions = np.array([self.positions[key] for key in ids], np.int64)
        rows, offsets = self._by_image
        image, chosen = spread(offsets[positions], offsets[positions + 1])
        objects = replace(self.objects.take(rows[chosen]), image=image.astype(np.int32))
        catalog = self.catalog.of_images(positions)
        return replace(self, catalog=catalog, objects=objects, in_pixels=self.in_pixels[positions])

    def with_classes(self, classes: dict[Id, str]) -> Self:
        """The same truth, with more classes listed."""
        if classes.keys() <= self.catalog.classes.keys():
            return self
        ordered = in_id_order(classes | self.catalog.classes)
        moved = moves(self.catalog.classes, ordered)
        objects = replace(self.objects, label=moved[self.objects.label])
        return replace(self, catalog=replace(self.catalog, classes=ordered), objects=objects)


@dataclass(eq=False, repr=False)
class Scenes:
    """A batch of images. The instances' ``image`` and ``label`` are positions in its lists."""

    ids: list[Id]
    sizes: Floats  # width and height; NaN where unknown
    in_pixels: Flags
    classes: dict[Id, str]
    objects: Instances
    predictions: Instances
    xywh_assumed: bool  # nobody said what the predicted boxes' numbers are
    details: list[Any]  # as in Catalog
    class_groups: dict[Id, str]
    names: Array  # as in Catalog
    guesses: Guesses
    lacks_file: Flags  # for each image: a folder of predictions has no file for it
    inferred: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    has_ids: bool = True

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        text = 0 if self.predictions.masks is None else self.predictions.masks.text.nbytes
        return text + 64 * (len(self.objects) + len(self.predictions))

    def of_classes(self, wanted: set[Id]) -> Self:
        """Only the objects and predictions of some classes."""
        kept = np.array([key in wanted for key in self.classes], bool)
        objects, predictions = (
            side.take(np.flatnonzero(kept[side.label])) for side in (self.objects, self.predictions)
        )
        return replace(self, objects=objects, predictions=predictions)

"""Images with their objects and predictions, paired and ready to match."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from snellen.core.arrays import Array, Flags, Floats
from snellen.core.errors import InputError, listed
from snellen.core.ids import Id, in_id_order, moves, positions_of
from snellen.detection.inputs.assumptions import Guesses
from snellen.formats.objects.annotations import Catalog
from snellen.matching.instances import Objects, ObjectsByImage, Predictions


@dataclass(eq=False, repr=False)
class Truth:
    """A truth that any number of predictions can be paired with."""

    catalog: Catalog
    objects: Objects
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
    def _by_image(self) -> ObjectsByImage:
        return ObjectsByImage(self.objects, len(self.catalog.image_ids))

    def of_images(self, ids: list[Id]) -> Self:
        """The truth of some images, in the order given and as often as given."""
        if unknown := [key for key in ids if key not in self.positions]:
            raise InputError(f"{self.catalog.source} has no image {listed(unknown)}.")
        positions = np.array([self.positions[key] for key in ids], np.int64)
        objects = self._by_image.of_images(positions)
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
    objects: Objects
    predictions: Predictions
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
        return self.predictions.shapes.nbytes + 32 * len(self.predictions) + 64 * len(self.objects)

    def of_classes(self, wanted: set[Id]) -> Self:
        """Only the objects and predictions of some classes."""
        kept = np.array([key in wanted for key in self.classes], bool)
        objects = self.objects.where(kept[self.objects.label])
        predictions = self.predictions.where(kept[self.predictions.label])
        return replace(self, objects=objects, predictions=predictions)

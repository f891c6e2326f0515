"""The dictionary of arrays that another library's object for one image is turned into."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from snellen.core.arrays import as_array
from snellen.core.ids import Id


class BoxesWithFormat(np.ndarray):
    """Boxes that state their format as torchvision's do, so that no option can change it."""

    format = "xyxy"

    @classmethod
    def of(cls, boxes: object, box_format: str, what: str) -> Self:
        """From an array, a tensor or a list."""
        tagged = as_array(boxes, what).view(cls)
        tagged.format = box_format
        return tagged


class ConvertedImage(dict[str, object]):
    """It has the keys of torchvision's dictionaries, and knows what else the object said."""

    path: str | None = None  # of the image's file
    label_names: list[str] | None = None  # one for each object, if its "labels" are ids
    class_names: Mapping[Id, str] | None = None  # all of the source's classes, by id
    inferred: str = ""

    def with_names_as_labels(self) -> Mapping[str, object]:
        """Itself, if it has no names."""
        return self if self.label_names is None else self | {"labels": self.label_names}

"""The classes that people checked in each image, as in Open Images."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from snellen.core.arrays import Codes, Rows, offsets_of, spread
from snellen.core.ids import Id, moves
from snellen.core.signature import Digests, id_digests, sample_digests
from snellen.matching.instances import Predictions
from snellen.matching.open_images_kernel import listed_rows


@dataclass(eq=False, repr=False)
class VerifiedClasses:
    """Image ``i`` was checked for the classes at ``codes[offsets[i]:offsets[i + 1]]``."""

    classes: list[Id]
    codes: Codes  # positions in ``classes``, rising in each image
    offsets: Rows

    @classmethod
    def of_pairs(cls, classes: list[Id], images: Codes, codes: Codes, image_count: int) -> Self:
        """From pairs of an image and a class, in any order, which may repeat."""
        class_count = max(len(classes), 1)
        cells = np.sort(images.astype(np.int64) * class_count + codes)
        cells = cells[np.diff(cells, prepend=-1) > 0]
        starts = np.arange(image_count + 1, dtype=np.int64) * class_count
        offsets = np.searchsorted(cells, starts).astype(np.int64)
        return cls(classes, (cells % class_count).astype(np.int32), offsets)

    def of_images(self, positions: Rows) -> Self:
        """Some of the images."""
        starts, stops = self.offsets[positions], self.offsets[positions + 1]
        _, places = spread(starts, stops)
        return type(self)(self.classes, self.codes[places], offsets_of(stops - starts))

    def rows_among(self, predictions: Predictions, classes: Iterable[Id]) -> Rows:
        """The predictions of a verified class. Their labels are positions in ``classes``."""
        code_of_label = moves(classes, self.classes)
        return listed_rows(
            predictions.image, predictions.label, code_of_label, self.codes, self.offsets
        )

    def digests(self) -> Digests:
        """One for each image, for the truth's fingerprint."""
        image_count = len(self.offsets) - 1
        images = np.arange(image_count, dtype=np.int32).repeat(np.diff(self.offsets))
        return sample_digests([id_digests(self.classes)[self.codes]], images, image_count)

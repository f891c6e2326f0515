"""``_evalImgs_cpp``: an opaque item for each category, size range and image.

Callers only join these tables, and choose among their images. So one item fills an image's column.
"""

from collections.abc import Sequence

import numpy as np

from snellen.coco_engine.evaluation.joined_images import BatchInSteps, ImageMatches
from snellen.coco_engine.evaluation.matched_images import MatchedImages
from snellen.coco_engine.settings import (
    CocoId,
    EvaluationSettings,
    have_same_matching,
    scored_categories,
)
from snellen.core.arrays import Array


class ImageTable(list[ImageMatches]):
    """A list that NumPy can convert without inspecting each item."""

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        return np.fromiter(self, object, len(self))


def table_of(batch: MatchedImages | BatchInSteps) -> ImageTable:
    """The table of one ``evaluate()``."""
    row = [ImageMatches(batch, position) for position in range(len(batch.settings.imgIds))]
    table = ImageTable(row)
    table *= _row_count(batch.settings)
    return table


def images_in(table: Sequence[ImageMatches], settings: EvaluationSettings) -> list[ImageMatches]:
    """The images of a table that a caller has joined. One that is repeated counts once.

    A distributed sampler pads its shards with repeats. D-FINE and its forks then drop the repeated
    ids from ``imgIds``, but leave their columns in the table.
    """
    items = list(table)
    row_count = _row_count(settings)
    row = items[: len(items) // max(row_count, 1)]
    if items != row * row_count or not all(isinstance(item, ImageMatches) for item in row):
        raise ValueError(
            "_evalImgs_cpp must be a flat list by category, size range and image."
            " Join the batches along the axis of images, and keep every category and size range."
        )
    first_by_id: dict[CocoId, ImageMatches] = {}
    for image in row:
        first_by_id.setdefault(image.image_id, image)
    if first_by_id.keys() != set(settings.imgIds):
        raise ValueError("_evalImgs_cpp and _paramsEval.imgIds do not have the same images.")
    batches = {id(image.batch): image.batch for image in row}.values()
    if not all(have_same_matching(batch.settings, settings) for batch in batches):
        raise ValueError(
            "A batch in _evalImgs_cpp was evaluated with other catIds, areaRng, iouThrs or useCats"
            " than those of _paramsEval."
        )
    return list(first_by_id.values())


def _row_count(settings: EvaluationSettings) -> int:
    return len(scored_categories(settings)) * len(settings.areaRng)

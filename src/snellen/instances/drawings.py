"""One image's true and predicted objects, in the colours of what became of them."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.explain.drawing import Drawing, Panel, Position, View
from snellen.core.explain.layers import BORDER, borders_of, layer_panel, role_layer
from snellen.instances.errors import CAUSES, MATCHED

ROLES = ("class", "near", "edge", "missed", "false", "right")  # by the numbers of the causes
LEGEND = {"right": "matched"} | dict(zip(ROLES, CAUSES, strict=False))
SEARCH_VIEW = View()  # fine enough to find the slice with the most errors


class ObjectMap(NamedTuple):
    """One side's pixels, its objects' ids in rising order, and the cause of each."""

    pixels: Array
    ids: Array
    causes: Rows

    def causes_in(self, pixels: Array) -> Rows:
        """The cause of each pixel's object, or -1 where there is none."""
        ids, causes = np.append(0, self.ids), np.append(-1, self.causes)
        positions = ids.searchsorted(pixels).clip(max=len(ids) - 1)
        return np.where(ids[positions] == pixels, causes[positions], -1)


def drawing_of(truth: ObjectMap, predicted: ObjectMap, view: View) -> Drawing:
    """Of a volume, the slice across its shortest axis with the most unmatched voxels."""
    position = None
    if truth.pixels.ndim == 3:
        axis = int(np.argmin(truth.pixels.shape))
        count, most_unmatched = truth.pixels.shape[axis], 0
        if view.position is None:
            unmatched = _unmatched_by_slice(truth, axis) + _unmatched_by_slice(predicted, axis)
            most_unmatched = int(unmatched.argmax())
        position = Position("slice", view.position_among(count, most_unmatched), count)
        truth = truth._replace(pixels=truth.pixels.take(position.index, axis))
        predicted = predicted._replace(pixels=predicted.pixels.take(position.index, axis))
    panels = [_panel("truth", truth, view), _panel("prediction", predicted, view)]
    return Drawing(panels, LEGEND, position=position)


def _unmatched_by_slice(side: ObjectMap, axis: int) -> Rows:
    counts = []
    for plane in np.moveaxis(side.pixels, axis, 0):
        causes = side.causes_in(SEARCH_VIEW.thinned(plane))
        counts.append(np.count_nonzero((causes >= 0) & (causes != MATCHED)))
    return np.array(counts)


def _panel(kind: str, side: ObjectMap, view: View) -> Panel:
    """A white line runs wherever two objects touch."""
    pixels = view.thinned(side.pixels)
    causes = side.causes_in(pixels)
    layer = role_layer(pixels.shape, *((role, causes == cause) for cause, role in enumerate(ROLES)))
    is_object = causes >= 0
    layer[is_object & borders_of(pixels) & ~borders_of(is_object)] = BORDER
    return layer_panel(kind, side.pixels.shape, layer)

"""One case's true and predicted masks, and where they differ."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.explain.drawing import Drawing, Position, View
from snellen.core.explain.layers import class_key, class_panel, layer_panel, role_layer
from snellen.overlap.layers import Layer

LEGEND = {"right": "right", "missed": "missed", "false": "added"}


class DrawnMaps(NamedTuple):
    """Two maps of codes, and each code's position among the result's labels, or -1 to hide it."""

    truth: Array
    predicted: Array
    positions: Rows

    def classes(self, codes: Array) -> Rows:
        return self.positions.take(codes, mode="clip")


def drawing_of(layers: Sequence[Layer], titles: Mapping[int, str], view: View) -> Drawing:
    """Of a volume, the slice across its shortest axis that has the most wrong voxels."""
    maps = [_drawn_maps(layer, titles, view.only_class) for layer in layers]
    position = None
    if maps[0].truth.ndim == 3:
        maps, position = _sliced(maps, view)
    shape = maps[0].truth.shape
    pairs = [
        (each.classes(view.thinned(each.truth)), each.classes(view.thinned(each.predicted)))
        for each in maps
    ]
    trues, predictions = np.array(pairs).swapaxes(0, 1)  # each is layers x height x width
    is_wrong = trues != predictions
    is_swapped = (is_wrong & (trues >= 0) & (predictions >= 0)).any(axis=0)
    errors = role_layer(
        is_swapped.shape,
        ("right", (trues >= 0).any(axis=0)),
        ("false", (is_wrong & (predictions >= 0)).any(axis=0)),
        ("missed", (is_wrong & (trues >= 0)).any(axis=0)),
        ("class", is_swapped),
    )
    true, predicted = _flattened(trues), _flattened(predictions)
    names = list(titles.values())
    panels = [
        class_panel("truth", shape, true, names),
        class_panel("prediction", shape, predicted, names),
        layer_panel("errors", shape, errors),
    ]
    if len(titles) == 1:
        return Drawing(panels, LEGEND, position=position)
    key = class_key(names, true, predicted)
    return Drawing(panels, LEGEND | {"class": "another label"}, class_key=key, position=position)


def _drawn_maps(layer: Layer, titles: Mapping[int, str], only_class: str | None) -> DrawnMaps:
    labels = list(titles)
    positions = np.full(layer.measured.max(initial=0) + 2, -1)
    for code, label in zip(layer.measured.tolist(), layer.labels.tolist(), strict=True):
        if label in titles and only_class in (None, titles[label]):
            positions[code] = labels.index(label)
    truth, predicted = as_array(layer.truth, ""), as_array(layer.predicted, "")
    return DrawnMaps(np.atleast_2d(truth), np.atleast_2d(predicted), positions)


def _sliced(maps: list[DrawnMaps], view: View) -> tuple[list[DrawnMaps], Position]:
    shape = maps[0].truth.shape
    axis = 2 - int(np.argmin(shape[::-1]))  # the last of the shortest
    most_wrong = _most_wrong_slice(maps, axis) if view.position is None else 0
    index = view.position_among(shape[axis], most_wrong)
    planes = [
        DrawnMaps(each.truth.take(index, axis), each.predicted.take(index, axis), each.positions)
        for each in maps
    ]
    return planes, Position("slice", index, shape[axis])


def _most_wrong_slice(maps: list[DrawnMaps], axis: int) -> int:
    """If no voxel is wrong, the slice with the most foreground."""
    count = maps[0].truth.shape[axis]
    wrong_counts = np.zeros(count, np.int64)
    for each in maps:
        differing = np.nonzero(each.truth != each.predicted)
        is_wrong = each.classes(each.truth[differing]) != each.classes(each.predicted[differing])
        wrong_counts += np.bincount(differing[axis][is_wrong], minlength=count)
    if wrong_counts.any():
        return int(wrong_counts.argmax())
    return int(np.bincount(np.nonzero(maps[0].truth)[axis], minlength=count).argmax())


def _flattened(layers: Array) -> Array:
    """One map of classes. Where masks overlap, as nested regions do, the smaller is on top."""
    flat = np.full(layers.shape[1:], -1)
    for layer in sorted(layers, key=lambda layer: -np.count_nonzero(layer >= 0)):
        flat = np.where(layer >= 0, layer, flat)
    return flat

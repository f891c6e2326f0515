"""One image's true and predicted classes, and where they differ."""

from collections.abc import Mapping, Sequence

import numpy as np

from snellen.core.arrays import Array
from snellen.core.explain.drawing import Drawing, View
from snellen.core.explain.layers import (
    class_key,
    class_panel,
    error_layer,
    layer_panel,
    role_layer,
)
from snellen.core.ids import Id
from snellen.core.summary import class_titles
from snellen.semantic.confusion import positions_among


def drawing_of(
    true_labels: Array,
    predicted_labels: Array,
    shape: Sequence[int],
    names: Mapping[Id, str],
    view: View,
) -> Drawing:
    """The maps are already thinned from ``shape``. With one class, the errors are that class's."""
    titles = class_titles(names)
    true = _class_positions(true_labels, names)
    predicted = _class_positions(predicted_labels, names)
    is_scored = true >= 0
    if view.only_class is None:
        errors = role_layer(true.shape, ("false", true != predicted), ("ignored", ~is_scored))
        legend = {"false": "wrong class", "ignored": "not scored"}
    else:
        position = titles.index(view.only_class)
        errors = error_layer(true == position, is_scored & (predicted == position))
        legend = {"right": "right", "missed": "missed", "false": "added"}
    panels = [
        class_panel("truth", shape, true, titles),
        class_panel("prediction", shape, predicted, titles),
        layer_panel("errors", shape, errors),
    ]
    return Drawing(panels, legend, class_key=class_key(titles, true, predicted))


def _class_positions(labels: Array, names: Mapping[Id, str]) -> Array:
    """Each pixel's position among the classes, or -1."""
    positions = positions_among(labels.ravel(), np.array(list(names), np.int64))
    return np.where(positions < len(names), positions, -1).reshape(labels.shape)

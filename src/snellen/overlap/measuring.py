"""The counts and distances of each label of one case."""

from collections.abc import Collection

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.parallel.threads import Workers
from snellen.core.summary import ratios
from snellen.core.tally import Table
from snellen.formats.label_maps.grids import Spacing
from snellen.geometry.labels.counting import LabelPairs, banded, count_pairs
from snellen.overlap import distances
from snellen.overlap.layers import Layer
from snellen.overlap.protocols import BOUNDARY_RATIO, OverlapProtocol


def measure_layer(
    layer: Layer,
    spacing: Spacing,
    protocol: OverlapProtocol,
    metrics: Collection[str],
    workers: Workers,
) -> Table:
    """Rows of the table ``labels``. Maps stay on their device unless an outline is needed."""
    true, predicted, shared = _margins(layer.pairs, layer.measured)
    boundary = np.full(len(true), np.nan)
    table = np.where((true + predicted > 0)[:, None], distances.MISSING, np.nan)
    on_both = (true > 0) & (predicted > 0)
    wants_bands = "BoundaryIoU" in metrics and len(spacing) == 2
    wants_distances = not set(metrics).isdisjoint(distances.COLUMNS) and on_both.any()
    if wants_bands or wants_distances:
        found = {0, *layer.pairs.truth.tolist(), *layer.pairs.predicted.tolist()}
        present = np.array(sorted(found), np.int64)
        maps = [_narrowed(side, int(present[-1])) for side in (layer.truth, layer.predicted)]
    if wants_bands:
        bands = (banded(side, present, present, BOUNDARY_RATIO) for side in maps)
        true_band, predicted_band, both = _margins(count_pairs(*bands), layer.measured)
        boundary = ratios(both, true_band + predicted_band - both)
    if wants_distances:
        surfaces = distances.Surfaces(maps, spacing, protocol, "HD_set" in metrics)
        table[on_both] = surfaces.measure(layer.measured[on_both].tolist(), workers)
    return {
        "label": layer.labels,
        "true": true,
        "predicted": predicted,
        "shared": shared,
        "BoundaryIoU": boundary,
        "distances": table,
    }


def _narrowed(labels: object, highest: int) -> Array:
    array = as_array(labels, "the labels")
    if array.dtype == bool:  # Pillow stores True as 255
        return np.asarray(array.view(np.uint8) != 0).view(np.uint8)
    return array.astype(np.uint8 if highest < 256 else np.uint16, copy=False)


def _margins(pairs: LabelPairs, labels: Rows) -> tuple[Rows, Rows, Rows]:
    """Each label's true, predicted and shared pixels. Other labels, and -1, are passed over."""
    size = int(max(pairs.truth.max(), pairs.predicted.max(), labels.max(initial=0))) + 2
    true, predicted, shared = pairs.margins(size)
    return true[labels], predicted[labels], shared[labels]

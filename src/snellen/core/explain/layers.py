"""The pixels of a drawing: maps of labels, errors and shades, as layers and panels."""

from collections.abc import Mapping, Sequence

import numpy as np

from snellen.core.arrays import Array, Flags, Floats
from snellen.core.explain.drawing import COLOURS, Colour, Outline, Panel, View, colour_of

OPACITY = 170
BORDER = (255, 255, 255, 255)
LEAST_BORDERED = 256  # pixels; in a smaller map, borders would hide the classes
ANCHOR_VIEW = View(side=240)  # fine enough to find the middle of a region


def role_layer(shape: Sequence[int], *regions: tuple[str, Flags]) -> Array:
    """RGBA in which each region has its role's colour. A later region covers an earlier one."""
    layer = np.zeros((*shape, 4), np.uint8)
    for role, region in regions:
        layer[region] = (*COLOURS[role], OPACITY)
    return layer


def error_layer(true: Flags, predicted: Flags) -> Array:
    """RGBA of the pixels of one mask that are right, missed and false."""
    return role_layer(
        true.shape, ("false", predicted), ("missed", true), ("right", true & predicted)
    )


def class_layer(classes: Array) -> Array:
    """RGBA with a colour for each class's position. Pixels of -1 stay clear."""
    palette = np.zeros((int(classes.max(initial=0)) + 2, 4), np.uint8)
    for position in np.flatnonzero(np.bincount(classes.ravel() + 1)[1:]).tolist():
        palette[position] = (*colour_of(position), OPACITY)
    return np.asarray(palette[classes])


def class_key(titles: Sequence[str], *maps: Array) -> Mapping[str, Colour]:
    """The colours that ``class_layer`` gives the classes in some maps, the largest class first."""
    return {titles[at]: colour_of(at) for at in _largest_first(len(titles), *maps)}


def _largest_first(class_count: int, *maps: Array) -> list[int]:
    pixels = sum(np.bincount(each.ravel() + 1, minlength=class_count + 1)[1:] for each in maps)
    return list(np.argsort(np.negative(pixels), kind="stable")[: np.count_nonzero(pixels)].tolist())


def borders_of(regions: Array) -> Flags:
    """The pixels whose region is not that of the pixel above or on the left."""
    is_border = np.zeros(regions.shape, bool)
    is_border[1:] = regions[1:] != regions[:-1]
    is_border[:, 1:] |= regions[:, 1:] != regions[:, :-1]
    return is_border


def anchors_in(regions: Array, wanted: Sequence[int]) -> Floats:
    """For each wanted region of a map, the x and y of a point well inside it."""
    from scipy import ndimage

    step = ANCHOR_VIEW.step_for(regions.shape)
    small = regions[::step, ::step]
    depths = ndimage.distance_transform_cdt(np.pad(~borders_of(small), 1))[1:-1, 1:-1]
    deepest_first = np.argsort(-depths, axis=None, kind="stable")
    found, first = np.unique(small.ravel()[deepest_first], return_index=True)
    deepest = dict(zip(found.tolist(), deepest_first[first].tolist(), strict=True))
    anchors = np.empty((len(wanted), 2))
    for at, region in enumerate(wanted):
        if region in deepest:
            row, column = step * np.array(divmod(deepest[region], small.shape[1]))
        else:  # it is so small that it lies between the pixels that were kept
            row, column = divmod(int((regions == region).argmax()), regions.shape[1])
        anchors[at] = column + 0.5, row + 0.5
    return anchors


def class_panel(kind: str, shape: Sequence[int], classes: Array, titles: Sequence[str]) -> Panel:
    """A thinned map of classes' positions, with each class's name on it, the largest first."""
    layer = class_layer(classes)
    is_labelled = classes >= 0
    if max(classes.shape) >= LEAST_BORDERED:
        layer[is_labelled & borders_of(classes) & ~borders_of(is_labelled)] = BORDER
    present = _largest_first(len(titles), classes)
    anchors = anchors_in(classes, present) * np.divide(shape[:2], classes.shape)[::-1]
    tags = [
        Outline("right", titles[at], anchor[None], "tag", kind, titles[at], colour=colour_of(at))
        for at, anchor in zip(present, anchors, strict=True)
    ]
    return layer_panel(kind, shape, layer, tags if len(titles) > 1 else ())


def layer_panel(
    kind: str, shape: Sequence[int], layer: Array, outlines: Sequence[Outline] = (), title: str = ""
) -> Panel:
    """``shape`` is the full image's. The title is the kind, unless one is given."""
    return Panel(title or kind, (shape[1], shape[0]), layer, outlines, kind)


def shade_layer(values: Array) -> Array:
    """RGB from values of 0 to 1, as height x width or with one or three channels."""
    pixels: Array = (np.atleast_3d(values).clip(0, 1) * 255).round().astype(np.uint8)
    return pixels if pixels.shape[2] == 3 else pixels[:, :, [0, 0, 0]]

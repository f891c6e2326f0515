"""Bring a sample's truth and prediction to one value for each pixel."""

from snellen.core.arrays import ArrayOrTensor
from snellen.core.errors import InputError
from snellen.formats.images.maps import Picture, has_floats
from snellen.formats.label_maps.scores import best_channels


def single_maps(
    truth: Picture, predicted: Picture, channels_first: bool, classes: int, is_cut: bool
) -> tuple[Picture, Picture, int]:
    """Drop a lone channel, and take the best class of scores. ``classes`` is 0 if unknown.

    The number that is returned is that of the scores' channels.
    """
    truth = _without_lone_channel(truth)
    size, shape = tuple(truth.values.shape), tuple(predicted.values.shape)
    size = size[:2] if truth.is_colour else size
    axes = [axis for axis, rest in ((0, shape[1:]), (2, shape[:2])) if rest == size]
    if len(shape) == 3 and axes and 0 not in shape and not predicted.is_colour:
        if len(axes) > 1 and shape[0] > 1 and not channels_first:
            raise InputError(f"Which axis of {predicted.name} has the classes?", "Pass its argmax.")
        if is_cut and shape[axes[0]] > 1:
            cause = f"{predicted.name} has scores for {shape[axes[0]]} classes."
            raise InputError(cause, "Leave out the threshold: each pixel takes its best class.")
        labels = _best_class(predicted, axes[0], classes)
        return truth, predicted._replace(values=labels), shape[axes[0]]
    return truth, predicted, 1


def _without_lone_channel(picture: Picture) -> Picture:
    shape = tuple(picture.values.shape)
    if len(shape) != 3 or 1 not in (shape[0], shape[2]) or picture.is_colour:
        return picture
    return picture._replace(values=picture.values.squeeze(0 if shape[0] == 1 else 2))


def _best_class(predicted: Picture, axis: int, classes: int) -> ArrayOrTensor:
    scores, name = predicted.values, predicted.name
    channels = scores.shape[axis]
    if channels == 1:
        return scores.squeeze(axis)
    if not has_floats(scores) and scores.max() > 1:
        cause = f"{name} has channels of integers, like an RGB picture."
        raise InputError(cause, "Give labels, or scores as floats.")
    if channels < classes:
        raise InputError(f"{name} has scores for {channels} classes, but there are {classes}.")
    return best_channels(scores, axis, name)

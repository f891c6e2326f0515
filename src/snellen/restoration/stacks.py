"""Pairs of images of one shape, checked and brought to what the metrics see."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, joined
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.task_bases.pictures import Samples
from snellen.formats.images.batches import (
    RANGES,
    as_stack,
    photo_with_alpha,
    range_of,
    require_one_axis_order,
    stack_of,
)
from snellen.formats.images.maps import turned_alike
from snellen.formats.images.pixel_values import white_of
from snellen.restoration.luma_kernel import mix
from snellen.restoration.modcrop import truth_at_size
from snellen.restoration.protocols import RestorationProtocol

LUMA = np.array([65.481, 128.553, 24.966]) * (1 / 255)  # MATLAB multiplies, and ties depend on it
GRAY = np.array([0.298936021293775, 0.587043074451121, 0.114020904255103])
BAND = 1 << 20  # bytes


class Stack(NamedTuple):
    """Both sides as images x channels x height x width, of one type."""

    names: list[tuple[str, str]]  # of each image's truth and prediction
    truth: Array
    predicted: Array
    data_range: float
    is_whole: bool  # it came as integers
    how_fitted: str = ""  # how an original was brought to its result's size, if it was

    def require_side(self, least: int, metric: str, advice: str = "") -> None:
        """Refuse images too small for a metric."""
        height, width = self.truth.shape[2:]
        if min(height, width) < least:
            cause = f"{self.names[0][0]} is too small for {metric}: {width} x {height} is scored."
            raise InputError(
                cause, f"The width and the height must be at least {least}. {advice}".strip()
            )

    def cropped(self, crop: int) -> "Stack":
        """Without ``crop`` pixels on each side."""
        if not crop:
            return self
        self.require_side(2 * crop + 1, f"a crop of {crop}")
        inside = ..., slice(crop, -crop), slice(crop, -crop)
        return self._replace(truth=self.truth[inside], predicted=self.predicted[inside])

    def in_channels(self, channels: str) -> "Stack":
        """Grey images stay as they are."""
        if channels == "all" or self.truth.shape[1] == 1:
            return self
        self.require_rgb(f"the channels {channels}")
        if channels == "y-rounded" and self.truth.dtype != np.uint8:
            cause = f"{self.names[0][0]} is not 8-bit, and y-rounded needs 8-bit images."
            raise InputError(cause, f"Give {option_flag('channels', 'y')}.")
        weights, offset = (GRAY, 0.0) if channels == "gray" else (LUMA, 16 * self.data_range / 255)
        rounds = self.is_whole and channels != "y"

        def one_channel(side: Array) -> Array:
            mixed = np.empty((len(side), 1, *side.shape[2:]))
            colours = side.reshape(len(side), 3, -1)
            mix(colours, weights, offset, rounds, mixed.reshape(len(side), -1))
            return mixed

        return self._replace(truth=one_channel(self.truth), predicted=one_channel(self.predicted))

    def extremes(self) -> Array:
        """By image, side, and least or greatest."""
        ends = np.array([_ends_of(self.truth), _ends_of(self.predicted)], np.float64)
        return ends.transpose(2, 0, 1)

    def require_rgb(self, purpose: str) -> None:
        """Grey counts as RGB."""
        count = self.truth.shape[1]
        if count not in (1, 3):
            raise InputError(
                f"{self.names[0][0]} has {count} channels, but {purpose} needs 1 or 3."
            )


def _ends_of(images: Array) -> tuple[Array, Array]:
    """Each image's least and greatest value. A band of rows is still in cache for the second."""
    rows = max(BAND // images[:, :, 0].nbytes, 1)
    lows, highs = [], []
    for top in range(0, images.shape[2], rows):
        band = images[:, :, top : top + rows]
        lows.append(band.min(axis=(1, 2, 3)))
        highs.append(band.max(axis=(1, 2, 3)))
    if len(lows) == 1:
        return lows[0], highs[0]
    return np.min(lows, axis=0), np.max(highs, axis=0)


class GivenImages(NamedTuple):
    """The truths or the predictions of a stack, as they came."""

    values: Array
    has_alpha: bool | None = None  # as the file says; None for arrays


def stacks_of(
    samples: Samples, rows: slice, protocol: RestorationProtocol, orientation: str | None
) -> Iterator[Stack]:
    """Some of the samples, with neighbours of one shape together."""
    places = range(len(samples.ids))[rows]
    if not isinstance(samples.truth, list) and not isinstance(samples.predictions, list):
        names = [(f"truth[{at}]", f"predictions[{at}]") for at in places]
        true = GivenImages(stack_of(samples.truth[rows], "truth"))
        predicted = GivenImages(stack_of(samples.predictions[rows], "predictions"))
        yield _checked_stack(names, true, predicted, protocol)
        return

    def read(at: int) -> Stack:
        items = samples.truth[at], samples.predictions[at]
        truth = photo_with_alpha(items[0], f"truth[{at}]")
        prediction = photo_with_alpha(items[1], f"predictions[{at}]")
        require_one_axis_order(*items, (truth.name, prediction.name))
        truth, prediction = turned_alike(truth, prediction, orientation)
        return _checked_stack(
            [(truth.name, prediction.name)],
            GivenImages(as_stack(truth), truth.has_alpha),
            GivenImages(as_stack(prediction), prediction.has_alpha),
            protocol,
        )

    for _, run in itertools.groupby(
        map(read, places), lambda one: (one.truth.shape, one.truth.dtype, one.is_whole)
    ):
        alike = list(run)
        yield alike[0]._replace(
            names=[one.names[0] for one in alike],
            truth=joined([one.truth for one in alike]),
            predicted=joined([one.predicted for one in alike]),
            how_fitted=max(one.how_fitted for one in alike),
        )


def _scored_bands(side: GivenImages, white: float, fourth_band: str | None, name: str) -> Array:
    """Without alpha, which must be opaque unless the user has said what to do with it."""
    values = side.values
    has_four = values.shape[1] == 4
    if fourth_band == "drop" and (has_four or side.has_alpha):
        return values[:, :-1]
    may_be_alpha = has_four if side.has_alpha is None else side.has_alpha
    if fourth_band == "score" or not may_be_alpha:
        return values
    last = values[:, -1]
    if (last == white).all() or (side.has_alpha and (last == white_of(values)).all()):
        return values[:, :-1]
    band = "an alpha channel that" if side.has_alpha else "a fourth band that, as alpha,"
    raise InputError(
        f"{name} has {band} is not opaque.",
        f"If it is data, such as infrared, give {option_flag('fourth_band', 'score')}.",
        f"To leave it out, give {option_flag('fourth_band', 'drop')}.",
    )


def _checked_stack(
    names: list[tuple[str, str]],
    truth: GivenImages,
    prediction: GivenImages,
    protocol: RestorationProtocol,
) -> Stack:
    true, predicted = truth.values, prediction.values
    name, predicted_name = names[0]
    depths = [
        "floats" if side.dtype.kind == "f" else f"{8 * side.itemsize}-bit integers"
        for side in (true, predicted)
    ]
    if depths[0] != depths[1]:
        cause = f"{predicted_name} holds {depths[1]}, but {name} holds {depths[0]}."
        raise InputError(cause, "Convert both to the same bit depth.")
    data_range = range_of(true, protocol.data_range, name)
    true = _scored_bands(truth, data_range, protocol.fourth_band, name)
    predicted = _scored_bands(prediction, data_range, protocol.fourth_band, predicted_name)
    is_whole = true.dtype.kind != "f"
    how_fitted = ""
    if true.shape[2:] != predicted.shape[2:]:
        true, how_fitted = truth_at_size(true, predicted, names[0], protocol)
    if true.shape[1] != predicted.shape[1]:
        cause = (
            f"The number of channels is {predicted.shape[1]} in {predicted_name}, but"
            f" {true.shape[1]} in {name}."
        )
        raise InputError(cause, "Save both as grey, or both as RGB.")
    if true.dtype != predicted.dtype or (true.dtype not in RANGES and true.dtype != np.float32):
        common = np.float32 if max(true.itemsize, predicted.itemsize) <= 2 else np.float64
        true, predicted = true.astype(common, copy=False), predicted.astype(common, copy=False)
    return Stack(names, true, predicted, data_range, is_whole, how_fitted)

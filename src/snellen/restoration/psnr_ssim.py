"""PSNR, SSIM and MS-SSIM of a stack of images."""

import math
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError
from snellen.core.parallel.cpu_dispatch import fastest
from snellen.core.parallel.threads import Workers
from snellen.restoration.positions import SPREADER, level_scale, position_weights
from snellen.restoration.stacks import Stack

KERNEL = "snellen.restoration.pixels_vector_kernel"
_BELL = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
WINDOWS = {  # the radius, and the weights from the middle outwards
    "gaussian": (5, (_BELL / _BELL.sum())[5:].astype(np.float32)),
    "box": (3, np.array([1 / 7] * 4 + [0] * 2, np.float32)),
}
SCALE_POWERS = np.array([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])
LEAST_FOR_SCALES = 161
JOB = 500_000  # values that a thread filters at a time
TILE_ROWS = 48


class Planes(NamedTuple):
    """Both sides as the kernels take them: RGB stays interleaved if it came so."""

    truth: Array
    predicted: Array
    step: int
    images: int
    data_range: float

    @classmethod
    def of(cls, stack: Stack) -> "Planes":
        images, channels, height, width = stack.truth.shape
        is_interleaved = channels == 3 and abs(stack.truth.strides[1]) == stack.truth.itemsize
        step = 3 if is_interleaved else 1

        def as_planes(side: Array) -> Array:
            if is_interleaved:
                side = side.transpose(0, 2, 3, 1)
            return np.ascontiguousarray(side).reshape(-1, height, width * step)

        return cls(
            as_planes(stack.truth), as_planes(stack.predicted), step, images, stack.data_range
        )

    def halved(self, workers: Workers) -> "Planes":
        """The means of 2 x 2 blocks."""

        def halve(side: Array) -> Array:
            count, height, width = side.shape
            half_width = math.ceil(width / self.step / 2) * self.step
            half = np.empty((count, math.ceil(height / 2), half_width), np.float32)
            fastest(KERNEL).halve(side, self.step, half)
            return half

        if self.truth.size > JOB:
            truth, predicted = workers.map(halve, [self.truth, self.predicted])
        else:
            truth, predicted = halve(self.truth), halve(self.predicted)
        return self._replace(truth=truth, predicted=predicted)


class PixelSums(NamedTuple):
    """What one pass over the pixels finds for each image."""

    mean_squared_errors: Floats
    true_means: Floats
    position_digests: Array
    extremes: Floats | None  # of floats only: by side, the least and the greatest value


def pixel_sums(planes: Planes, stack: Stack) -> PixelSums:
    """Both sides must be finite."""
    sums = np.empty((planes.images, 2))
    digests = np.empty(planes.images, np.uint64)
    extremes = np.empty((planes.images, 2, 2))
    scale = level_scale(planes.data_range)
    fastest(KERNEL).squared_errors(
        planes.truth.reshape(len(planes.truth), -1),
        planes.predicted.reshape(len(planes.predicted), -1),
        position_weights(planes.step),
        scale,
        scale % 2**32,
        sums,
        digests,
        extremes.reshape(-1, 4),
    )
    squares, means = sums.T / (planes.truth.size // planes.images)
    is_float = planes.truth.dtype.kind == "f"
    if is_float:
        is_sound = squares < 1e30 * planes.data_range**2
        if not is_sound.all():
            at = int(np.argmin(is_sound))
            true_name, predicted_name = stack.names[at]
            name = predicted_name if np.isfinite(means[at]) else true_name
            cause = f"{name} has NaN, or values that are infinite or extremely large."
            raise InputError(cause, "Has the model diverged?")
    return PixelSums(squares, means, digests * SPREADER, extremes if is_float else None)


def psnr(squares: Floats, data_range: float) -> Floats:
    """Infinite where the images are equal."""
    with np.errstate(divide="ignore"):
        return 10 * np.log10(data_range**2 / squares)


def similarity(planes: Planes, window: str, workers: Workers, each: Array | None = None) -> Floats:
    """The mean SSIM and cs, as images x channels x 2. ``each`` takes every window's SSIM."""
    radius, weights = WINDOWS[window]
    count, height, width = planes.truth.shape
    is_float = planes.truth.dtype.kind == "f"
    gain = 2.0 ** -round(math.log2(planes.data_range)) if is_float else 1.0
    c1 = (0.01 * planes.data_range * gain) ** 2
    c2 = (0.03 * planes.data_range * gain) ** 2
    if window == "box":
        c2 *= 48 / 49  # as if the variances were times 49/48
    rows = TILE_ROWS * math.ceil(JOB / (TILE_ROWS * width))  # of a job
    group = max(JOB // (height * width), 1)  # planes of a job
    tops = range(0, height - 2 * radius, rows)
    sums = np.zeros((len(tops), count, planes.step, 2))

    def add(job: tuple[slice, int]) -> None:
        part, top = job
        fastest(KERNEL).deficits(
            planes.truth[part],
            planes.predicted[part],
            top,
            top + rows,
            planes.step,
            radius,
            weights,
            gain,
            c1,
            c2,
            sums[top // rows, part],
            None if each is None else each[part],
        )

    jobs = [(slice(at, at + group), top) for at in range(0, count, group) for top in tops]
    workers.map(add, jobs)
    windows = (height - 2 * radius) * (width // planes.step - 2 * radius)
    means: Floats = 1 - sums.sum(axis=0).reshape(planes.images, -1, 2) / windows
    return means


def similarity_map(planes: Planes, window: str, workers: Workers) -> Array:
    """The SSIM of every whole window, as images x height x width x channels."""
    count, height, width = planes.truth.shape
    border = 2 * WINDOWS[window][0]
    each = np.empty((count, height - border, width - border * planes.step), np.float32)
    similarity(planes, window, workers, each)
    if planes.step == 3:
        return each.reshape(*each.shape[:2], -1, 3)
    return each.reshape(planes.images, -1, *each.shape[1:]).transpose(0, 2, 3, 1)


def multiscale(planes: Planes, finest: Floats | None, workers: Workers) -> Floats:
    """MS-SSIM. ``finest`` is the Gaussian ``similarity`` at full size, if that is known."""
    scales = [similarity(planes, "gaussian", workers) if finest is None else finest]
    for _ in SCALE_POWERS[1:]:
        planes = planes.halved(workers)
        scales.append(similarity(planes, "gaussian", workers))
    factors = np.stack([*(scale[:, :, 1] for scale in scales[:-1]), scales[-1][:, :, 0]], axis=2)
    products: Floats = (np.maximum(factors, 0) ** SCALE_POWERS).prod(axis=2).mean(axis=1)
    return products


def downsampled(stack: Stack) -> Stack:
    """As the authors' later ``ssim.m`` does: means of blocks, to about 256 pixels a side."""
    height, width = stack.truth.shape[2:]
    factor = (min(height, width) + 128) // 256
    if factor <= 1:
        return stack
    rows, columns = math.ceil(height / factor), math.ceil(width / factor)
    margins = ((factor - 1) // 2, factor)

    def block_means(side: Array) -> Array:
        padded = np.pad(side, [(0, 0), (0, 0), margins, margins], "symmetric")
        whole_blocks = padded[:, :, : rows * factor, : columns * factor]
        blocks = whole_blocks.reshape(*side.shape[:2], rows, factor, columns, factor)
        return np.asarray(blocks.mean(axis=(3, 5), dtype=np.float64))

    return stack._replace(truth=block_means(stack.truth), predicted=block_means(stack.predicted))

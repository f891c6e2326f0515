"""PSNR, SSIM and MS-SSIM of a stack of images."""

import math
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError
from snellen.core.parallel.cpu_dispatch import fastest
from snellen.core.parallel.threads import Workers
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
        sides = stack.truth, stack.predicted
        step = 3 if channels == 3 and abs(stack.truth.strides[1]) == stack.truth.itemsize else 1
        true, own = (
            np.ascontiguousarray(side.transpose(0, 2, 3, 1) if step == 3 else side).reshape(
                -1, height, width * step
            )
            for side in sides
        )
        return cls(true, own, step, images, stack.data_range)

    def halved(self, workers: Workers) -> "Planes":
        def halve(side: Array) -> Array:
            shape = (
                len(side),
                -(-side.shape[1] // 2),
                -(-side.shape[2] // self.step // 2) * self.step,
            )
            fastest(KERNEL).halve(side, self.step, half := np.empty(shape, np.float32))
            return half

        sides = self.truth, self.predicted
        true, own = workers.map(halve, sides) if self.truth.size > JOB else map(halve, sides)
        return self._replace(truth=true, predicted=own)


def errors(planes: Planes, stack: Stack) -> tuple[Floats, Floats]:
    """Each image's mean squared error, and the mean of its truth. Both must be finite."""
    sides = [side.reshape(planes.images, -1) for side in planes[:2]]
    fastest(KERNEL).squared_errors(*sides, sums := np.empty((planes.images, 2)))
    squares, means = sums.T / sides[0].shape[1]
    if sides[0].dtype.kind == "f" and not (is_sound := squares < 1e30 * planes.data_range**2).all():
        at = int(np.argmin(is_sound))
        name = stack.names[at][bool(np.isfinite(means[at]))]
        raise InputError(
            f"{name} has NaN, or values that are all but infinite.", "Has the model diverged?"
        )
    return squares, means


def psnr(squares: Floats, data_range: float) -> Floats:
    """Infinite where the images are equal."""
    with np.errstate(divide="ignore"):
        return 10 * np.log10(data_range**2 / squares)


def similarity(planes: Planes, window: str, workers: Workers, each: Any = None) -> Floats:
    """The mean SSIM and cs, as images x channels x 2. ``each`` takes every window's SSIM."""
    radius, weights = WINDOWS[window]
    count, height, width = planes.truth.shape
    is_float = planes.truth.dtype.kind == "f"
    gain = 2.0 ** -round(math.log2(planes.data_range)) if is_float else 1.0
    c1, c2 = ((share * planes.data_range * gain) ** 2 for share in (0.01, 0.03))
    c2 *= 48 / 49 if window == "box" else 1  # as if the variances were times 49/48
    rows, group = TILE_ROWS * -(-JOB // (TILE_ROWS * width)), max(JOB // (height * width), 1)
    tops = range(0, height - 2 * radius, rows)
    sums = np.zeros((len(tops), count, planes.step, 2))

    def add(job: tuple[slice, int]) -> None:
        part, top = job
        fastest(KERNEL).deficits(
            *(planes.truth[part], planes.predicted[part], top, top + rows, planes.step),
            *(radius, weights, gain, c1, c2, sums[top // rows, part]),
            None if each is None else each[part],
        )

    workers.map(
        add, [(slice(at, at + group), top) for at in range(0, count, group) for top in tops]
    )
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


def shrunk(stack: Stack) -> Stack:
    """As the authors' later ``ssim.m`` does: means of blocks, to about 256 pixels a side."""
    height, width = stack.truth.shape[2:]
    if (factor := (min(height, width) + 128) // 256) <= 1:
        return stack
    rows, columns, before = -(-height // factor), -(-width // factor), (factor - 1) // 2
    true, own = (
        np.pad(side, [(0, 0), (0, 0), *[(before, factor)] * 2], "symmetric")[
            :, :, : rows * factor, : columns * factor
        ]
        .reshape(*side.shape[:2], rows, factor, columns, factor)
        .mean(axis=(3, 5), dtype=np.float64)
        for side in (stack.truth, stack.predicted)
    )
    return stack._replace(truth=true, predicted=own)

"""Generated pictures, and two imaginary denoisers' output."""

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES, scenery, write_pictures


def write_demo(folder: str) -> Demo:
    """The baseline leaves more noise, and blurs."""
    rng = np.random.default_rng(0)
    pictures = [scenery(rng, 96, 128) for _ in range(24)]
    levels = rng.uniform(2, 12, len(pictures))
    blurred = [
        (picture + np.roll(picture, 1, 0) + np.roll(picture, 1, 1)) / 3 for picture in pictures
    ]

    def with_noise(images: list[Floats], gain: float) -> list[Floats]:
        return [
            image + rng.normal(0, level * gain, image.shape)
            for image, level in zip(images, levels, strict=True)
        ]

    sides = pictures, with_noise(pictures, 0.9), with_noise(blurred, 1)
    paths = [write_pictures(folder, name, side) for name, side in zip(SIDES, sides, strict=True)]
    return Demo("24 pictures of discs, with noise added to stand for two models' output", *paths)

"""Generated pictures, and two imaginary denoisers' output."""

import numpy as np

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
    noisy = [
        [
            each + rng.normal(0, level * gain, each.shape)
            for each, level in zip(side, levels, strict=True)
        ]
        for side, gain in ((pictures, 0.9), (blurred, 1))
    ]
    paths = map(write_pictures, [folder] * 3, SIDES, [pictures, *noisy])
    return Demo("24 pictures of discs, with noise added to stand for two models' output", *paths)

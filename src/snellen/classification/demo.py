"""Generated labels, and two imaginary classifiers' probabilities."""

import numpy as np

from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES, write_table

CLASSES = ["cat", "dog", "fox", "owl", "crow", "horse", "deer", "frog"]


def write_demo(folder: str) -> Demo:
    """Neighbouring classes look alike."""
    rng = np.random.default_rng(0)
    count = len(CLASSES)
    truth = rng.choice(count, 2000, p=np.arange(count, 0, -1) / 36)
    likeness = np.exp(-1.5 * abs(truth[:, None] - np.arange(count)))
    shared = rng.normal(size=(2000, count))
    paths = [write_table(folder, SIDES[0], {"label": np.array(CLASSES)[truth]})]
    for name, skill in zip(SIDES[1:], (3.0, 2.7), strict=True):
        odds = np.exp(2 * (skill * likeness + shared + rng.normal(0, 0.4, shared.shape)))
        paths.append(
            write_table(folder, name, dict(zip(CLASSES, odds.T / odds.sum(axis=1), strict=True)))
        )
    return Demo("2,000 random labels, and random probabilities to stand for two models", *paths)

"""Seeded label maps."""

import numpy as np


def blocks(rng, shape, values, count=12):
    """Overlapping boxes of the given values."""
    labels = np.full(shape, values[0])
    for _ in range(count):
        corners = np.sort(rng.integers(0, np.array(shape) + 1, (2, len(shape))), axis=0)
        labels[tuple(map(slice, *corners))] = rng.choice(values)
    return labels


def disturbed(rng, labels, values):
    """Shifted a little, with a few boxes painted over."""
    shifted = np.roll(labels, rng.integers(-1, 2, labels.ndim), range(labels.ndim))
    patches = blocks(rng, labels.shape, [-1, *values], 2)
    return np.where(patches < 0, shifted, patches)

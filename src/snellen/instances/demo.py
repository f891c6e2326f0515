"""Generated nuclei, and two predictions that merge, split, miss and invent some."""

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES, depths, write_pictures

HEIGHT, WIDTH = 144, 192
STEP = 24  # pixels between the places where a nucleus may lie


def write_nuclei(folder: str) -> Demo:
    """Sixteen images for each side."""
    rng = np.random.default_rng(0)
    scenes = [_random_nuclei(rng) for _ in range(16)]
    sides = [
        [_id_map(nuclei) for nuclei in scenes],
        [_predicted(rng, nuclei, error=0.9, fault_rate=0.04) for nuclei in scenes],
        [_predicted(rng, nuclei, error=1.3, fault_rate=0.07) for nuclei in scenes],
    ]
    paths = [write_pictures(folder, name, maps) for name, maps in zip(SIDES, sides, strict=True)]
    about = "16 maps of nuclei, and two predictions that merge, split, miss and invent some"
    return Demo(about, *paths)


def _random_nuclei(rng: np.random.Generator) -> Floats:
    """Rows of row, column and radius."""
    places = np.mgrid[STEP // 2 : HEIGHT : STEP, STEP // 2 : WIDTH : STEP].reshape(2, -1).T
    places = places[rng.random(len(places)) < rng.uniform(0.4, 0.8)]
    centres = places + rng.uniform(-6, 6, places.shape)
    return np.column_stack([centres, rng.uniform(6, 12, len(places))])


def _id_map(nuclei: Floats) -> Array:
    depth = depths(nuclei, HEIGHT, WIDTH)
    return np.where(depth.max(axis=0) > 0, depth.argmax(axis=0) + 1, 0)


def _predicted(rng: np.random.Generator, nuclei: Floats, error: float, fault_rate: float) -> Array:
    found = nuclei[rng.random(len(nuclei)) > fault_rate]
    found = found + rng.normal(0, error, found.shape)
    invented = rng.uniform([0, 0, 3], [HEIGHT, WIDTH, 6], (rng.poisson(25 * fault_rate), 3))
    ids = _id_map(np.concatenate([found, invented]))

    columns = np.arange(WIDTH)
    for index in np.flatnonzero(rng.random(len(found)) < fault_rate):
        ids[(ids == index + 1) & (columns > found[index, 1])] = ids.max() + 1
    touches = (ids[:, 1:] != ids[:, :-1]) & (ids[:, 1:] > 0) & (ids[:, :-1] > 0)
    neighbours = np.unique(np.c_[ids[:, 1:][touches], ids[:, :-1][touches]], axis=0)
    for first, second in neighbours[rng.random(len(neighbours)) < 4 * fault_rate]:
        ids[ids == first] = second
    return ids

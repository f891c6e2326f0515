"""Small generated pictures and tables, for the tasks' demonstrations."""

import csv
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.task import Demo
from snellen.formats.images.pixel_values import write_png

SIDES = ("truth", "predictions", "baseline")  # in the order of a Demo


def write_pictures(folder: str, name: str, pictures: Iterable[Array]) -> str:
    """Write values of 0 to 255 into a new folder, and return its path."""
    path = os.path.join(folder, name)
    os.makedirs(path)
    for number, picture in enumerate(pictures):
        write_png(
            os.path.join(path, f"scene-{number}.png"), picture.round().clip(0, 255).astype(np.uint8)
        )
    return path


def write_table(folder: str, name: str, columns: Mapping[str, Any]) -> str:
    """Write a CSV file whose rows have ids, and return its path."""
    path = os.path.join(folder, f"{name}.csv")
    with open(path, "w", encoding="utf-8", newline="") as file:
        rows = ((f"s{at:04}", *row) for at, row in enumerate(zip(*columns.values(), strict=True)))
        csv.writer(file).writerows([("id", *columns), *rows])
    return path


def depths(discs: Floats, height: int = 96, width: int = 128) -> Floats:
    """How far inside each disc, given by row, column and radius, each pixel lies."""
    rows, columns = np.ogrid[:height, :width]
    return np.array([radius - np.hypot(rows - y, columns - x) for y, x, radius in discs])


def random_discs(rng: np.random.Generator, count: int) -> Floats:
    """Rows of row, column and radius."""
    discs = rng.uniform([20, 0.2, 9], [76, 0.8, 22], (count, 3))
    discs[:, 1] = 16 + 96 * (np.arange(count) + discs[:, 1]) / count  # so that none hides another
    return discs


def scenery(rng: np.random.Generator, height: int, width: int) -> Floats:
    """Coloured discs on a gradient."""
    top, bottom = rng.uniform(40, 220, (2, 1, 3))
    picture: Floats = np.linspace(top, bottom, height).repeat(width, axis=1)
    for depth in depths(random_discs(rng, 6), height, width):
        picture[depth > 0] = rng.uniform(20, 235, 3)
    return picture


def write_discs(folder: str) -> Demo:
    """Discs of three classes, and two predictions in which each has moved and grown a little."""
    rng = np.random.default_rng(0)
    scenes = [random_discs(rng, 3) for _ in range(24)]
    paths = []
    for name, error in zip(SIDES, (0, 1.6, 2.3), strict=True):
        inside = (depths(discs + rng.normal(0, error, (3, 3))) > 0 for discs in scenes)
        labels = ((each * np.arange(1, 4)[:, None, None]).max(axis=0) for each in inside)
        paths.append(write_pictures(folder, name, labels))
    return Demo("24 label maps of discs, and two predictions that misplace them a little", *paths)

"""Generated words and regions, and two imaginary readers' output."""

import os

import numpy as np

from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES, write_table

WORDS = (
    "OPEN",
    "Exit",
    "coffee",
    "Platform 10",
    "SALE",
    "bakery",
    "2,400",
    "출구",
    "café",
    "Hotel",
)
SLIPS = {"O": "0", "l": "1", "e": "c", "S": "5", "é": "e", "구": "주", ",": ".", "f": "", "m": "rn"}


def _misread(rng: np.random.Generator, word: str, rate: float) -> str:
    return "".join(SLIPS.get(letter, letter) if rng.random() < rate else letter for letter in word)


def write_words(folder: str) -> Demo:
    """The baseline slips more often."""
    rng = np.random.default_rng(0)
    words = rng.choice(WORDS, 600)
    paths = (
        write_table(folder, name, {"text": [_misread(rng, word, rate) for word in words]})
        for name, rate in zip(SIDES, (0, 0.07, 0.12), strict=True)
    )
    return Demo("600 words, with random slips to stand for two readers", *paths)


def write_regions(folder: str) -> Demo:
    """The baseline places its boxes less well, too."""
    rng = np.random.default_rng(0)
    box = np.array([[0, 0], [120, 0], [120, 30], [0, 30]])
    scenes = [
        [
            (box + np.array([rng.uniform(20, 500), 20 + 70 * row]), rng.choice(WORDS))
            for row in range(rng.integers(1, 7))
        ]
        for _ in range(60)
    ]
    paths = [os.path.join(folder, name) for name in SIDES]
    for path, error in zip(paths, (0, 6, 8), strict=True):
        os.makedirs(path)
        for number, regions in enumerate(scenes):
            with open(os.path.join(path, f"img_{number}.txt"), "w", encoding="utf-8") as file:
                for corners, word in regions:
                    points = (corners + rng.normal(0, error, 2)).round().astype(int).ravel()
                    print(*points, _misread(rng, word, error / 100), sep=",", file=file)
    return Demo("60 images' worth of random boxes and words, and no real model", *paths)

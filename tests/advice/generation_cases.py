"""Refusals of generation's sets."""

from pathlib import Path

import numpy as np
from PIL import Image

from tests.advice.case import Case


def brightness(images):
    return images.mean(axis=(1, 2))


def an_image_in_another_format():
    for folder, levels in (("real", (0, 2, 4)), ("made", (3, 5, 7))):
        Path(folder).mkdir()
        for level in levels:
            Image.new("L", (2, 2), level).save(f"{folder}/{level}.png")
    Path("made/7.png").rename("made/7.heic")


def features_with_one_axis():
    np.save("real.npy", np.array([0.0, 2, 4]))
    np.save("made.npy", np.array([[3.0], [5], [7]]))


CASES = [
    Case(
        an_image_in_another_format,
        f"generation real made --features {__name__}:brightness",
        "an unsupported format",
        "Convert it",
        {"FID": 9},
        lambda: Path("made/7.heic").rename("made/7.png"),
    ),
    Case(
        features_with_one_axis,
        "generation real.npy made.npy",
        "has the shape [3]",
        "Give features as images x features",
        {"FID": 9},
        lambda: np.save("real.npy", np.load("real.npy")[:, None]),
    ),
]

"""Refusals of instances."""

import numpy as np

from tests.advice.case import Case
from tests.segmentation.files import (
    BLACK,
    GREEN,
    RED,
    WHITE,
    save,
    save_in_colour,
    save_with_palette,
    two_squares,
)

PNGS, ARRAYS = "instances truth.png predicted.png", "instances truth.npy predicted.npy"
IDS, MASK = two_squares(), two_squares(1, 1)
PERFECT = {"PQ": 1}


def binary_prediction():
    save("truth.png", IDS)
    save("predicted.png", MASK * 255)


def probabilities():
    np.save("truth.npy", IDS)
    np.save("predicted.npy", 0.1 + 0.8 * two_squares(1, 0))


def byte_scores():
    save("truth.png", IDS)
    save("predicted.png", (MASK * 150 + np.arange(480).reshape(20, 24) % 90).astype(np.uint8))


def shaded_truth():
    shades = MASK * 255
    shades[3, 4:12], shades[4, 4:12] = [3, 9, 5, 3, 7, 5, 9, 7], [251, 240, 247, 249] * 2
    shades[11, 4:12], shades[12, 4:12] = shades[4, 4:12], shades[3, 4:12]
    save("truth.png", shades)
    save("predicted.png", IDS)


def void_border():
    save("truth.png", two_squares(1, 255))
    save("predicted.png", two_squares(4, 0))


def white_background():
    save("truth.png", IDS)
    save("predicted.png", np.where(IDS == 0, 255, IDS).astype(np.uint8))


def white_colour():
    save("truth.png", IDS)
    save_in_colour("predicted.png", IDS, [WHITE, RED, GREEN])


def black_background():
    save_in_colour("predicted.png", IDS, [BLACK, RED, GREEN])


def black_last_in_the_palette():
    save("truth.png", IDS)
    save_with_palette("predicted.png", 2 - IDS, [RED, GREEN, BLACK])


def negative_truth():
    np.save("truth.npy", np.where(IDS == 2, -1, IDS.astype(int)))
    np.save("predicted.npy", IDS)


def negative_background():
    np.save("truth.npy", IDS)
    np.save("predicted.npy", np.where(IDS == 0, -1, IDS.astype(int)))


CASES = [
    Case(binary_prediction, PNGS, "binary mask", "--components", PERFECT),
    Case(binary_prediction, PNGS, "binary mask", "--no-components", {"precision": 1, "RQ": 2 / 3}),
    Case(probabilities, ARRAYS, "not integers", "--threshold 0.5", {"SQ": 1, "recall": 0.5}),
    Case(byte_scores, PNGS, "scores or shades", "--threshold 0.5 --components", PERFECT),
    Case(byte_scores, PNGS, "scores or shades", "--no-components", {"PQ": 0}),
    Case(shaded_truth, PNGS, "scores or shades", "--truth-threshold 0.5 --components", PERFECT),
    Case(void_border, PNGS, "not annotated", "--ignore 255", PERFECT),
    Case(void_border, PNGS, "not annotated", "--ignore none", {"recall": 0.5}),
    Case(white_background, PNGS, "has no 0", "--prediction-remap 255=0", PERFECT),
    Case(white_background, PNGS, "has no 0", "--prediction-remap 255=255", {"precision": 2 / 3}),
    Case(white_colour, PNGS, "#ffffff", "black background", PERFECT, black_background),
    Case(black_last_in_the_palette, PNGS, "black at index 2", "--palette colours", PERFECT),
    Case(negative_truth, ARRAYS, "negative", "--ignore=-1", PERFECT),
    Case(negative_truth, ARRAYS, "negative", "--truth-remap=-1=0", {"precision": 0.5}),
    Case(negative_background, ARRAYS, "negative", "--prediction-remap=-1=0", PERFECT),
]

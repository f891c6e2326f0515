"""Refusals of panoptic that concern how a map was saved."""

import numpy as np
from PIL import Image

from tests.advice.case import Case
from tests.segmentation.files import save, square

CLASSES = square(2, 9, 6, (20, 20))
PNGS = "panoptic truth.png predicted.png"
PERFECT = {"PQ": 1}


def _upside_down_tag():
    exif = Image.Exif()
    exif[0x0112] = 3
    return exif


def panoptic_turned_by_the_reader():
    save("truth.png", CLASSES, exif=_upside_down_tag())
    save("predicted.png", CLASSES[::-1, ::-1])


def panoptic_left_as_stored():
    save("truth.png", CLASSES, exif=_upside_down_tag())
    save("predicted.png", CLASSES)


def panoptic_white_truth():
    save("truth.png", CLASSES * 255)
    save("predicted.png", np.zeros_like(CLASSES))


def panoptic_white_prediction():
    save("truth.png", CLASSES)
    save("predicted.png", CLASSES * 255)


def panoptic_negative_void():
    np.save("truth.npy", -CLASSES.astype(int))
    np.save("predicted.npy", CLASSES)


CASES = [
    Case(panoptic_turned_by_the_reader, PNGS, "EXIF", "--orientation displayed", PERFECT),
    Case(panoptic_left_as_stored, PNGS, "EXIF", "--orientation stored", PERFECT),
    Case(panoptic_white_truth, PNGS, "only 0 and 255", "--map-values classes", PERFECT),
    Case(panoptic_white_prediction, PNGS, "only 0 and 255", "--map-values classes", {"PQ": 0.5}),
    Case(panoptic_negative_void, "panoptic truth.npy predicted.npy", "-1", "--ignore=-1", PERFECT),
]

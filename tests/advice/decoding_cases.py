"""The refusals of decoding, restoration and saliency that offer a fix."""

import os
from math import log10

import numpy as np
from PIL import Image

from tests.advice.case import Case

SCENE = np.random.default_rng(0).integers(0, 250, (32, 32, 4), np.uint8)
MASK = SCENE[:, :, 0] > 100
OFF_BY_ONE = {"PSNR": 20 * log10(255)}
RESTORATION = "restoration t.png p.png"
SALIENCY = "saliency t.png p.png"


def save(truth, prediction, orientation=1):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(truth).save("t.png", exif=exif)
    Image.fromarray(prediction).save("p.png")


def twelve_bits():
    truth = SCENE[:, :, 0].astype(np.uint16) * 16
    save(truth, truth + 1)


def varying_fourth_band():
    save(SCENE, SCENE + np.array([1, 1, 1, 3], np.uint8))


def turned_by_opencv():
    save(SCENE[:, :, :3], np.rot90(SCENE[:, :, :3], -1) + 1, 6)


def left_as_stored():
    save(SCENE[:, :, :3], SCENE[:, :, :3] + 1, 6)


def floats_up_to_255():
    np.save("t.npy", SCENE[:, :, 0] * 1.0)
    np.save("p.npy", SCENE[:, :, 0] + 1.0)


def dark_mask():
    save(MASK * np.uint8(128), MASK)


def mask_of_ones():
    save(MASK * np.uint8(1), MASK)


def nearly_black_mask():
    save(MASK * np.uint8(2), MASK & False)


def soft_truth():
    save(SCENE[:, :, 0], SCENE[:, :, 0] > 128)


def swapped_sides():
    save(MASK * (SCENE[:, :, 1] // 2 + 130), MASK)


def swap():
    os.rename("t.png", "soft.png")
    os.rename("p.png", "t.png")
    os.rename("soft.png", "p.png")


def turned_mask():
    save(MASK, np.rot90(MASK, 2), 3)


def predictions_on_another_scale():
    np.save("t.npy", SCENE[:, :, 0] / 255)
    np.save("p.npy", SCENE[:, :, 0] + 1.0)


def rescale():
    np.save("p.npy", np.load("p.npy") / 255)


def lossy_labels():
    save(MASK, MASK)
    Image.fromarray(MASK).convert("L").save("p.png", "WEBP")


def save_losslessly():
    save(MASK, MASK)


CASES = [
    Case(
        predictions_on_another_scale,
        "restoration t.npy p.npy --data-range 1",
        "predictions' values",
        "Convert both to the same scale",
        OFF_BY_ONE,
        rescale,
    ),
    Case(lossy_labels, "overlap t.png p.png", "a lossy WebP", "PNG", {"Dice": 1}, save_losslessly),
    Case(twelve_bits, RESTORATION, "16-bit", "--data-range 4095", {"PSNR": 20 * log10(4095)}),
    Case(twelve_bits, RESTORATION, "16-bit", "--data-range 65535", {"PSNR": 20 * log10(65535)}),
    Case(varying_fourth_band, RESTORATION, "alpha", "--fourth-band drop", OFF_BY_ONE),
    Case(
        varying_fourth_band,
        RESTORATION,
        "alpha",
        "--fourth-band score",
        {"PSNR": 10 * log10(255**2 / 3)},
    ),
    Case(turned_by_opencv, RESTORATION, "EXIF", "--orientation displayed", OFF_BY_ONE),
    Case(left_as_stored, RESTORATION, "EXIF", "--orientation stored", OFF_BY_ONE),
    Case(
        floats_up_to_255,
        "restoration t.npy p.npy --data-range 1",
        "does not fit",
        "--any-values",
        {"PSNR": 0},
    ),
    Case(dark_mask, SALIENCY, "count as empty", "--truth-threshold 0", {"MAE": 0}),
    Case(mask_of_ones, SALIENCY, "count as empty", "--truth-threshold 0", {"MAE": 0}),
    Case(nearly_black_mask, SALIENCY, "count as empty", "--truth-threshold 128", {"MAE": 0}),
    Case(soft_truth, SALIENCY, "swapped", "--truth-threshold 128", {"MAE": 0}),
    Case(
        swapped_sides,
        SALIENCY,
        "swapped",
        "The ground truth must be the first argument",
        {"maxF": 1},
        swap,
    ),
    Case(turned_mask, SALIENCY, "EXIF", "--orientation displayed", {"MAE": 0}),
]

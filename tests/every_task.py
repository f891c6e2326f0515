"""One entry for each task: seeded samples, and what perfect and empty predictions must score."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from snellen.tasks import module_name
from tests.segmentation.maps import blocks, disturbed

WORDS = ["open", "Exit now", "출구", "2,400"]


class Entry(NamedTuple):
    sample: Callable  # of a generator: a truth and a prediction
    perfect: Callable  # of a truth: its best prediction
    best: dict
    empty: Callable  # of a truth: a prediction of nothing
    nothing: dict


def boxes(rng):
    corners = rng.uniform(0, 200, (rng.integers(1, 6), 2))
    true = np.c_[corners, corners + rng.uniform(10, 130, corners.shape)]
    labels, rows = rng.integers(0, 3, len(true)), rng.integers(0, len(true), 7)
    own = {
        "boxes": true[rows] + rng.normal(0, 1, (7, 4)) + rng.normal(0, 4, (7, 1)),
        "scores": rng.random(7),
    }
    return {"boxes": true, "labels": labels}, own | {
        "labels": np.where(rng.random(7) < 0.8, labels[rows], 1)
    }


def tracks(rng):
    """Three objects in ten frames, as rows of frame, id and box. Some are missed or renamed."""
    frames, ids = np.mgrid[1:11, 1:4].reshape(2, -1)
    corners = rng.uniform(100, 200, (4, 2))[ids] + 3 * frames[:, None]
    truth = np.c_[frames, ids, corners, np.full((30, 2), 40)]
    own = truth + np.c_[np.zeros((30, 2)), rng.normal(0, 4, (30, 4))]
    own[:, 1] += 3 * (frames > rng.integers(1, 15, 4)[ids])
    own[rng.random(30) < 0.15, 1:3] += 100
    return truth, own


def label_maps(rng):
    truth = blocks(rng, (24, 30), [0, 1, 2, 3])
    return truth, disturbed(rng, truth, [0, 1, 2, 3])


def id_maps(rng):
    truth = blocks(rng, (24, 30), range(9))
    truth[:2, :3], truth[-2:, -3:] = 9, 10
    return truth, 3 * disturbed(rng, truth, range(12))


def saliency(rng):
    truth = np.pad(np.ones(rng.integers(3, 9, 2), bool), 5)
    return truth, 0.5 * truth + rng.uniform(0, 0.5, truth.shape) ** rng.uniform(1, 2) * rng.random(
        truth.shape
    )


def photos(rng):
    truth = rng.integers(0, 256, (14, 16, 3), np.uint8)
    return truth, (truth + rng.normal(0, rng.uniform(2, 30), truth.shape)).clip(0, 255).astype(
        np.uint8
    )


def regions(rng):
    box = np.array([[0, 0], [90, 0], [90, 20], [0, 20]])
    truth = [
        {"points": box + np.array([0, 40 * row]), "text": str(rng.choice(WORDS))}
        for row in range(rng.integers(1, 5))
    ]
    own = [
        {
            "points": each["points"] + rng.normal(0, 5, 2),
            "text": each["text"][: rng.integers(2, 20)],
        }
        for each in truth
    ]
    return truth, own[rng.integers(2) :]


def words(rng):
    return (word := str(rng.choice(WORDS))), word[rng.integers(2) :] + "x" * (rng.random() < 0.3)


def same(truth):
    return truth


REGIONS = Entry(
    regions,
    same,
    {"Hmean": 1, "precision": 1},
    lambda _: [],
    {"Hmean": 0, "precision": None, "recall": 0},
)
ENTRIES = {
    "detection": Entry(
        boxes,
        lambda truth: truth | {"scores": np.ones(len(truth["labels"]))},
        {"AP": 1, "AR100": 1},
        lambda _: {"boxes": [], "labels": [], "scores": []},
        {"AP": 0, "AR100": 0},
    ),
    "tracking": Entry(
        tracks,
        same,
        {"HOTA": 1, "MOTA": 1, "IDF1": 1, "IDSW": 0},
        lambda truth: truth[:0],
        {"HOTA": 0, "MOTA": 0, "IDF1": 0, "LocA": None, "IDP": None},
    ),
    "panoptic": Entry(
        label_maps,
        same,
        {"PQ": 1, "RQ": 1},
        lambda truth: np.full_like(truth, 255),
        {"PQ": 0, "SQ": 0},
    ),
    "instances": Entry(
        id_maps,
        same,
        {"PQ": 1, "accuracy_50_95": 1, "AJI": 1, "SEG": 1},
        np.zeros_like,
        {"PQ": 0, "SQ": None, "precision": None, "recall": 0, "AJI": 0},
    ),
    "semantic": Entry(
        label_maps,
        same,
        {"mIoU": 1},
        lambda truth: np.full_like(truth, 255),
        {"mIoU": 0, "pixel_accuracy": 0},
    ),
    "overlap": Entry(
        label_maps, same, {"Dice": 1, "HD": 0}, np.zeros_like, {"Dice": 0, "HD": np.inf}
    ),
    "classification": Entry(
        lambda rng: (label := int(rng.integers(1, 4)), rng.dirichlet(1 + 2 * np.eye(4)[label])),
        lambda truth: np.eye(4)[truth],
        {"top1": 1, "F1": 1, "AP": 1, "ECE": 0},
        lambda _: np.zeros(4),
        {"top1": 0, "recall": 0, "ECE": None},
    ),
    "regression": Entry(
        lambda rng: (2.0, rng.normal(2)),
        same,
        {"MAE": 0, "bias": 0},
        lambda _: 0.0,
        {"RMSE": 2, "bias": -2},
    ),
    "saliency": Entry(
        saliency,
        same,
        {"MAE": 0, "maxF": 1, "S": 1},
        np.zeros_like,
        {"meanE": pytest.approx(0.25, abs=0.01)},
    ),
    "restoration": Entry(
        photos,
        same,
        {"PSNR": np.inf, "SSIM": 1},
        np.zeros_like,
        {"SSIM": pytest.approx(0, abs=0.01)},
    ),
    "generation": Entry(
        lambda rng: tuple(rng.normal(size=(2, 3))), same, {"FID": 0}, lambda truth: 0 * truth, {}
    ),
    "text-detection": REGIONS,
    "text-recognition": Entry(
        words, same, {"word_accuracy": 1, "CER": 0}, lambda _: "", {"CER": 1, "WER": 1, "1-NED": 0}
    ),
    "text-spotting": REGIONS,
}


def module_of(task):
    return importlib.import_module(f"snellen.{module_name(task)}")


def samples_of(task, count=14, seed=0):
    """The truths, and the predictions."""
    rng = np.random.default_rng(seed)
    return [
        list(side) for side in zip(*(ENTRIES[task].sample(rng) for _ in range(count)), strict=True)
    ]

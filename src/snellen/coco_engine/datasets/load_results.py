"""What ``loadRes`` reads, and the fields that it adds to each result."""

import json
import os
from collections.abc import Container

import numpy as np

from snellen.coco_engine.datasets import annotations_kernel
from snellen.coco_engine.datasets.scanned_files import ScannedResults
from snellen.coco_engine.gc_pause import gc_paused
from snellen.coco_engine.settings import CocoId, Entry
from snellen.core.arrays import Array
from snellen.formats.source import FilePath

GivenResults = FilePath | list[Entry] | Array

COMPLETERS = {
    "caption": annotations_kernel.complete_captions,
    "bbox": annotations_kernel.complete_boxes,
    "segmentation": annotations_kernel.complete_masks,
    "keypoints": annotations_kernel.complete_poses,
}


def load_json(path: FilePath) -> object:
    """A whole file as Python objects."""
    with open(path, "rb") as file, gc_paused():
        return json.loads(file.read())


def read_results(given: GivenResults) -> ScannedResults | list[Entry]:
    """Columns where they can stand for the results, otherwise dictionaries."""
    if isinstance(given, np.ndarray):
        return read_results_table(given) if len(given) else []
    results: object = given
    if isinstance(given, str | os.PathLike):
        scanned = ScannedResults.of_file(given) if os.path.isfile(given) else None
        if scanned is not None:
            return scanned
        results = load_json(given)  # for any fault, this gives the error that callers expect
    if not isinstance(results, list):
        raise AssertionError("results in not an array of objects")
    return results


def read_results_table(table: Array) -> ScannedResults:
    """From N x 7 rows of image, x, y, width, height, score and category."""
    if not isinstance(table, np.ndarray) or table.shape[1:] != (7,):
        raise AssertionError("Results as an array are N x 7.")
    if not np.isfinite(table[:, [0, 6]]).all():
        raise ValueError("An image or category id is not finite.")
    return ScannedResults.of_table(table)


def result_kind(keys: Container[str]) -> str:
    """The field that decides what results with these keys are."""
    for kind in COMPLETERS:
        if kind in keys:
            return kind
    raise KeyError('Results need a "bbox", "segmentation", "keypoints" or "caption".')


def complete_results(results: list[Entry]) -> tuple[str, set[CocoId]]:
    """Add ids, areas and the like. Return the first result's kind, and the images of all."""
    keys = set(results[0])
    if "bbox" in keys and not len(results[0]["bbox"]):
        keys.remove("bbox")
    kind = result_kind(keys)
    with gc_paused():
        return kind, COMPLETERS[kind](results)

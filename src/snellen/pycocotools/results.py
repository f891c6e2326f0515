"""What ``COCO.loadRes`` reads, and the fields that it adds to each result."""

import contextlib
import json
import os
from collections.abc import Container
from typing import Any

import numpy as np

from snellen.core.errors import InputError
from snellen.formats.source import Source
from snellen.pycocotools import annotations_kernel
from snellen.pycocotools.collector import collector_paused
from snellen.pycocotools.stored import StoredResults

COMPLETERS = {
    "caption": annotations_kernel.complete_captions,
    "bbox": annotations_kernel.complete_boxes,
    "segmentation": annotations_kernel.complete_masks,
    "keypoints": annotations_kernel.complete_poses,
}


def load_json(path: Any) -> Any:
    """A whole file as Python objects."""
    with open(path, "rb") as file, collector_paused():
        return json.loads(file.read())


def read_results(given: Any) -> StoredResults | list[dict[str, Any]]:
    """Columns where they can stand for the results, otherwise dictionaries."""
    if isinstance(given, np.ndarray):
        return stored_table(given) if len(given) else []
    if isinstance(given, str | os.PathLike):
        if os.path.isfile(given):  # for any fault, json gives the error that callers expect
            with contextlib.suppress(InputError), Source.open(given) as source:
                if stored := StoredResults.of_file(source):
                    return stored
        given = load_json(given)
    if not isinstance(given, list):
        raise AssertionError("results in not an array of objects")
    return given


def stored_table(data: Any) -> StoredResults:
    """From N x 7 rows."""
    print("Converting ndarray to lists...")
    if not isinstance(data, np.ndarray) or data.shape[1:] != (7,):
        raise AssertionError("Results as an array are N x 7.")
    if not np.isfinite(data[:, ::6]).all():
        raise ValueError("An image or category id is not finite.")
    print(data.shape, *(f"{row}/{len(data)}" for row in range(0, len(data), 10**6)), sep="\n")
    return StoredResults.of_table(data)


def kind_of(keys: Container[str]) -> str:
    """The field that decides what results with these keys are."""
    for kind in COMPLETERS:
        if kind in keys:
            return kind
    raise KeyError('Results need a "bbox", "segmentation", "keypoints" or "caption".')


def complete(results: list[dict[str, Any]]) -> tuple[str, set[Any]]:
    """Add ids, areas and the like. Return the first result's kind, and the images of all."""
    first = results[0]
    kind = kind_of([key for key in first if key != "bbox" or len(first[key])])
    with collector_paused():
        return kind, COMPLETERS[kind](results)

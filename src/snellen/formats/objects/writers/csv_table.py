"""Write a CSV table of boxes."""

import csv
import math

import numpy as np

from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.options import option_flag
from snellen.formats.class_names import two_spellings
from snellen.formats.objects.csv_boxes import CORNERS
from snellen.formats.objects.writers.object_set import TO_COCO, ObjectSet
from snellen.formats.text_files import is_number

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # of a cell that a spreadsheet would run


def write_csv(objects: ObjectSet, path: str) -> list[str]:
    """A true image without objects gets a row of its own."""
    if objects.masks is not None:
        raise InputError("A CSV table cannot hold masks.", TO_COCO)
    objects.require_pixels("The table")
    objects.require_distinct_names()
    images = [
        [f"./{name}" if name.startswith(FORMULA_STARTS) else name, *map(_side_text, size)]
        for name, size in zip(objects.file_names, objects.sizes.tolist(), strict=True)
    ]
    columns = _object_columns(objects)
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "image_width", "image_height", *columns])
        for image, *cells in zip(objects.image.tolist(), *columns.values(), strict=True):
            writer.writerow(images[image] + cells)
        if objects.scores is None:
            for image in np.setdiff1d(np.arange(len(images)), objects.image).tolist():
                writer.writerow(images[image] + [""] * len(columns))
    return _losses(objects) if objects.scores is None else []


def _side_text(side: float) -> str:
    return "" if math.isnan(side) else repr(side).removesuffix(".0")


def _object_columns(objects: ObjectSet) -> dict[str, list[object]]:
    names = list(objects.classes.values())
    for label in np.unique(objects.label).tolist():
        name = names[label]
        is_formula = name.startswith(FORMULA_STARTS) and len(name) > 1 and not is_number(name)
        if is_formula or not name.strip():
            cause = f"A spreadsheet would not keep the class {quote_for_message(name)} as text."
            raise InputError(cause, TO_COCO)
    columns: dict[str, list[object]] = {
        "class_name": [names[label] for label in objects.label.tolist()]
    }
    if objects.scores is not None:
        columns["score"] = objects.scores.tolist()
    if objects.corners is None:
        titles, coordinates = ["left", "top", "width", "height"], objects.boxes
    else:
        titles, coordinates = list(CORNERS), objects.corners.reshape(-1, 8)
    for title, numbers in zip(titles, coordinates.T, strict=True):
        columns[title] = numbers.tolist()
    if objects.has_own_areas:
        columns["area"] = objects.areas.tolist()
    return columns | {name: flags.astype(int).tolist() for name, flags in objects.flags.items()}


def _losses(objects: ObjectSet) -> list[str]:
    lines = []
    unused = len(objects.classes) - len(np.unique(objects.label))
    if unused:
        lines.append(f"A table cannot list the {counted(unused, 'class')} without objects.")
    if objects.has_coco_ids:
        lines.append(
            "The table keeps no image or category ids, so COCO results no longer match this ground"
            " truth. Convert those results too."
        )
    if two_spellings(list(objects.classes.values())) is not None:
        option = option_flag("truth_ids", "name")
        lines.append(f"Some classes differ only in spelling, so score the table with {option}.")
    return lines

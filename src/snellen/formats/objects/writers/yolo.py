"""Write a YOLO folder: a text file for each image, and ``classes.txt``."""

import os

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.options import option_flag
from snellen.formats.folders import LITTER
from snellen.formats.objects.lines.yolo import MOST_FRACTION
from snellen.formats.objects.request import NAMES_FILE
from snellen.formats.objects.writers.object_set import TO_COCO, ObjectSet
from snellen.formats.pairing.image_names import image_path, shortest_ids


def write_yolo(objects: ObjectSet, folder: str) -> list[str]:
    """Crowds are left out. An image without objects gets an empty file."""
    objects.require_sizes(np.isnan(objects.scales[:, 0]), "YOLO is in fractions of the image")
    objects.require_distinct_names()
    paths = _file_paths(objects)
    names, indexes = _class_list(objects)
    lines: list[list[str]] = [[] for _ in paths]
    for row in np.flatnonzero(~left_out_of_yolo(objects)).tolist():
        numbers = _fractions(objects, row)
        if objects.scores is not None:
            numbers.append(float(objects.scores[row]))
        fields = [indexes[objects.label[row]], *numbers]
        lines[objects.image[row]].append(" ".join(map(str, fields)))

    os.mkdir(folder)
    if names:
        _write_lines(os.path.join(folder, NAMES_FILE), names)
    for path, content in zip(paths, lines, strict=True):
        _write_lines(os.path.join(folder, path), content)
    return _losses(objects) if objects.scores is None else []


def left_out_of_yolo(objects: ObjectSet) -> Flags:
    """The crowds, which YOLO cannot mark."""
    return objects.flags.get("iscrowd", np.zeros(len(objects.image), bool))


def _write_lines(path: str, lines: list[str]) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "x", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _file_paths(objects: ObjectSet) -> list[str]:
    """Names come from the source's content, so none may lead out of the folder."""
    stems = shortest_ids([image_path(name) for name in objects.file_names])
    paths = [f"{stem}.txt" for stem in stems]
    for path, name in zip(paths, objects.file_names, strict=True):
        parts = path.lower().split("/")
        would_be_skipped = any(part.startswith(".") or part in LITTER for part in parts)
        has_drive = ":" in parts[0] and (len(parts) > 1 or os.name == "nt")
        is_unusable = "" in parts or has_drive or not path.isprintable()
        if would_be_skipped or is_unusable or parts[-1] == NAMES_FILE:
            cause = f"The image {quote_for_message(name)} cannot give its name to a label file."
            raise InputError(cause, "Rename the image, or use --to coco.")
    return paths


def _class_list(objects: ObjectSet) -> tuple[list[str], list[int]]:
    """The lines of ``classes.txt``, and each class's index. Unnamed indexes stay as they are."""
    classes = objects.classes
    indexes = [key for key in classes if isinstance(key, int) and 0 <= key < 2**31]
    is_unnamed = all(name == str(key) for key, name in classes.items())
    if is_unnamed and len(indexes) == len(classes):
        return [], indexes
    for name in classes.values():
        if not name.strip() or "\n" in name or "\r" in name:
            cause = f"The class {quote_for_message(name)} cannot be a line of {NAMES_FILE}."
            raise InputError(cause, TO_COCO)
    return list(classes.values()), list(range(len(classes)))


def _fractions(objects: ObjectSet, row: int) -> list[float]:
    size = objects.scales[objects.image[row]]
    name = objects.file_names[objects.image[row]]
    if objects.polygons is not None:
        polygons = objects.polygons[row]
        if len(polygons) != 1 or len(polygons[0]) < 6:
            raise InputError(
                f"An object of {quote_for_message(name)} is a mask or has several parts, but YOLO"
                " holds one polygon for each.",
                TO_COCO,
            )
        fractions = _polygon_fractions(polygons[0].reshape(-1, 2), size)
    elif objects.corners is not None:
        fractions = objects.corners[row] / size
    else:
        corner, sides = objects.boxes[row].reshape(2, 2)
        fractions = np.array([corner + sides / 2, sides]) / size
    if abs(fractions).max() > MOST_FRACTION:
        cause = f"An object of {quote_for_message(name)} lies far outside its image."
        raise InputError(cause, "Check the image's width and height, and the box format.")
    return list(fractions.ravel().tolist())


def _polygon_fractions(points: Floats, size: Floats) -> Floats:
    """COCO rounds vertices to fifths of a pixel, so one that is just halfway must not fall back."""
    fractions = points / size
    for _ in range(2):
        error = np.trunc(5 * (fractions * size) + 0.5) - np.trunc(5 * points + 0.5)
        fractions = np.nextafter(fractions, fractions - error)
    return fractions


def _losses(objects: ObjectSet) -> list[str]:
    lines = []
    for name, flags in objects.flags.items():
        count = int(flags.sum())
        if name == "iscrowd":
            lines.append(
                f"Left out {counted(count, 'crowd region')}, as YOLO cannot mark crowds."
                " Predictions on them will count as false."
            )
        else:
            lines.append(
                f'YOLO has no flag "{name}", so {counted(count, "object")} with it became ordinary.'
            )
    if objects.has_own_areas:
        lines.append(
            "YOLO has no areas, so an object may count as small, medium or large differently."
        )
    if not np.isnan(objects.sizes).all():
        lines.append(f"YOLO has no image sizes, so score it with {option_flag('images', 'DIR')}.")
    if objects.has_coco_ids:
        lines.append(
            "YOLO keeps no image or category ids, so COCO results no longer match this ground"
            " truth. Convert those results too."
        )
    return lines

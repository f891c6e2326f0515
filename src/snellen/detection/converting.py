"""Read a truth or predictions as scoring does, and write them in another format."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from snellen.core import options
from snellen.core.arrays import Flags, Floats, Rows, offsets_of
from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.ids import positions_of
from snellen.core.options import option_flag
from snellen.core.paths.outputs import drafted, require_writable
from snellen.detection.inputs.ground_truth import OPEN_IMAGES_TABLE, GroundTruth, ground_truth_of
from snellen.detection.inputs.image_pairing import pair_images
from snellen.detection.inputs.paired_images import pair_with_truth
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.inputs.sources import read_predictions, read_truth
from snellen.detection.task import Detection
from snellen.detection.ultralytics.data_sets import UPRIGHT_BOXES
from snellen.formats.folders import IMAGE_ENDINGS, ending_of, list_folder
from snellen.formats.objects.annotations import Catalog, RawAnnotations
from snellen.formats.objects.writers.coco import write_coco
from snellen.formats.objects.writers.csv_table import write_csv
from snellen.formats.objects.writers.object_set import TO_COCO, ObjectSet
from snellen.formats.objects.writers.yolo import left_out_of_yolo, write_yolo
from snellen.formats.pairing.image_names import SampleNames
from snellen.geometry.boxes import box_areas
from snellen.geometry.masks.outlines import Outlines
from snellen.matching.conversion import NOMINAL_SIDE
from snellen.matching.instances import Instances
from snellen.matching.shapes import MaskShapes, RotatedShapes

WRITERS = {"coco": write_coco, "yolo": write_yolo, "csv": write_csv}
ENDINGS = {"coco": ".json", "csv": ".csv"}
GEOMETRIES = ("box", "mask", "rotated")


class Converted(NamedTuple):
    """What was written."""

    objects: ObjectSet
    inferred: tuple[str, ...]
    losses: tuple[str, ...]  # what the output does not hold
    left_out: int = 0  # how many of the objects the format cannot hold


def convert(source: str, output: str, to: str, truth: str | None = None, **given: Any) -> Converted:
    """With a ``truth``, the source is predictions for it. Nothing that exists is replaced."""
    to = options.converted("to", to, options.one_of(*WRITERS))
    options.converted("geometry", given.get("geometry", "box"), options.one_of(*GEOMETRIES))
    output = os.path.normpath(output) if to == "yolo" else output
    _require_new(output, to)
    task = Detection(**given)
    settings = InputSettings(task.protocol, task.reading, task.workers)
    if truth is None:
        converted = _read_as_truth(source, settings)
    else:
        converted = _read_as_predictions(source, truth, task, settings)
    with drafted(output) as draft:
        try:
            losses = WRITERS[to](converted.objects, draft)
        except UnicodeEncodeError as error:
            text = quote_for_message(error.object.strip())
            cause = f"{source} has a name that is not valid Unicode, in {text}."
            raise InputError(cause, TO_COCO) from None
        _require_new(output, to)
    about_scoring = (UPRIGHT_BOXES, OPEN_IMAGES_TABLE)
    about_reading = (line for line in converted.inferred if not line.startswith(about_scoring))
    objects = converted.objects
    left_out = int(left_out_of_yolo(objects).sum()) if to == "yolo" else 0
    return Converted(objects, tuple(about_reading), (*losses, *converted.losses), left_out)


def _require_new(output: str, to: str) -> None:
    """A converted file cannot be told from labels that exist nowhere else."""
    if os.path.lexists(output):
        cause = f"{output} already exists, and would be overwritten."
        raise InputError(cause, "Give another name, or remove it first.")
    if to in ENDINGS and ending_of(output) != ENDINGS[to]:
        cause = f"{output} would not be recognised as {to}."
        raise InputError(cause, f"Give a name that ends in {ENDINGS[to]}.")
    require_writable(output)


def _read_as_truth(source: str, settings: InputSettings) -> Converted:
    advice = "To convert them as predictions, add --truth TRUTH."
    try:
        annotations, catalog = read_truth(source, settings)
    except InputError:
        if _has_scores(source, settings):
            raise InputError(f"{source} has objects with scores.", advice) from None
        raise
    outlines = _copied_outlines(annotations)
    truth = ground_truth_of(annotations, catalog, settings)
    is_listed = annotations.images.positions_in(truth.positions) >= 0
    is_listed &= annotations.classes.positions_in(positions_of(catalog.classes)) >= 0
    rows = np.flatnonzero(is_listed)

    objects = _object_set(source, truth, truth.objects, settings)
    objects.flags = {
        name: flags[rows]
        for name, flags in _flags_of(source, annotations, settings).items()
        if flags is not None and flags[rows].any()
    }
    objects.polygons = _polygons(outlines, rows, objects, settings.is_normalized(annotations))
    losses = _unread_parts(annotations, catalog, settings)
    if _has_scores(source, settings):
        losses.append(f"{source} also has scores, which were left out. {advice}")
    losses += _leave_out_unlabelled(objects, catalog)
    return Converted(objects, truth.inferred, (*truth.notes, *losses))


def _read_as_predictions(
    source: str, true_source: str, task: Detection, settings: InputSettings
) -> Converted:
    truth = ground_truth_of(*read_truth(true_source, settings), settings)
    annotations = read_predictions(source, settings, truth.catalog)
    pair_images(annotations, truth.catalog, truth.positions, settings.options.pair_by)
    outlines = _copied_outlines(annotations)
    paired = pair_with_truth(truth, annotations, settings)
    notes = task.review(task.measure([paired]))  # which refuses misread boxes and classes

    objects = _object_set(source, paired.truth, paired.predictions, settings)
    objects.scores = paired.predictions.scores
    objects.has_coco_ids &= len(paired.classes) == len(truth.catalog.classes)
    rows = np.arange(len(annotations))
    objects.polygons = _polygons(outlines, rows, objects, settings.is_normalized(annotations))
    losses = _leave_out_unlabelled(objects, truth.catalog)
    return Converted(objects, paired.inferred, (*filter(None, notes), *losses))


def _has_scores(source: str, settings: InputSettings) -> bool:
    if Path(source).is_fifo():  # it has been read, and opening it again would wait for a writer
        return False
    reading = replace(settings.options, prediction_format=settings.options.truth_format)
    try:
        return len(read_predictions(source, replace(settings, options=reading))) > 0
    except InputError:
        return False


def _flags_of(
    source: str, annotations: RawAnnotations, settings: InputSettings
) -> dict[str, Flags | None]:
    """COCO's reader brings only the flag that a protocol asks for, so it is asked for each."""
    flags = {"difficult": annotations.difficult, "ignore": annotations.ignore}
    if annotations.is_coco_truth and os.path.isfile(source):
        for name in flags:
            asking = replace(settings, protocol=replace(settings.protocol, exempt=name))
            flags[name] = getattr(read_truth(source, asking)[0], name)
    return {"iscrowd": annotations.crowd} | flags


def _object_set(
    source: str, truth: GroundTruth, instances: Instances, settings: InputSettings
) -> ObjectSet:
    catalog, shapes = truth.catalog, instances.shapes
    boxes, masks, corners = shapes.boxes, None, None
    shape_areas = box_areas(boxes)
    if isinstance(shapes, MaskShapes):
        masks, shape_areas = shapes.masks, shapes.areas
        boxes = masks.boxes(settings.workers)
    elif isinstance(shapes, RotatedShapes):
        corners, shape_areas = shapes.corners, shapes.areas
    return ObjectSet(
        source=source,
        image_ids=list(catalog.image_ids),
        file_names=_file_names(catalog, settings.options.images),
        sizes=catalog.sizes,
        scales=np.where(truth.in_pixels[:, None], catalog.sizes, NOMINAL_SIDE),
        classes=catalog.classes,
        has_coco_ids=catalog.class_kind == "id" and catalog.lists_all_classes,
        image=instances.image,
        label=instances.label,
        boxes=boxes,
        areas=instances.areas,
        has_own_areas=not np.allclose(instances.areas, shape_areas, rtol=1e-9),
        corners=corners,
        masks=masks,
    )


def _file_names(catalog: Catalog, folder: str | None) -> list[str]:
    """As the truth states them. Where it does not, the files in ``folder`` have the extensions."""
    if catalog.project is not None:
        return list(catalog.project.file_names)
    names = list(map(str, catalog.image_names.ids))
    if catalog.image_files is not None:
        endings = (os.path.splitext(file)[1] for file in catalog.image_files)
        return [name + ending for name, ending in zip(names, endings, strict=True)]
    if folder is not None:
        paths = list_folder(folder, IMAGE_ENDINGS).paths
        files = SampleNames(folder, list(paths), "folder")
        for position, found in enumerate(files.candidates(catalog.image_names, drops_zeros=True)):
            if len(found) == 1:
                inner_path = os.path.relpath(paths[files.ids[found[0]]], folder)
                names[position] = inner_path.replace(os.sep, "/")
    for position, entry in enumerate(catalog.entries()):
        if isinstance(entry.get("file_name"), str) and entry["file_name"]:
            names[position] = entry["file_name"]
    return names


def _copied_outlines(annotations: RawAnnotations) -> Outlines | None:
    """Drawing them may scale them in place."""
    outlines = annotations.masks
    if not isinstance(outlines, Outlines):
        return None
    return replace(outlines, numbers=outlines.numbers.copy())


def _polygons(
    outlines: Outlines | None, rows: Rows, objects: ObjectSet, are_fractions: bool
) -> list[list[Floats]] | None:
    """The polygons, in pixels, of each of the source's ``rows``."""
    if objects.masks is None:
        return None
    polygons: list[list[Floats]] = [[] for _ in rows]
    if outlines is None:
        return polygons
    offsets = offsets_of(outlines.number_lengths).tolist()
    for position, row in enumerate(rows.tolist()):
        is_in_pixels = not np.isnan(outlines.sizes[row, 0])
        scale = objects.scales[objects.image[position]] if are_fractions else 1
        at = offsets[row]
        while at < offsets[row + 1] and not is_in_pixels:
            stop = at + 1 + int(outlines.numbers[at])
            polygons[position].append(
                (outlines.numbers[at + 1 : stop].reshape(-1, 2) * scale).ravel()
            )
            at = stop
    return polygons


def _unread_parts(
    annotations: RawAnnotations, catalog: Catalog, settings: InputSettings
) -> list[str]:
    lines = []
    if settings.protocol.shape == "box":
        lines.append(
            "Only boxes were converted. If the source has masks or rotated boxes, keep them with"
            f" {option_flag('geometry', 'mask')} or {option_flag('geometry', 'rotated')}."
        )
    if annotations.is_coco_truth:
        lines.append(
            "Poses, licences and any other fields that scoring does not use were left out."
        )
    if catalog.class_groups:
        lines.append("LVIS's fields were left out, so the protocol lvis cannot score the output.")
    return lines


def _leave_out_unlabelled(objects: ObjectSet, catalog: Catalog) -> list[str]:
    """Written without objects, an image that nobody has labelled would count as empty."""
    if catalog.project is None or not catalog.project.unlabelled:
        return []
    is_kept = np.array([key not in catalog.project.unlabelled for key in objects.image_ids], bool)
    objects.keep_images(is_kept)
    return [f"Left out {counted(int((~is_kept).sum()), 'image')} that nobody has labelled."]

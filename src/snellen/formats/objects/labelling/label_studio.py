"""Label Studio's JSON export: a list of tasks, each with an image."""

import math
from collections.abc import Mapping
from urllib.parse import unquote

from snellen.core.errors import InputError, listed
from snellen.core.ids import Id
from snellen.formats.objects.annotations import Catalog, LabellingProject, RawAnnotations
from snellen.formats.objects.json_files import read_json
from snellen.formats.objects.labelling.drawn_objects import (
    DrawnObjects,
    faults_at,
    image_ids_of,
    unread_shape,
)
from snellen.formats.objects.labelling.drawn_shapes import (
    UNKNOWN_SIZE,
    DrawingError,
    DrawnShape,
    Size,
    drawn_box,
    finite_number,
    points_of,
    size_of,
)
from snellen.formats.objects.labelling.upload_prefixes import as_known_to
from snellen.formats.objects.request import ReadRequest
from snellen.formats.pairing.image_names import SampleNames

Entry = Mapping[str, object]
SHAPES = ("rectanglelabels", "polygonlabels", "rectangle", "polygon")
# Points, and the answers that are about the whole image or about another result.
SKIPPED = (
    *("keypoint", "keypointlabels", "choices", "textarea", "rating", "number"),
    *("taxonomy", "datetime", "relation"),
)


def read_label_studio(request: ReadRequest) -> RawAnnotations:
    """The truth is each task's ``annotations``, and the predictions are its ``predictions``."""
    source = request.source
    objects = DrawnObjects(request)
    with faults_at(source):
        tasks = _entries(read_json(source), "the export")
    places = [f"{source}, task {number:,}" for number in range(1, len(tasks) + 1)]
    task_results, file_names = [], []
    for task, place in zip(tasks, places, strict=True):
        with faults_at(place):
            task_results.append(_results_of(task, request.is_prediction))
            file_names.append(_image_of(task))
    if all(results is None for results in task_results):
        raise _nothing_to_read(request)
    ids = image_ids_of(file_names, source)
    true_sizes = _true_sizes(request.true_catalog, ids)
    for results, place, true_size in zip(task_results, places, true_sizes, strict=True):
        _add_results(objects, results or [], place, true_size)
    annotations = objects.annotations(ids)
    unlabelled = [key for key, results in zip(ids, task_results, strict=True) if results is None]
    annotations.project = LabellingProject(
        file_names, frozenset(unlabelled), has_upload_prefixes=True
    )
    return annotations


def _nothing_to_read(request: ReadRequest) -> InputError:
    member = "predictions" if request.is_prediction else "annotations"
    return InputError(
        f'No task of {request.source} has "{member}".',
        "Export the project as JSON, not JSON-MIN.",
        "Also check the order: the ground truth must be the first argument, and then the"
        " predictions.",
    )


def _entries(value: object, name: str) -> list[Entry]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise DrawingError(
            f"{name} is not a list of objects.", "Export the project as JSON, with its results."
        )
    return value


def _results_of(task: Entry, is_prediction: bool) -> list[Entry] | None:
    """None if nobody has labelled the task."""
    if is_prediction:
        chosen = _entries(task.get("predictions"), '"predictions"')
        if len(chosen) > 1:
            versions = listed(str(each.get("model_version")) for each in chosen)
            cause = f'it has several "predictions", from the models {versions}.'
            raise DrawingError(cause, "Keep only those of the model to score.")
    else:
        annotations = _entries(task.get("annotations"), '"annotations"')
        chosen = [each for each in annotations if not each.get("was_cancelled")]
        if len(chosen) > 1:
            count = len(chosen)
            chosen = [each for each in chosen if each.get("ground_truth")]
            if len(chosen) != 1:
                cause = (
                    f'it has {count:,} "annotations", and any of them could be the ground truth.'
                )
                raise DrawingError(cause, 'Set "ground_truth" on just one, or remove the others.')
    if not chosen:
        return None
    results = _entries(chosen[0].get("result"), '"result"')
    if any(result.get("item_index") is not None for result in results):
        cause = 'it has several pages, told apart by "item_index", which is not read.'
        raise DrawingError(cause, "Give each page a task of its own.")
    return results


def _image_of(task: Entry) -> str:
    data = task.get("data")
    address = None
    if isinstance(data, dict):
        address = next(iter(data.values())) if len(data) == 1 else data.get("image")
    if not isinstance(address, str) or not address:
        raise DrawingError('its "data" names no image.', 'Give the image\'s path as "image".')
    path, _, query = address.partition("?")
    if query.startswith("d="):  # a local file: /data/local-files/?d=folder/a.jpg
        path = query.removeprefix("d=")
    return unquote(path)


def _true_sizes(catalog: Catalog | None, ids: list[Id]) -> list[Size]:
    """For predictions, which need not state their image's size."""
    if catalog is None:
        return [UNKNOWN_SIZE] * len(ids)
    paths = SampleNames("", as_known_to(catalog.image_names, ids), "written")
    return [
        size_of(*catalog.sizes[found[0]].tolist()) if len(found) == 1 else UNKNOWN_SIZE
        for found in catalog.image_names.candidates(paths, drops_zeros=True)
    ]


def _add_results(objects: DrawnObjects, results: list[Entry], task: str, true_size: Size) -> None:
    stated = [size_of(each.get("original_width"), each.get("original_height")) for each in results]
    sizes = {size for size in stated if not math.isnan(size[0])}
    if len(sizes) > 1:
        raise InputError(
            f'{task}: its results differ in "original_width" or "original_height".',
            "Give each image a task of its own.",
        )
    size = sizes.pop() if sizes else true_size
    objects.start_image(size)
    # With <Rectangle> and <Labels>, a region's class is in another result with the same id.
    label_results = {str(each.get("id")): each for each in results if each.get("type") == "labels"}
    shape_ids = {str(each.get("id")) for each in results if each.get("type") in SHAPES}
    for position, result in enumerate(results, 1):
        kind, region = result.get("type"), str(result.get("id"))
        if kind in SKIPPED:
            objects.skip(str(kind))
        elif kind != "labels" or region not in shape_ids:
            place = f"{task}, result {position:,}"
            with faults_at(place):
                shape = _shape_of(result, size)
                has_own_label = kind not in ("rectangle", "polygon") or "id" not in result
                labelled = result if has_own_label else label_results.get(region, result)
                objects.add(_label_of(labelled), [shape], place, result.get("score"))


def _value_of(result: Entry) -> Entry:
    value = result.get("value")
    if not isinstance(value, dict):
        raise DrawingError('it has no "value".')
    return value


def _label_of(result: Entry) -> object:
    labels = _value_of(result).get(str(result.get("type")))
    if not isinstance(labels, list):
        return labels
    if len(labels) > 1:
        raise DrawingError(f"it has the labels {listed(labels)}.", "Give each object one label.")
    return labels[0] if labels else None


def _shape_of(result: Entry, size: Size) -> DrawnShape:
    """Values are in percent of the image, and a rectangle turns about its first corner."""
    kind = result.get("type")
    if kind not in SHAPES:
        raise unread_shape(kind, "a rectangle or a polygon")
    width, height = size
    if math.isnan(width):
        raise DrawingError(
            "it is in percent of the image, whose size is unknown.",
            'Add "original_width" and "original_height".',
        )
    value = _value_of(result)
    if kind in ("polygonlabels", "polygon"):
        points = points_of(value.get("points"))
        return DrawnShape("polygon", [(x / 100 * width, y / 100 * height) for x, y in points])
    x, y, across, down = (
        finite_number(value.get(name), name) / 100 for name in ("x", "y", "width", "height")
    )
    if across < 0 or down < 0:
        raise DrawingError("the box has a negative width or height.")
    corner = x * width, y * height
    opposite = corner[0] + across * width, corner[1] + down * height
    degrees = finite_number(value.get("rotation") or 0, "rotation")
    return drawn_box(corner, opposite, degrees, corner)

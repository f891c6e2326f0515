"""Predictions for a data.yaml: the folder of a run, or any other source."""

import itertools
import os
from collections import Counter

from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import list_folder
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations
from snellen.formats.objects.readers import read_annotations
from snellen.formats.objects.request import ReadRequest
from snellen.formats.objects.ultralytics.results import ROTATED_KEYS
from snellen.formats.pairing.image_names import image_path, stem_of
from snellen.formats.source import FilePath, is_path, start_of
from snellen.formats.text_files import read_lines

RUN_FILES = ("args.yaml", "confusion_matrix.png")  # by which a run without predictions is told
FILES_TRIED = 20
ROTATED_LINE = 10  # fields: a class, four corners and a score
SAVING_LABELS = "Validate with save_txt=True and save_conf=True, and give its labels folder."


def read_run(request: ReadRequest, catalog: Catalog) -> RawAnnotations:
    """``catalog`` is that of the data.yaml's split."""
    uses = Counter(map(stem_of, catalog.image_ids))
    shared_stems = {stem for stem, count in uses.items() if count > 1}
    is_run = is_path(request.given) and _choose_within(request, bool(shared_stems))
    annotations = read_annotations(request)
    if is_run:
        annotations.inferred += (f"Read the predictions from {request.source}.",)
    if annotations.files is not None:
        _name_by_image(annotations, annotations.files, catalog)
    elif shared_stems and annotations.may_be_ultralytics:
        for name in (annotations.file_names or annotations.images).values:
            if image_path(str(name)) in shared_stems:
                raise InputError(
                    f"{annotations.source} names the image {quote_for_message(name)}, but"
                    f" {catalog.source} has that name in several folders.",
                    SAVING_LABELS,
                )
    return annotations


def holds_rotated_boxes(run: FilePath) -> bool:
    """Whether a run's folder, its predictions.json or its labels come from an OBB model."""
    run = os.fspath(run)
    results = os.path.join(run, "predictions.json") if os.path.isdir(run) else run
    if os.path.isfile(results):
        start = start_of(results)
        return any(f'"{key}"'.encode() in start for key in ROTATED_KEYS)
    labels = os.path.join(run, "labels")
    folder = labels if os.path.isdir(labels) else run
    if not os.path.isdir(folder):
        return False
    files = itertools.islice(list_folder(folder, {".txt"}).paths.values(), FILES_TRIED)
    lengths = {len(line.split()) for file in files for line in read_lines(file)}
    return lengths == {ROTATED_LINE}


def _choose_within(request: ReadRequest, prefers_labels: bool) -> bool:
    """If the request is for a run's folder, turn it to the predictions in there."""
    results = os.path.join(request.source, "predictions.json")
    labels = os.path.join(request.source, "labels")
    has_results, has_labels = os.path.isfile(results), os.path.isdir(labels)
    if request.format_name is not None:
        prefers_labels = request.format_name not in ("coco", "ultralytics")
    if has_labels and (prefers_labels or not has_results):
        request.given = labels
    elif has_results:
        request.given = results
        request.format_name = request.format_name or "ultralytics"
    elif any(os.path.isfile(os.path.join(request.source, name)) for name in RUN_FILES):
        raise InputError(
            f"{request.source} is the folder of a run, but has no predictions.json or labels.",
            "Validate again with save_json=True.",
        )
    return has_results or has_labels


def _name_by_image(annotations: RawAnnotations, files: list[Id], catalog: Catalog) -> None:
    """Give files such as night_a.txt the ids of their images."""
    assert catalog.saved_names is not None
    ids = {name: catalog.saved_names.get(name, name) for name in files}
    for name, key in ids.items():
        if key == "":
            raise InputError(
                f"{annotations.source}: {name}.txt may be for several images of {catalog.source}.",
                "Rename one of those images, and validate again.",
            )
    if len(set(ids.values())) < len(ids):
        key = Counter(ids.values()).most_common(1)[0][0]
        cause = f"{annotations.source} has two files for the image {quote_for_message(key)}."
        raise InputError(cause, "Remove the older one.")
    annotations.files = list(ids.values())
    names, codes = annotations.images
    annotations.images = Keys([ids[name] for name in names], codes)

"""Read a path or COCO data under the user's options, and find the truth's catalog."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, in_id_order
from snellen.core.options import option_flag
from snellen.detection.inputs.classes import numerals_are_names
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.options import DetectionOptions
from snellen.formats.class_names import is_yaml, two_spellings
from snellen.formats.folders import IMAGE_ENDINGS, list_folder
from snellen.formats.objects.annotations import (
    Catalog,
    Keys,
    LabellingProject,
    RawAnnotations,
    known_sizes,
)
from snellen.formats.objects.labelling.upload_prefixes import as_known_to
from snellen.formats.objects.readers import read_annotations
from snellen.formats.objects.request import ReadRequest
from snellen.formats.pairing.image_names import SampleNames, image_path


def read_truth(given: object, settings: InputSettings) -> tuple[RawAnnotations, Catalog]:
    """With the option ``images``, sizes that the truth lacks come from the files' headers."""
    protocol, options = settings.protocol, settings.options
    shared_format = options.box_format if options.normalized else None
    request = ReadRequest(
        given,
        is_prediction=False,
        shape=protocol.shape,
        workers=settings.workers,
        format_name=options.truth_format,
        box_format_is_stated=(options.truth_box_format or shared_format) not in (None, "cxcywh"),
        exempt_flag=protocol.exempt,
        find_repeats=protocol.repeated_lines == "dropped",
        keypoint_count=len(protocol.keypoint_sigmas or ()),
    )
    if is_yaml(given):
        from snellen.detection.ultralytics.data_sets import read_data_set

        return read_data_set(request, options)
    annotations = read_annotations(request)
    catalog = annotations.catalog
    if catalog is None:
        _apply_shared_options(annotations, options)
        catalog = _catalog_of_files(annotations, options)
    elif options.normalized and _are_fractions(annotations.boxes):
        annotations.fractions = True
        annotations.areas = None
    if options.images is not None:
        catalog = _with_image_files(catalog, options.images, options.sizes_from)
    elif options.sizes_from == "images":
        cause = f"{option_flag('sizes_from', 'images')} needs the images."
        raise InputError(cause, f"Add {option_flag('images', 'DIR')}.")
    return annotations, catalog


def _with_image_files(catalog: Catalog, folder: str, sizes_from: str | None) -> Catalog:
    from snellen.detection.inputs.image_files import with_images

    if not _has_upload_prefixes(catalog.project):
        return with_images(catalog, folder, sizes_from)
    files = SampleNames(folder, list(list_folder(folder, IMAGE_ENDINGS).paths), "folder")
    named_as_files = replace(catalog, image_ids=as_known_to(files, catalog.image_ids))
    return replace(with_images(named_as_files, folder, sizes_from), image_ids=catalog.image_ids)


def _has_upload_prefixes(project: LabellingProject | None) -> bool:
    return project is not None and project.has_upload_prefixes


def _name_as_the_truth(annotations: RawAnnotations, catalog: Catalog) -> None:
    """Where one side has Label Studio's prefixes, the other need not."""
    old_names = annotations.image_ids
    paths = [image_path(key) if isinstance(key, str) else key for key in old_names]
    known = as_known_to(catalog.image_names, paths)
    changes = {
        old: new for old, path, new in zip(old_names, paths, known, strict=True) if new != path
    }
    if not changes:
        return
    keys, codes = annotations.images
    annotations.images = Keys([changes.get(key, key) for key in keys], codes)
    if annotations.files is not None:
        annotations.files = [changes.get(key, key) for key in annotations.files]
    if annotations.file_names is not None:
        written, codes = annotations.file_names
        names = [changes.get(image_path(str(name)), name) for name in written]
        annotations.file_names = Keys(names, codes)
    annotations.inferred += ("Paired the images without Label Studio's upload prefixes.",)


def read_predictions(
    given: object, settings: InputSettings, true_catalog: Catalog | None = None
) -> RawAnnotations:
    """Their images and classes are still in the source's own terms."""
    options = settings.options
    request = ReadRequest(
        given,
        is_prediction=True,
        shape=settings.protocol.shape,
        workers=settings.workers,
        format_name=options.prediction_format,
        box_format_is_stated=options.box_format is not None,
        true_catalog=true_catalog,
        keypoint_count=len(settings.protocol.keypoint_sigmas or ()),
        keypoint_shape=None if true_catalog is None else true_catalog.keypoint_shape,
    )
    if true_catalog is None or true_catalog.saved_names is None:
        annotations = read_annotations(request)
    else:
        from snellen.formats.objects.ultralytics.run_folder import read_run

        annotations = read_run(request, true_catalog)
    if annotations.catalog is not None:
        _name_by_catalog(annotations, annotations.catalog, options.pair_by)
    if true_catalog is not None:
        projects = (annotations.project, true_catalog.project)
        if any(map(_has_upload_prefixes, projects)):
            _name_as_the_truth(annotations, true_catalog)
    return annotations


def implied_catalog(annotations: RawAnnotations, names: Mapping[Id, str] | None) -> Catalog:
    """The catalog of a truth that lists no categories. Numbered classes take the given names."""
    used = annotations.classes.values
    kind = annotations.class_kind
    names = names or annotations.class_names
    if kind == "name" and used and all(type(key) is int for key in used):
        kind = "name" if numerals_are_names(annotations, names or {}, "truth_ids") else "index"
    if kind == "name":
        names = None
    unnamed = [] if names is None else [key for key in used if key not in names]
    if names is not None and unnamed:
        rows = annotations.classes.codes == used.index(unnamed[0])
        raise annotations.fault(rows, f"label {unnamed[0]} is not one of the {len(names)} classes.")
    return Catalog(
        annotations.source,
        annotations.image_ids,
        known_sizes(annotations.stated_sizes()),
        in_id_order(names or {key: str(key) for key in used}),
        lists_all_classes=names is not None,
        class_kind=kind,
        keypoint_shape=annotations.keypoint_shape,
    )


def _catalog_of_files(annotations: RawAnnotations, options: DetectionOptions) -> Catalog:
    """For a table or a folder."""
    if options.truth_ids is not None:
        annotations.numerals = "name" if options.truth_ids == "name" else "index"
    catalog = implied_catalog(annotations, options.classes)
    catalog.project = annotations.project
    if catalog.class_kind == "name" and options.truth_ids is None and catalog.project is None:
        _refuse_two_spellings(annotations)
    catalog.numerals_are_names = annotations.numerals == "name"
    catalog.is_folder = annotations.files is not None
    # YOLO has no file, and a table may have no row, for an image without objects.
    is_table = not catalog.is_folder and catalog.project is None
    is_yolo = annotations.class_kind == "index"
    catalog.omits_empty_images = is_table or is_yolo or annotations.omits_empty_images
    return catalog


def _name_by_catalog(annotations: RawAnnotations, catalog: Catalog, pair_by: str | None) -> None:
    """Predictions with a catalog have ids of their own, so its files and names stand for them."""
    ids = annotations.images.values
    paths = dict(zip(catalog.image_ids, catalog.image_names.ids, strict=True))
    unlisted = [key for key in ids if key not in paths]
    if unlisted:
        raise InputError(f'{annotations.source}: "images" does not list {listed(unlisted, 4)}.')
    annotations.class_names = catalog.classes
    if pair_by != "id":
        names = [paths[key] for key in ids]
        has_file_names = any(entry.get("file_name") for entry in catalog.entries())
        annotations.by_stem |= has_file_names or names != ids
        annotations.images = Keys(names, annotations.images.codes)


def _apply_shared_options(truth: RawAnnotations, options: DetectionOptions) -> None:
    """Options that were given for the predictions' sake must not spoil a true file."""
    boxes = truth.boxes
    if boxes is None or not len(boxes):
        return
    if options.normalized and truth.fractions is None and np.median(boxes.max(axis=1)) > 4:
        truth.fractions = False
    shared, usual = options.box_format, truth.box_format
    if truth.format_is_fixed or options.truth_box_format or shared in (None, usual):
        return
    if usual != "xyxy" or (boxes[:, 2:] >= boxes[:, :2]).all():
        raise InputError(
            f"{truth.source} may be {usual}, as such files usually are, or {shared}.",
            f"Say which, as in {option_flag('truth_box_format', usual)}.",
        )


def _refuse_two_spellings(truth: RawAnnotations) -> None:
    """Where names are typed for each object, a slip would make a class that nothing predicts."""
    used = list(map(str, truth.classes.values))
    names = two_spellings(used)
    if names is not None:
        first, second = names
        raise truth.fault(
            truth.classes.codes == used.index(second),
            f"its class is {quote_for_message(second)}, but others have"
            f" {quote_for_message(first)}.",
            "If they are one class, use one spelling.",
            f"If each name is a class of its own, say so with {option_flag('truth_ids', 'name')}.",
        )


def _are_fractions(boxes: Floats | None) -> bool:
    return boxes is not None and len(boxes) > 0 and bool(abs(boxes).max() <= 2)

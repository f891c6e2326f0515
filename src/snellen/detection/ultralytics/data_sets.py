"""A data.yaml as the truth: its labels, images, names and keypoint sigmas."""

from dataclasses import replace

from snellen.core.errors import InputError, NotApplicable
from snellen.core.options import keyword_and_flag, option_flag
from snellen.detection.options import DetectionOptions
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.images.jpeg_sizes import sizes_of_many
from snellen.formats.objects.annotations import Catalog, RawAnnotations
from snellen.formats.objects.lines.yolo import read_yolo
from snellen.formats.objects.request import ReadRequest
from snellen.formats.objects.ultralytics.data_yaml import DataYaml
from snellen.formats.objects.ultralytics.run_folder import holds_rotated_boxes
from snellen.formats.objects.ultralytics.splits import find_split
from snellen.formats.source import FilePath, is_path
from snellen.geometry.keypoints import COCO_SIGMAS

UPRIGHT_BOXES = "Scored upright boxes."


def read_data_set(
    request: ReadRequest, options: DetectionOptions
) -> tuple[RawAnnotations, Catalog]:
    """The labels of the split's images. An image without a label file has no objects."""
    if options.images is not None or not (options.truth_format or "yolo").startswith("yolo"):
        name = keyword_and_flag("truth_format" if options.images is None else "images")
        raise InputError(
            f"{name} does not apply here: {request.source} says where the images and their YOLO"
            " labels are.",
            f"Leave it out. To choose other images, use {option_flag('split', 'test')}.",
        )
    data = DataYaml(request.source)
    shape = data.keypoint_shape
    if request.shape == "keypoints" and shape and shape[0] != request.keypoint_count:
        raise NotApplicable(
            f"{data.path} has {shape[0]} keypoints, but there are {request.keypoint_count} sigmas.",
            "Give one sigma for each keypoint, as kpt_oks_sigmas in that file, or with"
            " --keypoint-sigmas (keypoint_sigmas= in Python).",
        )
    split = find_split(data, options.split or "val")
    request.keypoint_shape = shape
    request.folder = split.labels
    annotations = read_yolo(request)
    names = options.classes or data.names
    unnamed = [key for key in annotations.classes.values if key not in names]
    if unnamed:
        rows = annotations.classes.codes == annotations.classes.values.index(unnamed[0])
        cause = f"class {unnamed[0]} is not among the {len(names):,} names."
        raise annotations.fault(rows, cause, f'Add it to "names" in {data.path}.')
    catalog = Catalog(
        data.path,
        list(split.images),
        sizes_of_many(list(split.images.values())),
        dict(sorted(names.items())),
        class_kind="index",
        is_folder=True,
        inferred=split.inferred + _lines_on_geometry(request, annotations),
        keypoint_shape=annotations.keypoint_shape,
        saved_names=split.saved_names,
        image_files=list(split.images.values()),
    )
    return annotations, catalog


def _lines_on_geometry(request: ReadRequest, annotations: RawAnnotations) -> tuple[str, ...]:
    """Say so if boxes are scored, and the labels hold more."""
    lengths = set(map(len, request.lines.sample))
    if request.shape != "box" or lengths <= {5}:
        return ()
    if annotations.keypoint_shape is not None:
        kind, geometry = "poses", "keypoints"
    elif lengths == {9}:
        kind, geometry = "rotated boxes", "rotated"
    else:
        kind, geometry = "polygons", "mask"
    option = option_flag("geometry", geometry)
    return (f"{UPRIGHT_BOXES} To score the labels as {kind}, use {option}.",)


def is_rotated_run(path: FilePath, predictions: object) -> bool:
    """Whether the predictions for a data.yaml are an OBB model's. A short pose looks like one."""
    if not is_path(predictions) or DataYaml(path).keypoint_shape is not None:
        return False
    return holds_rotated_boxes(predictions)


def with_sigmas_of(path: FilePath, protocol: DetectionProtocol) -> DetectionProtocol:
    """A data.yaml's sigmas in place of COCO's, which are the default."""
    if protocol.keypoint_sigmas != COCO_SIGMAS:
        return protocol
    data = DataYaml(path)
    shape, sigmas = data.keypoint_shape, data.sigmas
    if sigmas is None and protocol.is_ultralytics and shape not in (None, (17, 3)):
        assert shape is not None
        sigmas = (1 / shape[0],) * shape[0]
    return protocol if sigmas is None else replace(protocol, keypoint_sigmas=sigmas)

"""Detections as training code holds them: a dictionary of arrays or tensors for each image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from snellen.core import options
from snellen.core.arrays import Array, Floats, Rows, as_array, end_to_end, joined, offsets_of
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind
from snellen.formats.objects.field_names import respellings, respelt
from snellen.geometry.boxes import BOX_FORMATS, to_xywh
from snellen.geometry.comparing import binary_masks
from snellen.geometry.masks import Masks
from snellen.geometry.runs import Runs

Images = Sequence[Mapping[str, Any]]
FIELDS = frozenset(
    {"labels", "scores", "boxes", "masks", "keypoints", "corners", "area", "iscrowd", "difficult"}
    | {"image_id", "width", "height"}
)
PADDING_LINE = "Skipped rows with a negative label and an empty shape, as padding."


def is_per_image(given: Any) -> bool:
    """Whether a value is a list of such dictionaries, and not of COCO results."""
    if not isinstance(given, list | tuple) or not given or not isinstance(given[0], Mapping):
        return False
    if "labels" not in given[0] and given[0].keys() & {
        "category_id",
        "bbox",
        "segmentation",
        "score",
    }:
        return False
    for position, image in enumerate(given):
        if type(image) is not dict and not isinstance(image, Mapping):
            cause = (
                f"Item {position} of a list of images is {type(image).__name__}, not a dictionary."
            )
            raise InputError(cause, "An image without objects has empty arrays.")
    return True


def ids_in(images: Images, side: str) -> list[Id] | None:
    """Each dictionary's ``image_id``, or None if none has one."""
    images = _with_usual_keys(images)
    if not any("image_id" in image for image in images):
        return None
    ids = []
    for position, image in enumerate(images):
        if (found := as_id(image.get("image_id"))) is None:
            cause = f'{side}[{position}]: "image_id" is {quote_for_message(image.get("image_id"))}.'
            raise InputError(cause, "Give every image a whole number or a name as its id.")
        ids.append(found)
    return ids


@dataclass(eq=False, repr=False)
class PerImage:
    """One side's arrays for some images, copied end to end."""

    side: str
    counts: Rows  # of each image's objects
    sizes: Floats  # width and height; NaN where unknown
    columns: dict[str, Array]
    masks: Masks | None = None
    had_padding: bool = False

    @property
    def nbytes(self) -> int:
        """The memory held."""
        text = 0 if self.masks is None else self.masks.text.nbytes
        return text + sum(column.nbytes for column in self.columns.values())

    @classmethod
    def of(
        cls,
        images: Images,
        side: str,
        shape: ShapeKind,
        marks: Sequence[str] = (),
        box_format: str | None = None,
    ) -> Self:
        """Copy what scoring needs. ``side`` is ``truth`` or ``predictions``.

        ``marks`` are the flags wanted of true objects. Boxes that state their own format are put
        in ``box_format``, which is how the user says that the others are.
        """
        images = _with_usual_keys(images)
        labels: list[Any] = [image.get("labels") for image in images]
        counts = _lengths(labels)
        if counts is None or (whole := end_to_end(labels)) is None or whole.ndim != 1:
            labels = _each(images, side, "labels")
            counts = [array.size for array in labels]
            whole = _stacked(labels, side, "labels", counts, (), None)
        columns: dict[str, Array] = {"labels": _class_ids(whole, side)}
        column = partial(_column, images, side, counts)
        if side == "truth":
            columns["area"] = column("area", (), np.nan)
            columns |= {key: column(key, (), 0) for key in marks}
        else:
            columns["scores"] = column("scores", ())
        if shape == "box":
            columns["boxes"] = column("boxes", (4,))
        elif shape == "rotated":
            corners = [_in_pairs(array) for array in _each(images, side, "corners", counts)]
            columns["corners"] = _stacked(corners, side, "corners", counts, (4, 2), np.float64)
        elif shape == "keypoints":
            columns["boxes"] = column("boxes", (4,), 0)
            columns["boxless"] = np.repeat(["boxes" not in image for image in images], counts)
            columns["keypoints"] = _poses(_each(images, side, "keypoints", counts), side, counts)
        if "boxes" in columns:
            _convert_tagged_boxes(images, counts, columns["boxes"], box_format or "xyxy")
        sizes = np.full((len(images), 2), np.nan)
        for position, image in enumerate(images):
            if "width" in image and "height" in image:
                sizes[position] = [
                    _dimension(image, side, position, key) for key in ("width", "height")
                ]
        masks = _masks(images, side, counts, sizes) if shape == "mask" else None
        arrays = cls(side, np.array(counts, np.int64), sizes, columns, masks)
        if columns["labels"].min(initial=0) < 0:
            arrays._drop_padding(box_format or "xyxy")
        return arrays

    def _drop_padding(self, box_format: str) -> None:
        """Batches of a fixed size are filled with rows of a negative label and no shape."""
        labels = self.columns["labels"]
        if self.masks is not None:
            is_empty = self.masks.survey(Workers(1))[0] == 0
        elif points := [key for key in ("keypoints", "corners") if key in self.columns]:
            is_empty = ~(np.ptp(self.columns[points[0]][:, :, :2], axis=1) > 0).any(axis=1)
        else:
            is_empty = ~(to_xywh(self.columns["boxes"].copy(), box_format)[:, 2:] > 0).any(axis=1)
        kept = np.flatnonzero((labels >= 0) | ~is_empty)
        self.had_padding = len(kept) < len(labels)
        owners = np.arange(len(self.counts)).repeat(self.counts)
        self.counts = np.bincount(owners[kept], minlength=len(self.counts))
        self.columns = {key: column[kept] for key, column in self.columns.items()}
        if self.masks is not None:
            self.masks = self.masks.take(kept)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The images of all the parts, in new arrays that a listing may change."""
        filled = [part for part in parts if part.counts.any()] or parts[:1]
        masks = [part.masks for part in filled if part.masks is not None]
        return cls(
            parts[0].side,
            joined([part.counts for part in parts]),
            joined([part.sizes for part in parts]),
            {
                key: np.concatenate([part.columns[key] for part in filled])
                for key in parts[0].columns
            },
            Masks.join(masks) if masks else None,
            any(part.had_padding for part in parts),
        )

    def listing(self, ids: list[Id]) -> RawAnnotations:
        """The same columns as a listing of images with these ids."""
        columns = self.columns
        images = np.arange(len(ids), dtype=np.int32).repeat(self.counts)
        listing = RawAnnotations(
            f"the {self.side}",
            "object" if self.side == "truth" else "prediction",
            Keys(ids, images),
            Keys.of(columns["labels"]),
            class_kind="label",
            box_format="xyxy",
            boxes=columns.get("boxes"),
            boxless=columns.get("boxless"),
            scores=columns.get("scores"),
            areas=columns.get("area"),
            masks=self.masks,
            poses=columns.get("keypoints"),
            locate=self._locate,
            inferred=(PADDING_LINE,) if self.had_padding else (),
        )
        for key, mark in (("iscrowd", "crowd"), ("difficult", "difficult")):
            if key in columns:
                setattr(listing, mark, listing.flags(columns[key], key))
        if "corners" in columns:
            listing.set_corners(columns["corners"])
        return listing

    def _locate(self, row: int) -> str:
        offsets = offsets_of(self.counts)
        position = np.searchsorted(offsets, row, side="right") - 1
        return f"{self.side}[{position}], row {row - offsets[position]}"


def _with_usual_keys(images: Images) -> Images:
    other_keys = set().union(*images) - FIELDS
    if other_keys and (new_names := respellings(other_keys, FIELDS)):
        return [respelt(image, new_names) for image in images]
    return images


def _convert_tagged_boxes(images: Images, counts: list[int], boxes: Floats, target: str) -> None:
    """torchvision's ``BoundingBoxes`` have a ``format``. ``boxes`` are changed in place."""
    stop = 0
    for image, count in zip(images, counts, strict=True):
        stop += count
        tag = getattr(image.get("boxes"), "format", None)
        if tag is None:
            continue
        source = str(getattr(tag, "name", tag)).lower()
        if source == target or source not in BOX_FORMATS:
            continue
        part = to_xywh(boxes[stop - count : stop], source)
        if target == "xyxy":
            part[:, 2:] += part[:, :2]
        elif target == "cxcywh":
            part[:, :2] += part[:, 2:] / 2


def _lengths(parts: list[Any]) -> list[int] | None:
    """The rows of each array or tensor; None if any part is something else."""
    try:
        return [part.shape[0] for part in parts]
    except (AttributeError, IndexError):
        return None


def _each(
    images: Images,
    side: str,
    key: str,
    counts: list[int] | None = None,
    default: float | None = None,
) -> list[Array]:
    """One key's array for each image. An image without objects need not have the key."""
    arrays = []
    for position, image in enumerate(images):
        value = image.get(key)
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            arrays.append(value)
        elif value is not None:
            arrays.append(as_array(value, f'{side}[{position}]["{key}"]'))
        elif counts is not None and (default is not None or not counts[position]):
            arrays.append(np.full((counts[position], 4 if key == "boxes" else 1), default or 0.0))
        elif image.keys() <= {"image_id", "width", "height"}:
            arrays.append(np.empty(0, np.int64))
        else:
            raise _missing(image, side, position, key)
    return arrays


def _missing(image: Mapping[str, Any], side: str, position: int, key: str) -> InputError:
    return InputError(f'{side}[{position}] has no "{key}".', f"Its keys: {listed(image)}.")


def _column(
    images: Images,
    side: str,
    counts: list[int],
    key: str,
    row: tuple[int, ...],
    default: float | None = None,
) -> Array:
    parts = [image.get(key) for image in images]
    whole = end_to_end(parts) if _lengths(parts) == counts else None
    if whole is not None and whole.shape[1:] == row:
        return np.ascontiguousarray(whole, np.float64)
    if default is not None and all(part is None for part in parts):
        return np.full((sum(counts), *row), default, np.float64)
    return _stacked(_each(images, side, key, counts, default), side, key, counts, row, np.float64)


def _stacked(
    arrays: list[Array], side: str, key: str, counts: list[int], row: tuple[int, ...], dtype: Any
) -> Array:
    """Join arrays that must have one ``row`` for each label."""
    parts = []
    for position, (array, count) in enumerate(zip(arrays, counts, strict=True)):
        shape = (count, *row)
        if array.shape != shape:
            if array.size == count == 0:
                continue
            if array.squeeze().shape != tuple(length for length in shape if length != 1):
                cause = f'{side}[{position}]["{key}"] has shape {array.shape}.'
                raise InputError(cause, f"With {count:,} labels, it must have shape {shape}.")
            array = array.reshape(shape)
        if count:
            parts.append(array)
    if not parts:
        return np.empty((0, *row), dtype or np.int64)
    return np.ascontiguousarray(np.concatenate(parts, dtype=dtype))


def _dimension(image: Mapping[str, Any], side: str, position: int, key: str) -> float:
    try:
        return options.number(0, 1e9, above=True)(image[key])
    except ValueError as error:
        raise InputError(f'{side}[{position}]["{key}"]: {error}') from None


def _class_ids(labels: Array, side: str) -> Rows:
    if (
        labels.dtype.kind == "f"
        and (wrong := ~(abs(labels) < 2**53) | (labels != labels.round())).any()
    ):
        cause = f'{side}: "labels" has the value {labels[wrong][0]}, which is not a class id.'
        raise InputError(cause, "Labels are whole numbers. Were they swapped with the scores?")
    return labels.astype(np.int64, copy=False)


def _in_pairs(corners: Array) -> Array:
    return corners.reshape(-1, 4, 2) if corners.shape[1:] == (8,) else corners


def _poses(arrays: list[Array], side: str, counts: list[int]) -> Floats:
    """Poses are N x K x 3 or N x 3K; predicted ones may be N x K x 2."""
    poses = []
    for array, count in zip(arrays, counts, strict=True):
        if array.ndim == 3 and array.shape[2] == 2 and side != "truth":
            array = np.concatenate([array, np.ones_like(array[:, :, :1])], axis=2)
        elif array.ndim == 2 and len(array) == count > 0 and array.shape[1] % 3 == 0:
            array = array.reshape(count, -1, 3)
        poses.append(array)
    points = next((pose.shape[-2] for pose in poses if pose.size and pose.ndim > 1), 1)
    return _stacked(poses, side, "keypoints", counts, (points, 3), np.float64)


def _masks(images: Images, side: str, counts: list[int], sizes: Floats) -> Masks:
    """Compress each image's masks, and take its size from them if it has none."""
    parts = [Masks.of_runs(Runs.of_pixels(np.zeros((0, 0, 0), bool)))]
    for position, (image, count) in enumerate(zip(images, counts, strict=True)):
        if count and image.get("masks") is None:
            raise _missing(image, side, position, "masks")
        what = f'{side}[{position}]["masks"]'
        pixels = binary_masks([] if image.get("masks") is None else image["masks"], what)
        if len(pixels) != count:
            cause = f"{what} has shape {pixels.shape}, but there are {count:,} labels."
            raise InputError(cause, "Masks are N x H x W, one for each label.")
        if not count:
            continue
        if np.isnan(sizes[position, 0]):
            sizes[position] = pixels.shape[:0:-1]
        parts.append(Masks.of_runs(Runs.of_pixels(pixels)))
    return Masks.join(parts)

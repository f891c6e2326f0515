"""Copy one key of every image's dictionary into a column, and check it on the way."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from snellen.core import options
from snellen.core.arrays import Array, Flags, Floats, Rows, as_array, end_to_end
from snellen.core.errors import InputError, listed
from snellen.core.ids import Id
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys
from snellen.formats.objects.field_names import respellings, respelt
from snellen.geometry.boxes import BOX_FORMATS, from_xywh, to_xywh
from snellen.geometry.masks.comparing import binary_masks
from snellen.geometry.masks.encoded import Masks
from snellen.geometry.masks.runs import Runs

# Values are arrays, tensors, lists or numbers.
ImageDicts = Sequence[Mapping[str, Any]]
IMAGE_KEYS = frozenset({"image_id", "width", "height"})
SHAPE_KEYS = frozenset({"boxes", "masks", "keypoints", "corners"})
KEYS = IMAGE_KEYS | SHAPE_KEYS | {"labels", "scores", "area", "iscrowd", "difficult"}


def with_usual_keys(images: ImageDicts) -> tuple[ImageDicts, set[str]]:
    """The dictionaries with ``iscrowd`` for ``isCrowd``, and so on, and all their keys."""
    keys: set[str] = set().union(*images)
    if keys <= KEYS:
        return images, keys
    new_names = respellings(keys - KEYS, KEYS)
    if not new_names:
        return images, keys
    return [respelt(image, new_names) for image in images], keys.union(new_names.values())


class DictColumns:
    """``side`` is ``truth`` or ``predictions``. The labels set each image's number of rows."""

    def __init__(self, images: ImageDicts, side: str) -> None:
        self._images, self._keys = with_usual_keys(images)
        self._side = side
        self.counts: list[int] = []
        self.names: list[Id] | None = None  # if the labels are text, ``labels`` are positions here
        self.labels = self._class_ids(self._count_labels())

    def _count_labels(self) -> Array:
        """Set ``counts``, and return the labels."""
        parts = [image.get("labels") for image in self._images]
        counts = _lengths(parts)
        if counts is not None:
            labels = end_to_end(parts)
            if labels is not None and labels.ndim == 1:
                self.counts = counts
                return labels
        if any(map(_starts_with_text, parts)):
            return self._count_names(parts)
        arrays = self._arrays("labels")
        self.counts = [array.size for array in arrays]
        return self._stack(arrays, "labels", (), None)

    def _count_names(self, parts: list[Any]) -> Array:
        """The same for labels that are text, which also sets ``names``."""
        names: list[Any] = []
        for position, part in enumerate(parts):
            if part is None and not self._images[position].keys() <= IMAGE_KEYS:
                raise self._missing(position, "labels")
            labels = [] if part is None else np.ravel(np.array(part, object)).tolist()
            if not all(isinstance(label, str) and label.strip() for label in labels):
                cause = f"{self._place(position, 'labels')} has a label that is not a name."
                raise InputError(cause, "Use names or numbers throughout.")
            names += labels
            self.counts.append(len(labels))
        self.names, codes = Keys.of_texts(names, lambda name: stem_id(name.strip()))
        return codes

    def _class_ids(self, labels: Array) -> Rows:
        if labels.dtype.kind == "f":
            wrong = ~(abs(labels) < 2**53) | (labels != labels.round())
            if wrong.any():
                raise InputError(
                    f'{self._side}: "labels" has the value {labels[wrong][0]}, which is not a'
                    " class id.",
                    "Labels are whole numbers. Were they swapped with the scores?",
                )
        return labels.astype(np.int64, copy=False)

    def numbers(self, key: str, row: tuple[int, ...] = (), default: float | None = None) -> Floats:
        """A column whose rows have the shape ``row``. With a ``default``, the key may be absent."""
        parts = [image.get(key) for image in self._images]
        whole = end_to_end(parts) if _lengths(parts) == self.counts else None
        if whole is not None and whole.shape[1:] == row:
            return np.ascontiguousarray(whole, np.float64)
        if default is not None and all(part is None for part in parts):
            return np.full((len(self.labels), *row), default, np.float64)
        return self._stack(self._arrays(key, default), key, row)

    def boxes(self, box_format: str, default: float | None = None) -> Floats:
        """torchvision's ``BoundingBoxes`` state their format, and are put in ``box_format``."""
        boxes = self.numbers("boxes", (4,), default)
        stop = 0
        for image, count in zip(self._images, self.counts, strict=True):
            stop += count
            tag = getattr(image.get("boxes"), "format", None)
            if tag is None:
                continue
            stated = str(getattr(tag, "name", tag)).lower()
            if stated != box_format and stated in BOX_FORMATS:
                from_xywh(to_xywh(boxes[stop - count : stop], stated), box_format)
        return boxes

    def has(self, key: str) -> bool:
        """Whether any image has a key."""
        return key in self._keys

    def lacks(self, key: str) -> Flags:
        """The rows of the images that do not have a key."""
        return np.array([key not in image for image in self._images], bool).repeat(self.counts)

    def corners(self) -> Floats:
        """From N x 4 x 2 or N x 8."""
        arrays = [
            array.reshape(-1, 4, 2) if array.shape[1:] == (8,) else array
            for array in self._arrays("corners")
        ]
        return self._stack(arrays, "corners", (4, 2))

    def poses(self) -> Floats:
        """From N x K x 3 or N x 3K; predicted ones may be N x K x 2."""
        poses = []
        for array, count in zip(self._arrays("keypoints"), self.counts, strict=True):
            if array.ndim == 3 and array.shape[2] == 2 and self._side != "truth":
                array = np.concatenate([array, np.ones_like(array[:, :, :1])], axis=2)
            elif array.ndim == 2 and len(array) == count > 0 and array.shape[1] % 3 == 0:
                array = array.reshape(count, -1, 3)
            poses.append(array)
        points = next((pose.shape[-2] for pose in poses if pose.size and pose.ndim > 1), 1)
        return self._stack(poses, "keypoints", (points, 3))

    def image_sizes(self) -> Floats:
        """Each image's width and height; NaN where it states none."""
        sizes = np.full((len(self._images), 2), np.nan)
        for position, image in enumerate(self._images):
            if "width" in image and "height" in image:
                sizes[position] = self._pixels(position, "width"), self._pixels(position, "height")
        return sizes

    def _pixels(self, position: int, key: str) -> float:
        try:
            return options.number(0, 1e9, above=True)(self._images[position][key])
        except ValueError as error:
            raise InputError(f"{self._place(position, key)}: {error}") from None

    def masks(self, image_sizes: Floats) -> Masks:
        """Compress each image's masks. An unknown one of ``image_sizes`` is set from them."""
        parts = [Masks.of_runs(Runs.of_pixels(np.zeros((0, 0, 0), bool)))]
        for position, (image, count) in enumerate(zip(self._images, self.counts, strict=True)):
            given = image.get("masks")
            if count and given is None:
                raise self._missing(position, "masks")
            place = self._place(position, "masks")
            pixels = binary_masks([] if given is None else given, place)
            if len(pixels) != count:
                cause = f"{place} has shape {pixels.shape}, but there are {count:,} labels."
                raise InputError(cause, "Masks are N x H x W, one for each label.")
            if not count:
                continue
            if np.isnan(image_sizes[position, 0]):
                _, height, width = pixels.shape
                image_sizes[position] = width, height
            parts.append(Masks.of_runs(Runs.of_pixels(pixels)))
        return Masks.join(parts)

    def _arrays(self, key: str, default: float | None = None) -> list[Array]:
        """One key's array for each image. An image without objects need not have the key."""
        arrays = []
        for position, image in enumerate(self._images):
            value = image.get(key)
            if type(value) is np.ndarray and value.dtype.kind in "biuf":
                arrays.append(value)
            elif value is not None:
                arrays.append(as_array(value, self._place(position, key)))
            elif default is not None:
                width = 4 if key == "boxes" else 1
                arrays.append(np.full((self.counts[position], width), default, np.float64))
            elif image.keys() <= IMAGE_KEYS or (key != "labels" and not self.counts[position]):
                arrays.append(np.empty(0, np.int64))
            else:
                raise self._missing(position, key)
        return arrays

    def _stack(
        self,
        arrays: list[Array],
        key: str,
        row: tuple[int, ...],
        dtype: DTypeLike | None = np.float64,
    ) -> Array:
        """Join arrays that must have one ``row`` for each label."""
        parts = []
        for position, (array, count) in enumerate(zip(arrays, self.counts, strict=True)):
            shape = (count, *row)
            if array.shape != shape:
                if array.size == count == 0:
                    continue
                if array.squeeze().shape != tuple(length for length in shape if length != 1):
                    cause = f"{self._place(position, key)} has shape {array.shape}."
                    raise InputError(cause, f"With {count:,} labels, it must have shape {shape}.")
                array = array.reshape(shape)
            if count:
                parts.append(array)
        if not parts:
            return np.empty((0, *row), dtype or np.int64)
        return np.ascontiguousarray(np.concatenate(parts, dtype=dtype))

    def _place(self, position: int, key: str) -> str:
        return f'{self._side}[{position}]["{key}"]'

    def _missing(self, position: int, key: str) -> InputError:
        cause = f'{self._side}[{position}] has no "{key}".'
        return InputError(cause, f"Its keys: {listed(self._images[position])}.")


def _starts_with_text(labels: object) -> bool:
    if isinstance(labels, np.ndarray):
        labels = labels.ravel()[:1].tolist()
    if isinstance(labels, list | tuple) and labels:
        labels = labels[0]
    return isinstance(labels, str)


def _lengths(parts: list[Any]) -> list[int] | None:
    """The rows of each array or tensor; None if any part is something else."""
    try:
        return [part.shape[0] for part in parts]
    except (AttributeError, IndexError):
        return None

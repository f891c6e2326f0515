"""Read pictures from images, arrays and volumes."""

import struct
import zlib
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Floats, as_array, is_tensor
from snellen.core.errors import InputError
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.images import Decoder, colours_in, colours_of, labels_of
from snellen.formats.npy import read_npy
from snellen.formats.source import unreadable

MAP_ENDINGS = IMAGE_ENDINGS | {".npy"}
VOLUME_ENDINGS = frozenset({".nii", ".nii.gz", ".nrrd", ".nhdr"})


class Picture(NamedTuple):
    """Values, with what messages call them and what their header says."""

    name: str
    values: Any  # an array, or a tensor that is not on the CPU
    spacing: tuple[float, ...] | None = None
    directions: Floats | None = None  # each axis's, then the origin: right, anterior, superior


def picture_of(source: Any, name: str, decode: Decoder = labels_of) -> Picture:
    """Read a path, or take an array. ``decode`` says what an image file's pixels stand for."""
    if decode is colours_of and hasattr(source, "getbands"):  # NumPy would take a palette's indexes
        return Picture(name, colours_in(source, name))
    if not isinstance(source, str):
        on_device = is_tensor(source) and source.device.type != "cpu"
        return Picture(name, source.detach() if on_device else as_array(source, name))
    try:
        if (ending := ending_of(source)) in VOLUME_ENDINGS:
            from snellen.formats.volumes import read_volume

            return Picture(source, *read_volume(source))
        if ending == ".npy":
            return Picture(source, read_npy(source))
        with open(source, "rb") as file:
            return Picture(source, decode(file.read(), source))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise unreadable(source, error) from None
    except InputError:
        raise
    except (OSError, ValueError, EOFError, SyntaxError, struct.error, zlib.error) as error:
        raise InputError(f"{source} cannot be read: {error}", "Is it damaged or cut off?") from None


def whole_labels(picture: Picture) -> Any:
    """The values as integers, which they must equal."""
    values = picture.values
    if not has_floats(values):
        return values
    if not is_whole(values):
        cause = f"{picture.name} has values that are not integers."
        raise InputError(
            cause, "Give labels: threshold scores, and resize only by nearest neighbour."
        )
    return values.long() if is_tensor(values) else values.astype(np.int64)


def has_floats(values: Any) -> bool:
    """For an array or a tensor."""
    return bool(values.is_floating_point() if is_tensor(values) else values.dtype.kind == "f")


def is_whole(values: Any) -> bool:
    """Whether floats are all finite whole numbers."""
    return bool((values == values.round()).all()) and float(abs(values).max()) < 2**53


def require_alike(truth: Picture, predicted: Picture, axes: tuple[int, ...]) -> None:
    """Maps must have one size, and one of the given numbers of axes."""
    shapes = [" x ".join(map(str, side.values.shape)) for side in (truth, predicted)]
    if shapes[0] != shapes[1]:
        cause = f"{predicted.name} has the size {shapes[1]}, but {truth.name} has {shapes[0]}."
        raise InputError(cause, "Nothing is resized: bring the prediction to the truth's size.")
    if truth.values.ndim not in axes or 0 in truth.values.shape:
        wanted = " or ".join(map(str, axes))
        cause = f"{truth.name} has the shape [{shapes[0]}], not {wanted} axes of pixels."
        raise InputError(cause, "Give a label for each pixel. For volumes, use the task overlap.")

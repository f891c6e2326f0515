"""Read pictures from images, arrays and volumes."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, Floats, as_array, is_tensor
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.images.decoded import Decoded
from snellen.formats.images.decoding import decode_image, decode_pillow
from snellen.formats.images.orientation import SIDEWAYS, as_displayed
from snellen.formats.images.pixel_values import Decoder, labels_of, stored_values
from snellen.formats.npy import read_npy
from snellen.formats.source import unreadable
from snellen.geometry.labels.label_runs import LabelRuns

if TYPE_CHECKING:
    from PIL.Image import Image

MAP_ENDINGS = IMAGE_ENDINGS | {".npy"}
VOLUME_ENDINGS = frozenset({".mha", ".mhd", ".nii", ".nii.gz", ".nrrd", ".nhdr"})
DATA_FILE_ENDINGS = frozenset({".raw", ".zraw"})  # of the files that .mhd and .nhdr headers name
DAMAGE = (OSError, ValueError, EOFError, SyntaxError, OverflowError, struct.error, zlib.error)


class Picture(NamedTuple):
    """Values, with what messages call them and what their file says of them."""

    name: str
    values: ArrayOrTensor
    spacing: tuple[float, ...] | None = None
    # 4 x 3, if the header places the volume: three axes' unit vectors, then the origin (NaN if not
    # given), as right, anterior, superior. The third axis of a 2D image is its normal.
    directions: Floats | None = None
    palette: Array | None = None  # colours x 3 bytes; the values are then indexes
    lossy: str = ""  # such as "a JPEG"
    is_colour: bool = False  # the values are height x width x 3, from an image that is not grey
    is_rescaled: bool = False  # a NIfTI header's slope made floats of stored integers
    orientation: int = 1  # EXIF's, not yet applied: see ``turned_alike``
    has_alpha: bool | None = None  # whether a photograph's last band is alpha; None for arrays
    is_rgb: bool = False  # the file has three channels, even if they are equal


def stored_picture(source: object, name: str, *, as_runs: bool = False) -> Picture:
    """The stored values of a path, an array, a tensor or a Pillow image, whatever they mean.

    With ``as_runs``, the values of a PNG may be ``LabelRuns``.
    """
    found = read_source(source, name, as_runs)
    if isinstance(found, Picture):
        return found
    name = source if isinstance(source, str) else name
    values, is_colour = stored_values(found, name)
    return Picture(
        name,
        _whole_map(found, values),
        palette=found.palette,
        lossy=found.lossy,
        is_colour=is_colour,
        is_rgb=found.values.shape[2:] in ((3,), (4,)) and (is_colour or values.ndim == 2),
        orientation=found.orientation,
    )


def picture_of(
    source: object, name: str, decode: Decoder = labels_of, *, as_runs: bool = False
) -> Picture:
    """Read a path, or take an array. ``decode`` says what an image's pixels stand for."""
    found = read_source(source, name, as_runs)
    if isinstance(found, Picture):
        return found
    name = source if isinstance(source, str) else name
    return Picture(
        name,
        _whole_map(found, decode(found, name)),
        palette=found.palette if decode is labels_of else None,
        lossy=found.lossy,
        orientation=found.orientation,
    )


def _whole_map(image: Decoded, values: Array) -> ArrayOrTensor:
    """``values`` has one for each of the image's own, which may each stand for a run."""
    return values if image.runs is None else LabelRuns(image.runs, values[0])


def read_source(source: object, name: str, as_runs: bool = False) -> Picture | Decoded:
    """An image is decoded. Arrays and volumes need no interpreting, and are pictures at once."""
    if hasattr(source, "getbands"):
        with faults_named(name):
            return decode_pillow(cast("Image", source))
    if not isinstance(source, str):
        return Picture(name, _array_or_device_tensor(source, name))
    ending = ending_of(source)
    with faults_named(source):
        if ending in VOLUME_ENDINGS:
            from snellen.formats.images.volumes import read_volume

            values, spacing, directions, is_rescaled = read_volume(source)
            return Picture(source, values, spacing, directions, is_rescaled=is_rescaled)
        if ending == ".npy":
            return Picture(source, read_npy(source))
        return decode_image(_content_of(source), source, as_runs)


def _content_of(path: str) -> bytes:
    """In four system calls, where ``open`` makes seven. At each, threads contend for the GIL."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        size = os.fstat(descriptor).st_size
        content = os.read(descriptor, size + 1)
        if len(content) == size:
            return content
        with open(descriptor, "rb", closefd=False) as file:  # a pipe, or more than one call gives
            return content + file.read()
    finally:
        os.close(descriptor)


def _array_or_device_tensor(source: object, name: str) -> ArrayOrTensor:
    if is_tensor(source) and source.device.type != "cpu":
        return source.detach()
    return as_array(source, name)


@contextmanager
def faults_named(name: str) -> Iterator[None]:
    """Turn the errors of the system and of decoders into messages that name the file."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise unreadable(name, error) from None
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{name} cannot be read: {error}", "Is it damaged or cut off?") from None


def turned_alike(
    truth: Picture, predicted: Picture, orientation: str | None, *, may_resize: bool = False
) -> tuple[Picture, Picture]:
    """Settle EXIF orientations, given the user's ``orientation_option``.

    Equal tags change nothing. Where they differ, one side may have been turned by the program
    that wrote it, so the sizes must show whether it was, or the user must say. They show
    nothing if the prediction ``may_resize``.
    """
    if orientation is None and truth.orientation != predicted.orientation:
        if may_resize:
            raise _unsettled_orientation(truth, predicted)
        orientation = _only_fitting_orientation(truth, predicted)
    if orientation == "displayed":
        truth, predicted = _displayed(truth), _displayed(predicted)
    if truth.orientation == predicted.orientation:
        return truth, predicted
    return truth._replace(orientation=1), predicted._replace(orientation=1)


def _displayed(picture: Picture) -> Picture:
    if picture.orientation == 1:
        return picture
    values = np.ascontiguousarray(as_displayed(np.asarray(picture.values), picture.orientation))
    return picture._replace(values=values, orientation=1)


def _only_fitting_orientation(truth: Picture, predicted: Picture) -> str:
    true_size, predicted_size = truth.values.shape[:2], predicted.values.shape[:2]
    swaps_sides = (truth.orientation in SIDEWAYS) != (predicted.orientation in SIDEWAYS)
    fits_displayed = true_size == (predicted_size[::-1] if swaps_sides else predicted_size)
    if not fits_displayed:
        return "stored"
    if true_size != predicted_size:
        return "displayed"
    raise _unsettled_orientation(truth, predicted)


def _unsettled_orientation(truth: Picture, predicted: Picture) -> InputError:
    return InputError(
        _orientations_differ(truth, predicted),
        "If your images were read with OpenCV, which applies the orientation, give"
        f" {option_flag('orientation', 'displayed')}.",
        "If they were read with Pillow or MATLAB, which ignore it, give"
        f" {option_flag('orientation', 'stored')}.",
    )


def _orientations_differ(truth: Picture, predicted: Picture) -> str:
    tagged, other = (predicted, truth) if truth.orientation == 1 else (truth, predicted)
    return (
        f"{tagged.name} has the EXIF orientation {tagged.orientation}, so it is displayed rotated"
        f" or mirrored, but {other.name} does not have it."
    )


def whole_labels(picture: Picture) -> ArrayOrTensor:
    """The values as integers, which they must equal."""
    values = picture.values
    if not has_floats(values):
        return values
    if not is_whole(values):
        cause = f"{picture.name} has values that are not integers."
        raise InputError(
            cause,
            "Give integer labels. Apply a threshold to scores, and resize labels only by"
            " nearest neighbour.",
        )
    return values.long() if is_tensor(values) else values.astype(np.int64)


def has_floats(values: ArrayOrTensor) -> bool:
    """For an array or a tensor."""
    return bool(values.is_floating_point() if is_tensor(values) else values.dtype.kind == "f")


def is_whole(values: ArrayOrTensor) -> bool:
    """Whether floats are all finite whole numbers."""
    return bool((values == values.round()).all()) and float(abs(values).max()) < 2**53


def require_alike(truth: Picture, predicted: Picture, axes: tuple[int, ...]) -> None:
    """Maps must have one size, and one of the given numbers of axes."""
    if truth.orientation != predicted.orientation:
        raise InputError(
            _orientations_differ(truth, predicted),
            "Save both without an EXIF orientation, rotated in the same way.",
        )
    shape = truth.values.shape
    if shape == predicted.values.shape and len(shape) in axes and 0 not in shape:
        return
    shapes = [" x ".join(map(str, side.values.shape)) for side in (truth, predicted)]
    if shapes[0] != shapes[1]:
        cause = f"{predicted.name} has the size {shapes[1]}, but {truth.name} has {shapes[0]}."
        raise InputError(
            cause, "snellen does not resize. Resize the prediction to the size of the ground truth."
        )
    if truth.values.ndim not in axes or 0 in truth.values.shape:
        wanted = " or ".join(map(str, axes))
        cause = f"{truth.name} has the shape [{shapes[0]}], but needs {wanted} axes of pixels."
        raise InputError(cause, "Give a label for each pixel. For volumes, use the task overlap.")

"""Bring a case's truth and prediction onto one grid of pixels, and find its spacing."""

from dataclasses import dataclass

import numpy as np

from snellen.core import options
from snellen.core.errors import InputError
from snellen.core.options import input_option, option_flag
from snellen.core.signature import setting_text
from snellen.formats.images.maps import Picture, require_alike
from snellen.formats.label_maps.options import LabelOptions

Spacing = tuple[float, ...]


@dataclass(eq=False, repr=False, kw_only=True)
class GridOptions(LabelOptions):
    """Where headers are not to be believed, or do not say enough."""

    ignore_origin: bool = input_option(
        False,
        options.switch,
        "compare volumes voxel by voxel, even if the origins in their headers differ",
        saved=True,
    )
    header_axes: str | None = input_option(
        None,
        options.one_of("xy", "yx"),
        "if only one of two files has a header, the order of that file's axes. xy: width first, as"
        " SimpleITK saves it. yx: height first",
        "xy|yx",
        saved=True,
    )


def aligned(truth: Picture, other: Picture, reading: GridOptions) -> Picture:
    """``other`` with its axes in the truth's order. Both have lost their axes of length 1."""
    _require_one_place(truth, other, reading.ignore_origin)
    if _is_reversed(truth, other, reading.header_axes):
        spacing = other.spacing and other.spacing[::-1]
        other = other._replace(values=other.values.T, spacing=spacing)
    require_alike(truth, other, (2, 3))
    return other


def flat_axis(picture: Picture) -> int | None:
    """The axis of length 1 that makes a volume a plane."""
    shape = tuple(picture.values.shape)
    return shape.index(1) if len(shape) == 3 and 1 in shape else None


def as_plane(picture: Picture) -> Picture:
    """Without a spatial axis of length 1, which is no dimension."""
    axis = flat_axis(picture)
    if axis is None:
        return picture
    directions = picture.directions
    if directions is not None:  # a plane's third axis is its normal
        directions = directions[[*(at for at in range(3) if at != axis), axis, 3]]
    return picture._replace(
        values=picture.values.squeeze(axis),
        spacing=without_axis(picture.spacing, axis),
        directions=directions,
    )


def without_axis(spacing: Spacing | None, axis: int | None) -> Spacing | None:
    """A volume's spacing, for the plane that is left without one of its axes."""
    if spacing is None or axis is None or len(spacing) != 3:
        return spacing
    return spacing[:axis] + spacing[axis + 1 :]


def spacing_of(truth: Picture, predicted: Picture, given: Spacing | None) -> Spacing:
    """The user's spacing, or the headers', which must agree."""
    axes = truth.values.ndim
    spacing = given or truth.spacing or predicted.spacing or (1.0,) * axes
    if len(spacing) != axes or not all(0 < step < np.inf for step in spacing):
        cause = f"The spacing {setting_text(spacing)} does not fit the {axes} axes of {truth.name}."
        raise InputError(cause, "Give a size for each axis with --spacing (spacing= in Python).")
    other = spacing if given else predicted.spacing or spacing
    if other is spacing:
        return spacing
    if len(other) != axes or not np.allclose(other, spacing, rtol=1e-4, atol=0):
        raise InputError(
            f"{predicted.name} has the spacing {setting_text(other)},"
            f" but {truth.name} has {setting_text(spacing)}.",
            f"If only its header is wrong, use {option_flag('spacing', setting_text(spacing))}.",
        )
    return spacing


def _require_one_place(truth: Picture, other: Picture, ignores_origin: bool) -> None:
    if truth.directions is None or other.directions is None:
        return
    axes = truth.values.ndim
    if not np.allclose(truth.directions[:axes], other.directions[:axes], atol=1e-2):
        cause = f"{other.name} has another orientation than {truth.name}."
        raise InputError(
            cause, "Save it with the affine of the ground truth, and resample it if necessary."
        )
    shift = other.directions[3] - truth.directions[3]
    voxels = truth.directions[:axes] @ shift / (truth.spacing or 1.0)
    if (abs(voxels) > 0.5).any() and not ignores_origin:
        raise InputError(
            f"The origin of {other.name} is {np.linalg.norm(shift):.3g} away from that of"
            f" {truth.name}, so their voxels are not in the same places.",
            "Resample it onto the ground truth's grid.",
            f"If only its header is wrong, use {option_flag('ignore_origin')}.",
        )


def _is_reversed(truth: Picture, other: Picture, header_axes: str | None) -> bool:
    """Whether an image or an array, and a file with a header list their axes in opposite orders.

    SimpleITK and pynrrd put an image's columns on the header's first axis. nibabel puts its rows.
    """
    image, volume = (truth, other) if truth.spacing is None else (other, truth)
    if image.spacing is not None or volume.spacing is None:
        return False
    if header_axes is not None:
        return header_axes == "xy"
    fits_as_stored = image.values.shape == volume.values.shape
    fits_reversed = image.values.shape == volume.values.shape[::-1]
    if fits_as_stored and fits_reversed:
        raise InputError(
            f"{volume.name} fits {image.name} both as it is and transposed.",
            "If its first axis is the image's width, as SimpleITK writes it, use"
            f" {option_flag('header_axes', 'xy')}.",
            f"If it is the same array saved by nibabel, use {option_flag('header_axes', 'yx')}.",
        )
    return bool(fits_reversed)

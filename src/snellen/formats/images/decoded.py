"""What every image decoder gives, and the limits on what a header may claim."""

import math
import os
from collections.abc import Iterable
from typing import NamedTuple

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.geometry.labels.label_runs import RunLayout

MOST_PIXELS = 170_000_000  # in one image
MOST_VOXELS = 2**31  # in one volume
MOST_INFLATION = 1032  # no deflate stream grows by a larger factor


class Decoded(NamedTuple):
    """An image's samples as they are stored, and what its file says of them."""

    values: Array  # height x width, or x bands; pages come first in a volume
    bits: int = 0  # of a grey sample, where they are fewer than 8
    palette: Array | None = None  # colours x 3; the values are then indexes
    palette_alpha: Array | None = None  # the opacity of the palette's first colours
    transparent: tuple[int, ...] | None = None  # the one grey or RGB value that is not opaque
    has_alpha: bool = False  # the last band is alpha
    white_is_zero: bool = False
    lossy: str = ""  # such as "a JPEG"
    orientation: int = 1  # EXIF's, which has not been applied
    is_volume: bool = False
    has_bands: bool = False  # of a volume: its last axis holds each voxel's bands
    may_be_volume: bool = False  # its bands are an axis of the array that was saved
    runs: RunLayout | None = None  # the values are then one row, with a pixel for each run


def limit_pixels(pixels: int, name: str) -> None:
    """Refuse an image that is too large."""
    if pixels > MOST_PIXELS:
        raise InputError(f"{name} has more pixels than the limit of {MOST_PIXELS:,}.")


def limit_voxels(shape: Iterable[int], name: str) -> None:
    """Refuse a volume that is too large."""
    if math.prod(map(int, shape)) > MOST_VOXELS:
        raise InputError(f"{name} has more voxels than the limit of {MOST_VOXELS:,}.")


def too_short(claimed: int) -> ValueError:
    """The fault of a file that cannot hold as many bytes as its header claims."""
    return ValueError(f"it is too short for the {claimed:,} bytes of values that its header gives.")


def data_file_of(header_path: str, named: str) -> str:
    """The path of the file that a detached header names, which must be within its folder.

    The name is judged as written, so the file may be a link, as in git-annex and DVC.
    """
    parts = named.replace("\\", "/").split("/")
    if not parts[0] or ":" in parts[0] or ".." in parts:
        raise InputError(
            f"{header_path} names the data file {named}, which is outside its folder.",
            "Put the data beside the header, and name it there without a folder.",
        )
    path = os.path.join(os.path.dirname(header_path), named)
    if not os.path.isfile(path):
        raise InputError(
            f"{header_path} names the data file {named}, which is missing.",
            "Put it beside the header.",
        )
    return path

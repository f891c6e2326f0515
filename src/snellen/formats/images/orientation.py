"""EXIF orientations. Viewers and OpenCV apply them; Pillow, MATLAB and torchvision do not."""

import struct

from snellen.core import options
from snellen.core.arrays import Array

ORIENTATION_TAG = 0x0112
SIDEWAYS = (5, 6, 7, 8)  # the orientations that swap width and height


def orientation_option() -> str | None:
    """The field ``orientation`` of a task's reading options."""
    return options.input_option(
        None,
        options.one_of("stored", "displayed"),
        "how to read images that have an EXIF orientation. stored: ignore the tag. displayed:"
        " rotate or mirror them as the tag says",
        "stored|displayed",
        saved=True,
    )


def valid_orientation(tag: object) -> int:
    """Viewers take any value but 1 to 8 as upright."""
    return int(tag) if isinstance(tag, int) and 1 <= tag <= 8 else 1


def exif_orientation(exif: bytes) -> int:
    """The orientation in a block of EXIF data. Viewers ignore a block that they cannot read."""
    if not exif:
        return 1
    from PIL import Image

    tags = Image.Exif()
    try:
        tags.load(exif)
        return valid_orientation(tags.get(ORIENTATION_TAG))
    except (SyntaxError, ValueError, OSError, struct.error):
        return 1


def as_displayed(values: Array, orientation: int) -> Array:
    """A view of height x width (x bands), turned as a viewer shows it."""
    if orientation in SIDEWAYS:
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values

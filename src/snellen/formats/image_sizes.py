"""Images' sizes, from their headers alone."""

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError


def sizes_of(paths: list[str]) -> Floats:
    """The width and height as displayed, so after any EXIF rotation."""
    import imagesize

    sizes = np.empty((len(paths), 2))
    for row, path in enumerate(paths):
        sizes[row] = size = imagesize.get(path, exif_rotation=True)
        if min(size) <= 0:
            raise InputError(f"{path}: no size can be read from its header.", "Is it damaged?")
    return sizes

"""The sizes of thousands of images, most of which are plain JPEGs, as detection sets are."""

import numpy as np

from snellen.core.arrays import Floats
from snellen.formats.images.sizes import sizes_of

HEAD = 1024  # bytes that are read of each file
FRAMES = (0xC0, 0xC1, 0xC2)  # the markers of baseline, extended and progressive images
# JFIF, quantisation and Huffman tables, and comments. Not EXIF, which may turn the image.
PLAIN_SEGMENTS = (0xE0, 0xDB, 0xC4, 0xFE)


def sizes_of_many(paths: list[str]) -> Floats:
    """The same as ``sizes_of``, which is left every file that is not plain."""
    sizes = np.array(list(map(_plain_size, paths)), np.float64).reshape(-1, 2)
    others = np.flatnonzero(~sizes.all(axis=1))
    if len(others):
        sizes[others] = sizes_of([paths[row] for row in others.tolist()])
    return sizes


def _plain_size(path: str) -> tuple[int, int]:
    """The width and height, or zeros."""
    if not path.endswith((".jpg", ".jpeg", ".JPG", ".JPEG")):
        return 0, 0
    try:
        with open(path, "rb", buffering=0) as file:
            head = file.read(HEAD)
    except OSError:
        return 0, 0
    size = 0, 0
    at = 2 if head.startswith(b"\xff\xd8") else len(head)
    while at + 9 <= len(head) and head[at] == 0xFF:
        marker = head[at + 1]
        if marker == 0xDA:  # the pixels start, so no EXIF can follow
            return size
        if marker in FRAMES:
            size = head[at + 7] << 8 | head[at + 8], head[at + 5] << 8 | head[at + 6]
        elif marker not in PLAIN_SEGMENTS:
            break
        at += 2 + (head[at + 2] << 8 | head[at + 3])
    return 0, 0

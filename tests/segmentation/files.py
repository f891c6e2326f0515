"""Small masks, and ways of saving them."""

from pathlib import Path

import nibabel
import numpy as np
from PIL import Image

RED, GREEN, BLUE, BLACK, WHITE = (200, 0, 0), (0, 200, 0), (0, 0, 200), (0, 0, 0), (255,) * 3


def square(top=4, left=4, side=8, shape=(20, 24)):
    """A mask of 0 and 1."""
    mask = np.zeros(shape, np.uint8)
    mask[top : top + side, left : left + side] = 1
    return mask


def two_squares(first=1, second=2):
    return (square() * first + square(12, 14, 6) * second).astype(np.uint8)


def save(path, values, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path, **options)
    return str(path)


def save_with_palette(path, indexes, colours):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(indexes.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    image.save(path)
    return str(path)


def save_in_colour(path, labels, colours):
    return save(path, np.array(colours, np.uint8)[labels])


def save_nifti(path, values, origin=(0, 0, 0), spacing=(1, 1, 1), stored_as=None):
    affine = np.diag([*spacing, 1.0])
    affine[:3, 3] = origin
    image = nibabel.Nifti1Image(values, affine)
    if stored_as:
        image.set_data_dtype(stored_as)
    nibabel.save(image, path)
    return str(path)

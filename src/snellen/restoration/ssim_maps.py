"""The SSIM of each window of one pair of images."""

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.input_types import Pictures
from snellen.restoration.task import Restoration


def ssim_map_of_pair(task: Restoration, truth: Pictures, prediction: Pictures) -> Array:
    """What the public ``ssim_map`` does."""
    samples = task.pair(truth, prediction, None)
    if len(samples.ids) != 1:
        raise InputError(f"ssim_map takes one pair of images, not {len(samples.ids):,}.")
    return task.ssim_maps(samples, slice(1))[0]

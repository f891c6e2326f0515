"""PSNR, SSIM, MS-SSIM and LPIPS of images against their originals. See ``docs/restoration.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.arrays import Array
from snellen.core.describing import documented
from snellen.core.errors import InputError
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.restoration.protocols import PROTOCOLS, RestorationProtocol
from snellen.restoration.task import Restoration

__all__ = ["PROTOCOLS", "Evaluator", "RestorationProtocol", "evaluate", "ssim_map"]


@documented(Restoration)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Score restored images against their originals. Each metric is a mean over the images.

    Parameters
    ----------
    truth, predictions
        Paths of images or folders, arrays (B x) H x W (x C), tensors (B x) C x H x W, or lists.

    References
    ----------
    Wang and others (2004), IEEE Transactions on Image Processing 13(4). doi:10.1109/TIP.2003.819861

    Examples
    --------
    >>> import numpy as np
    >>> grey = np.full((16, 16), 0.5)
    >>> round(evaluate(grey, grey + 0.1, data_range=1)["PSNR"], 6)
    20.0
    """
    return with_warnings(Restoration(**options).evaluate(truth, predictions))


@documented(Restoration)
def ssim_map(truth: Any, prediction: Any, **options: Any) -> Array:
    """The SSIM of every window that lies wholly inside one pair of images.

    Returns
    -------
    array of float32, height x width x channels
        Smaller than the image by the window's side less 1. Its mean is the pair's SSIM.

    Examples
    --------
    >>> import numpy as np
    >>> ssim_map(*np.zeros((2, 16, 20), np.uint8)).shape
    (6, 10, 1)
    """
    task = Restoration(**options)
    if (count := len((samples := task.pair(truth, prediction, None)).ids)) != 1:
        raise InputError(f"ssim_map takes one pair of images, not {count:,}.")
    return task.ssim_maps(samples, slice(1))[0]


@documented(Restoration)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes, and keeps no pixels."""

    task_type = Restoration

"""Compare masks that a caller holds as pixels."""

import numpy as np
from numpy.typing import ArrayLike

from snellen.core import options
from snellen.core.arrays import Array, ArrayOrTensor, Floats, as_array, is_tensor
from snellen.core.errors import InputError
from snellen.geometry.boxes import as_matrix, crowd_flags
from snellen.geometry.masks.runs import Runs
from snellen.geometry.pairs import Candidates


def mask_iou(
    truth: ArrayLike,
    predictions: ArrayLike,
    *,
    crowd: ArrayLike | None = None,
    boundary: float | None = None,
) -> Floats:
    """Intersection over union of every true mask with every predicted one.

    Parameters
    ----------
    truth, predictions : array or tensor, N x H x W and M x H x W
        Booleans, or integers that are 0 outside and one value inside.
        Floats are probabilities, and are inside
        when above 0.5. A single mask may be H x W.
    crowd : N booleans, optional
        Against these true masks the divisor is the prediction's own area, as in COCO.
    boundary : float, optional
        Compare only the bands inside the outlines, this fraction of the image's diagonal deep.
        Boundary IoU uses 0.02.

    Returns
    -------
    array of float64, N x M
        NaN where the divisor is 0, as for two empty masks.

    References
    ----------
    Cheng and others (2021), Boundary IoU. arXiv:2103.16562

    Examples
    --------
    >>> mask_iou([[1, 1, 0], [1, 1, 0]], [[0, 1, 1], [0, 1, 1]]).tolist()
    [[0.3333333333333333]]
    """
    true_pixels = binary_masks(truth, "truth")
    predicted_pixels = binary_masks(predictions, "predictions")
    true_size, size = true_pixels.shape[1:], predicted_pixels.shape[1:]
    if true_size != size and len(true_pixels) and len(predicted_pixels):
        raise InputError(f"The true masks have size {true_size}, but the predicted ones {size}.")
    true, predicted = Runs.of_pixels(true_pixels), Runs.of_pixels(predicted_pixels)
    if boundary is not None:
        ratio = options.checked("boundary", boundary, options.number(0, 1, above=True))
        true, predicted = true.boundaries(ratio), predicted.boundaries(ratio)
    crowds = crowd_flags(crowd, len(true_pixels))
    rows, true_rows = Candidates.every(len(predicted_pixels), len(true_pixels)).rows()
    overlaps = predicted.iou(rows, true, true_rows, crowds[true_rows])
    return as_matrix(overlaps, true.areas(), predicted.areas(), crowds)


def binary_masks(masks: object, what: str) -> Array:
    """N x H x W bytes or booleans, from H x W, N x H x W or torchvision's N x 1 x H x W."""
    if is_tensor(masks) and masks.is_floating_point():
        masks = _above_half(masks.detach(), what)  # on its device, so that less is copied
    pixels = as_array(masks, what)
    if pixels.shape == (0,):
        return np.zeros((0, 0, 0), bool)
    if pixels.ndim == 2 or (pixels.ndim == 4 and pixels.shape[1] == 1):
        pixels = pixels[None] if pixels.ndim == 2 else pixels[:, 0]
    if pixels.ndim != 3:
        raise InputError(f"{what} has shape {pixels.shape}, but masks are N x H x W.")
    if pixels.dtype.kind == "f":
        pixels = _above_half(pixels, what)
    elif pixels.dtype.kind != "b" and pixels.size:
        low, high = pixels.min(), pixels.max()
        if low < 0 or (high > 1 and np.count_nonzero(pixels) > np.count_nonzero(pixels == high)):
            cause = f"{what} has several values from {low} to {high}, so it is not binary."
            raise InputError(cause, "Threshold the masks first, with one mask for each object.")
    return pixels if pixels.itemsize == 1 else pixels != 0


def _above_half(values: ArrayOrTensor, what: str) -> ArrayOrTensor:
    low, high = (0, 0) if 0 in values.shape else (float(values.min()), float(values.max()))
    if not -1e-3 <= low <= high <= 1 + 1e-3:
        raise InputError(
            f"{what} has values from {low:g} to {high:g}, which are not probabilities.",
            "Threshold the masks first: for logits, masks > 0.",
        )
    return values > 0.5

"""Super-resolution's results are often a little smaller than their originals.

Most test scripts first cut each original to a multiple of the scale, which they call modcrop.
A few resize it.
"""

import numpy as np
from PIL import Image

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.restoration.protocols import RestorationProtocol

ORIGINALS_WERE_CUT = (
    "Originals that are a little larger than their predictions were cut at the right and bottom."
)
ORIGINALS_WERE_RESIZED = "Originals that are a little larger than their predictions were resized."
USUAL_SCALES = (2, 3, 4, 6, 8, 12, 16)
FAR_PART = 4  # alignment is judged on the last quarter of the rows and columns
CLEARLY_BETTER = 0.8  # of the squared error
LEAST_PIXELS = 256  # fewer may fit better by chance
RESIZE_ADVICE = f"If your script resized the originals, give {option_flag('resize_truth')}."


def truth_at_size(
    truth: Array, predicted: Array, names: tuple[str, str], protocol: RestorationProtocol
) -> tuple[Array, str]:
    """The originals at the size of their results, and a line that says how they got there."""
    true_height, true_width = truth.shape[2:]
    height, width = predicted.shape[2:]
    excesses = true_height - height, true_width - width
    true_name, predicted_name = names
    cause = (
        f"{predicted_name} has the size {width} x {height}, but {true_name} has"
        f" {true_width} x {true_height}."
    )
    if protocol.resize_truth and all(0 <= excess < max(USUAL_SCALES) for excess in excesses):
        return _resized(truth, height, width), ORIGINALS_WERE_RESIZED
    if protocol.modcrop and all(0 <= excess < protocol.crop for excess in excesses):
        if _ends_with_the_original(truth, predicted):
            raise InputError(
                cause,
                "Their right or bottom edges line up, so the original was not cut there.",
                RESIZE_ADVICE,
                "Otherwise, give the originals as your script cut them.",
            )
        return truth[:, :, :height, :width], ORIGINALS_WERE_CUT

    scales = [
        scale for scale in USUAL_SCALES if excesses == (true_height % scale, true_width % scale)
    ]
    if not scales:
        raise InputError(
            cause, "snellen does not resize. Resize the prediction to the size of the ground truth."
        )
    advice = [
        f"The original may have been cut to a multiple of {' or '.join(map(str, scales))}, as in"
        f" super-resolution. Give the scale as the crop, such as {option_flag('crop', scales[0])}."
    ]
    if not protocol.modcrop:
        advice.append(
            f"Also give {option_flag('protocol', 'super-resolution')}, which cuts such originals."
            f" It scores luma, unless you give {option_flag('channels', 'all')}."
        )
    raise InputError(cause, *advice, RESIZE_ADVICE)


def _ends_with_the_original(truth: Array, predicted: Array) -> bool:
    """Whether the result's far corner fits the original's own corner better than the cut one."""
    if truth.shape[1] != predicted.shape[1]:
        return False
    height, width = predicted.shape[2:]
    corner = ..., slice(-(height // FAR_PART) or -1, None), slice(-(width // FAR_PART) or -1, None)
    result = predicted[corner].astype(np.float32)
    if result[0, 0].size < LEAST_PIXELS:
        return False
    error_if_cut = np.square(result - truth[:, :, :height, :width][corner]).mean()
    error_if_whole = np.square(result - truth[corner]).mean()
    return bool(error_if_whole < CLEARLY_BETTER * error_if_cut)


def _resized(images: Array, height: int, width: int) -> Array:
    """Pillow's bicubic, channel by channel. It rounds 8-bit images, and keeps others as floats."""
    planes = images.reshape(-1, *images.shape[2:])
    if images.dtype != np.uint8:
        planes = planes.astype(np.float32)
    resized = [
        np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC))
        for plane in planes
    ]
    return np.reshape(resized, (*images.shape[:2], height, width))

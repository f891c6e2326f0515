"""Super-resolution's results are often a little smaller than their originals.

Test scripts first cut each original to a multiple of the scale, which they call modcrop.
"""

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.restoration.protocols import RestorationProtocol

ORIGINALS_WERE_CUT = (
    "Cut the originals that are a little larger than their results, at the right and bottom."
)
USUAL_SCALES = (2, 3, 4, 6, 8, 12, 16)


def cut_to_size(
    truth: Array, predicted: Array, names: tuple[str, str], protocol: RestorationProtocol
) -> Array:
    """The originals at the size of their results, if the protocol allows that."""
    true_height, true_width = truth.shape[2:]
    height, width = predicted.shape[2:]
    excesses = true_height - height, true_width - width
    if protocol.modcrop and all(0 <= excess < protocol.crop for excess in excesses):
        return truth[:, :, :height, :width]

    true_name, predicted_name = names
    cause = (
        f"{predicted_name} has the size {width} x {height}, but {true_name} has"
        f" {true_width} x {true_height}."
    )
    scales = [
        scale for scale in USUAL_SCALES if excesses == (true_height % scale, true_width % scale)
    ]
    if not scales:
        raise InputError(cause, "Nothing is resized: bring the prediction to the truth's size.")
    advice = [
        f"That is the original cut to a multiple of {' or '.join(map(str, scales))}, as in"
        f" super-resolution. Give the scale as the crop, such as {option_flag('crop', scales[0])}."
    ]
    if not protocol.modcrop:
        advice.append(
            f"Also give {option_flag('protocol', 'super-resolution')}, which cuts such originals."
            f" It scores luma, unless you give {option_flag('channels', 'all')}."
        )
    raise InputError(cause, *advice)

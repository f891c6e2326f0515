"""Object keypoint similarity. Poses are N x K x 3: x, y and visibility."""

from collections.abc import Sequence

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.geometry.keypoints_kernel import exponents

BLOCK = 16_384  # pairs whose terms are held at once

# COCO's tolerances: the nose, then pairs of eyes, ears, shoulders, elbows, wrists, hips, knees and
# ankles.
FACE_SIGMAS = (0.026, 0.025, 0.025, 0.035, 0.035)
LIMB_SIGMAS = (0.079, 0.079, 0.072, 0.072, 0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089, 0.089)
COCO_SIGMAS = FACE_SIGMAS + LIMB_SIGMAS


def similarity(
    poses: Floats,
    rows: Rows,
    truth: tuple[Floats, Floats, Floats],
    true_rows: Rows,
    sigmas: Sequence[float],
    floor: float = 0,
) -> Floats:
    """The OKS of pairs of poses, or 0 for some of those below ``floor``.

    ``truth`` holds the true poses, their boxes and their areas.
    """
    variances = (np.asarray(sigmas, np.float64) * 2) ** 2
    result = np.zeros(len(rows))
    for start in range(0, len(rows), BLOCK):
        block = slice(start, start + BLOCK)
        kept, terms, ends = exponents(
            poses, rows[block], *truth, true_rows[block], variances, floor
        )
        result[start + kept] = np.add.reduceat(np.exp(terms, out=terms), ends[:-1]) / np.diff(ends)
    return result

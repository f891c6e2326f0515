"""Why Ultralytics may have printed another number than its saved files give."""

import numpy as np

from snellen.core.errors import counted
from snellen.core.tally import Tally
from snellen.detection.protocols import DetectionProtocol

BORDER = 0.005  # in pixels; saved numbers are rounded


def caveats_on(tally: Tally, protocol: DetectionProtocol) -> list[str]:
    """Lines for the output."""
    if not protocol.is_ultralytics:
        return []
    if protocol.geometry == "mask":
        return [
            "Masks are scored at each image's full size. Ultralytics draws the true masks at a"
            " quarter of imgsz, and saves neither those nor imgsz, so it prints another number."
        ]
    if protocol.geometry not in ("box", "keypoints"):
        return []
    count = _count_on_border(tally)
    if not count:
        return []
    return [
        f"Found {counted(count, 'prediction')} on an image's border. Ultralytics scores predictions"
        " before it clips them for saving, so the number that it printed may differ."
    ]


def _count_on_border(tally: Tally) -> int:
    """Where an image's size is not known, only its left and top borders are."""
    images, predictions = tally.tables["images"], tally.tables["predictions"]
    sizes = np.empty((2, len(tally)))
    sizes[:, images["sample"]] = images["size"].T
    on_border = np.zeros(len(predictions["sample"]), bool)
    for axis, lengths in enumerate(sizes):
        start, side = predictions["box"][:, axis], predictions["box"][:, axis + 2]
        on_border |= abs(start) < BORDER
        on_border |= abs(start + side - lengths.take(predictions["sample"])) < BORDER
    return int(np.count_nonzero(on_border))

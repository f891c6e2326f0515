"""What a detection result's numbers suggest."""

from collections.abc import Iterator

import numpy as np

from snellen.core.errors import counted
from snellen.core.summary import Values
from snellen.core.tally import Tally
from snellen.detection.protocols import DetectionProtocol

FEWEST_OBJECTS = 30


def readings_of(tally: Tally, protocol: DetectionProtocol, metrics: Values) -> Iterator[str]:
    """Nothing is said of a handful of objects."""
    if len(tally.tables["objects"]["sample"]) < FEWEST_OBJECTS:
        return
    ap, loose, tight = (metrics.get(name) for name in ("AP", "AP50", "AP75"))
    ar = metrics.get(f"AR{protocol.caps[-1]}", metrics.get("AR"))
    is_loose = loose is not None and tight is not None and loose > 0.2 and tight < 0.55 * loose
    if is_loose:
        yield "AP50 is far above AP75: objects are found, but not located well."
    if ap is not None and ar is not None:
        if ar >= 0.4 and ar - ap >= 0.2:
            yield "AR is far above AP: objects are found, but false predictions outrank them."
        elif ar < 0.35 and ap > 0.6 * ar and not is_loose:
            yield "AR is low, and AP is near it: many objects get no good prediction at any score."
    if cut := _cut_off(tally, protocol):
        yield (
            f"The cap of {protocol.caps[-1]:,} may be cutting recall: it dropped predictions where"
            f" {counted(cut, 'object')} went unfound. --max-detections raises it."
        )


def _cut_off(tally: Tally, protocol: DetectionProtocol) -> int:
    """The missed objects in cells that overflow the cap, if they are at least 2% of all."""
    objects, predictions, cap = (
        tally.tables["objects"],
        tally.tables["predictions"],
        protocol.caps[-1],
    )
    if not len(crowded := np.flatnonzero(tally.tables["images"]["predictions"] > cap)):
        return 0
    missed = np.flatnonzero(objects["counted"][:, 0] & ~objects["found"][:, 0] & np.uint64(1))
    if protocol.cap_within == "image" or protocol.class_agnostic:
        is_cut = np.isin(objects["sample"][missed], crowded)
    else:
        first_dropped, size = (
            np.flatnonzero(predictions["rank"] == cap),
            np.int64(len(tally.classes)),
        )
        cells = predictions["sample"][first_dropped] * size + predictions["class"][first_dropped]
        is_cut = np.isin(objects["sample"][missed] * size + objects["class"][missed], cells)
    return int(is_cut.sum()) if is_cut.sum() >= 0.02 * len(objects["sample"]) else 0

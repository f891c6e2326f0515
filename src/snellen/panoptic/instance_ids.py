"""Tell maps of instance ids from maps of classes."""

import numpy as np

from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.panoptic.matching import Segmentation

READ_AS_CLASSES = "Read each value as a class. For the ids of objects, use --map-values instances."
FEWEST_MATCHES = 4


def refuse_instance_ids(tally: Tally) -> None:
    """Ids count up in each image, and an object and its prediction seldom have the same one."""
    tally = tally.in_id_order()
    objects, predictions = tally.tables["objects"], tally.tables["guesses"]
    segments = Segmentation(tally, np.union1d(objects["label"], predictions["label"]))
    is_close = (segments.iou > 0.5) & (objects["label"][segments.object] != 0)
    is_close &= predictions["label"][segments.guess] != 0
    matches, mislabelled = int(is_close.sum()), int((is_close & ~segments.alike).sum())
    if matches < FEWEST_MATCHES or 2 * mislabelled <= matches:
        return
    is_object = objects["label"] != 0
    samples, labels = objects["sample"][is_object], objects["label"][is_object]
    counts = np.bincount(samples, minlength=len(tally))
    counts_up = np.mean(labels <= counts[samples]) > 0.9
    if counts_up or 10 * mislabelled > 9 * matches:
        raise InputError(
            f"Of {matches:,} segments that overlap well, {mislabelled:,} have another value in"
            " the prediction, so the maps seem to hold the ids of objects, not classes.",
            f"If they do, use {option_flag('map_values', 'instances')}.",
            f"If they hold classes, use {option_flag('map_values', 'classes')}.",
        )

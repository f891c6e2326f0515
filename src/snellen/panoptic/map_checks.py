"""Refuse maps of one number for each pixel, where those numbers do not seem to be classes."""

import numpy as np

from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.geometry.labels.counting import distinct_labels
from snellen.panoptic.matching import SegmentPairs
from snellen.panoptic.measuring import VALUES

READ_AS_CLASSES = (
    "Each pixel value was read as a class. If the values are instance ids, use snellen instances."
)
USE_INSTANCES = "use snellen instances (snellen.instances in Python)"
FEWEST_MATCHES = 4


def refuse_binary_masks(tally: Tally) -> None:
    """Where 255 is void, a mask of 0 and 255 would have its foreground left out."""
    from snellen.formats.label_maps.meanings import is_binary  # JSON input never needs it

    if VALUES not in tally.tables:
        return
    table = tally.tables[VALUES]
    truth = set(table["value"][table["is_truth"]].tolist())
    predicted = set(table["value"][~table["is_truth"]].tolist())
    if is_binary(truth) and is_binary(predicted) and {0, 255} in (truth, predicted):
        side = "The ground truth has" if truth == {0, 255} else "The predictions have"
        raise InputError(
            f"{side} only 0 and 255, as binary masks do, but 255 is void here.",
            "To score the foreground's pixels, use snellen overlap (snellen.overlap in Python).",
            f"To score its objects, {USE_INSTANCES} with {option_flag('components')}.",
            f"If 255 is void, use {option_flag('map_values', 'classes')}.",
        )


def refuse_instance_ids(tally: Tally) -> None:
    """Ids count up in each image, and an object and its prediction seldom have the same one."""
    tally = tally.in_id_order()
    truth, predictions = tally.tables["objects"], tally.tables["guesses"]
    segments = SegmentPairs(tally, distinct_labels(truth["label"], predictions["label"]))
    is_close = (segments.iou > 0.5) & (truth["label"][segments.true_rows] != 0)
    is_close &= predictions["label"][segments.predicted_rows] != 0
    matches = int(np.count_nonzero(is_close))
    mislabelled = int(np.count_nonzero(is_close & ~segments.has_same_class))
    if matches < FEWEST_MATCHES or 2 * mislabelled <= matches:
        return
    is_object = truth["label"] != 0
    samples, labels = truth["sample"][is_object], truth["label"][is_object]
    counts = np.bincount(samples, minlength=len(tally))
    counts_up = np.mean(labels <= counts[samples]) > 0.9
    if counts_up or 10 * mislabelled > 9 * matches:
        raise InputError(
            f"Of {matches:,} segments that overlap well, {mislabelled:,} have another value in"
            " the prediction, so the maps seem to hold the ids of objects, not classes.",
            f"If they do, {USE_INSTANCES}.",
            f"If they hold classes, use {option_flag('map_values', 'classes')}.",
        )

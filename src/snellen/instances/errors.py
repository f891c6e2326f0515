"""Why objects go unmatched: they are merged, split, poorly outlined, missed or invented."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Rows
from snellen.core.summary import Sheet, rows_of
from snellen.instances.matching import ObjectPairs

MERGED, SPLIT, POOR_OUTLINE, MISSED, INVENTED, MATCHED = range(6)
CAUSES = ("merged", "split", "poor outline", "missed", "invented")
LEAST_IOU = 0.1  # for a prediction to count as an attempt at an object
FEWEST_ERRORS = 20  # for anything to be read into their causes
READINGS = {
    MERGED: "come from merges: objects that touch are predicted as one",
    SPLIT: "come from splits: one object is predicted as several",
    POOR_OUTLINE: "are objects that were found, but with too poor an outline to match",
    MISSED: "are true objects with almost no prediction on them",
    INVENTED: "are predictions where the ground truth has almost nothing",
}


class ObjectCauses(NamedTuple):
    """For each object of each side, its position in ``CAUSES``, or ``MATCHED``."""

    truth: Rows
    predictions: Rows


def causes_of(pairs: ObjectPairs, matches: Rows) -> ObjectCauses:
    """An unmatched object has the first cause that fits."""
    true_causes = np.full(len(pairs.truth["area"]), MISSED, np.int64)
    predicted_causes = np.full(len(pairs.predictions["area"]), INVENTED, np.int64)
    covers_truth = 2 * pairs.shared > pairs.true_areas
    lies_inside_truth = 2 * pairs.shared > pairs.predicted_areas
    is_attempt = covers_truth | lies_inside_truth | (pairs.iou > LEAST_IOU)
    for cause, rows in (  # each overrides those before it
        (POOR_OUTLINE, np.flatnonzero(is_attempt)),
        (SPLIT, _pairs_of_several(pairs.true_rows, lies_inside_truth)),
        (MERGED, _pairs_of_several(pairs.predicted_rows, covers_truth)),
        (MATCHED, matches),
    ):
        true_causes[pairs.true_rows[rows]] = cause
        predicted_causes[pairs.predicted_rows[rows]] = cause
    return ObjectCauses(true_causes, predicted_causes)


def errors_sheet(causes: ObjectCauses) -> Sheet:
    """How many false negatives and false positives have each cause."""
    columns = {
        "cause": CAUSES,
        "FN": np.bincount(causes.truth, minlength=MATCHED)[:MATCHED],
        "FP": np.bincount(causes.predictions, minlength=MATCHED)[:MATCHED],
    }
    return Sheet("unmatched objects", rows_of(columns), len(CAUSES))


def error_readings(errors: Sheet) -> Iterator[str]:
    """A line for a cause that has at least half of the errors."""
    counts = [row["FN"] + row["FP"] for row in errors.rows]
    most, total = max(counts), sum(counts)
    if total >= FEWEST_ERRORS and 2 * most >= total:
        yield f"{most:,} of the {total:,} FN and FP {READINGS[counts.index(most)]}."


def _pairs_of_several(objects: Rows, is_counted: Flags) -> Rows:
    """Those of the counted pairs whose object, on one side, is in more than one of them."""
    rows = np.flatnonzero(is_counted)
    owners = objects[rows]
    return rows[np.bincount(owners)[owners] > 1]

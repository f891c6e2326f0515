"""A tally of sequences to a summary, with a row for each sequence and HOTA's curves."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import counted, listed
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.summary import LazyRows, Sheet, Summary, Values, class_titles, rows_of
from snellen.core.tally import Table, Tally
from snellen.tracking.measuring import HOTA, SIZES, THRESHOLDS
from snellen.tracking.metrics import COUNTS, IdealScores, TrackingScores, as_values, tables_for
from snellen.tracking.protocols import TrackingProtocol

MOST_PRINTED_SEQUENCES = 50
WHY_UNSCORED = {
    "marked": "with the mark 0",
    "pedestrians": "with the mark 0 or of other classes",
    "kitti": "that KITTI's rules leave out",
}
ALIKE = 0.01  # values of HOTA that are closer than this count as equal


def summary_of(tally: Tally, protocol: TrackingProtocol, wanted: list[str]) -> Summary:
    """The tally must be in id order, so that its sums do not depend on the batches."""
    scores = TrackingScores(tally, wanted)
    overall, by_class = scores.scores()
    sizes = scores.totals[SIZES]
    per_class: dict[str, Values] = {}
    for at, title in enumerate(class_titles(tally.classes) if protocol.labels else ()):
        counts = {"tracks": int(sizes["true tracks"][at]), "boxes": int(sizes["true"][at])}
        per_class[title] = {**counts, **as_values({n: by_class[n][at] for n in wanted})}
    readings = list(_untracked_classes(list(per_class), sizes))
    if HOTA in tables_for(wanted):
        readings += _readings(scores.ideals())
    return Summary(
        as_values(overall),
        per_class,
        {
            "true track": int(sizes["true tracks"].sum()),
            "true box": int(sizes["true"].sum()),
            "predicted track": int(sizes["tracks"].sum()),
            "prediction": int(sizes["predicted"].sum()),
        },
        curves=partial(curves_of, tally),
        sheets={"sequences": _sequences_sheet(tally, scores)},
        readings=tuple(readings),
        inferred=tuple(
            _unscored_lines(int(sizes["unscored"].sum()), int(sizes["dropped"].sum()), protocol)
        ),
    )


def curves_of(tally: Tally) -> dict[str, Floats]:
    """HOTA and its parts against the IoU threshold, if one of them was asked for."""
    if HOTA not in tally.tables:
        return {}
    curves = TrackingScores(tally, ["HOTA"]).curves()
    by_threshold = {f"{name}_by_threshold": curve for name, curve in curves.items()}
    return {"threshold": THRESHOLDS.round(2), **by_threshold}


def sequence_columns(scores: TrackingScores) -> dict[str, Array]:
    """Each metric of each sequence, with counts as integers."""
    return {
        name: column.astype(np.int64) if name in COUNTS else column
        for name, column in scores.of_sequences().items()
    }


def _sequences_sheet(tally: Tally, scores: TrackingScores) -> Sheet:
    rows = LazyRows(partial(_sequence_rows, tally.ids, scores))
    is_printed = 1 < len(tally) <= MOST_PRINTED_SEQUENCES
    return Sheet("by sequence", rows, len(tally) if is_printed else 0)


def _sequence_rows(ids: Sequence[Id], scores: TrackingScores) -> list[dict[str, Any]]:
    return rows_of({"sequence": list(map(str, ids)), **sequence_columns(scores)})


def _untracked_classes(titles: list[str], sizes: Table) -> Iterator[str]:
    """Many trackers for KITTI follow only cars, and the mean over both classes halves them."""
    untracked = [
        title for at, title in enumerate(titles) if sizes["true"][at] and not sizes["predicted"][at]
    ]
    others = [title for title in titles if title not in untracked]
    if untracked and others:
        yield (
            f"No prediction of {listed(untracked)} is scored, which lowers the mean over the"
            f" classes. To score only the others, use {option_flag('labels', ','.join(others))}."
        )


def _readings(ideals: IdealScores) -> Iterator[str]:
    actual, association, detection = ideals
    if np.isnan(detection) or max(association, detection) < actual + ALIKE:
        return
    if abs(detection - association) < ALIKE:
        verdict = "Detection and association cost about the same."
    elif detection > association:
        verdict = "Detection costs more than association."
    else:
        verdict = "Association costs more than detection."
    yield (
        f"{verdict} With the right id on every box, HOTA would be {association:.2f}. Without the"
        f" missed, false and loose boxes, it would be {detection:.2f}."
    )


def _unscored_lines(true: int, predicted: int, protocol: TrackingProtocol) -> Iterator[str]:
    parts = []
    if true:
        parts.append(f"{counted(true, 'true box')} {WHY_UNSCORED[protocol.scored]}")
    if predicted:
        reason = "that KITTI's rules forgive" if protocol.is_kitti else "on distractors"
        parts.append(f"{counted(predicted, 'prediction')} {reason}")
    if parts:
        yield f"Not scored: {', and '.join(parts)}."

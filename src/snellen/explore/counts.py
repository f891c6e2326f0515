"""The sidebar's counts and the confusion matrix. Each follows every filter but its own."""

from typing import Any

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.explain.matches import FN, FP, IGNORED, NONE, TP
from snellen.core.explain.threshold_curves import rates_of
from snellen.core.summary import defined
from snellen.explore.case_details import LISTING_ORDER, PAIR_NAMES, role_of
from snellen.explore.cases import OUTCOME_NAMES, SUSPECT
from snellen.explore.filtering import (
    KIND_SEPARATOR,
    NO_CLASS,
    CaseFilter,
    kind_names,
)
from snellen.explore.runs import ExploredRun
from snellen.report.terminal import number_text

LABELS = {
    FP: "False positives",
    FN: "False negatives",
    SUSPECT: "Suspect labels",
    TP: "True positives",
    IGNORED: "Not counted",
}
MOST_CLASSES = 20  # in the matrix
MOST_CONFUSIONS = 25  # in the list beside it


def unit_of(run: ExploredRun) -> str:
    """What a count of cases counts."""
    if run.counts_pixels:
        return "pixel"
    if run.has_boxes:
        return "object"
    return run.result.recipe.task_type.sample_noun if run.has_class_pairs else "label"


def sidebar_counts(chosen: CaseFilter | None) -> dict[str, Any]:
    """The outcomes with their kinds of error, precision and recall, and the cases of each class."""
    if chosen is None:
        return {}
    outcomes = _outcome_rows(chosen.of_matches()) | _outcome_rows(chosen.of_suspects())
    tp, fp, fn = (outcomes[each]["count"] if each in outcomes else 0 for each in (TP, FP, FN))
    rates = rates_of(tp, tp + fp, tp + fn)
    return {
        "outcomes": [outcomes[each] for each in LISTING_ORDER if each in outcomes],
        "rates": {name: number_text(defined(float(rate))) for name, rate in rates.items()},
        "classes": _class_counts(chosen),
    }


def _outcome_rows(chosen: CaseFilter) -> dict[int, dict[str, Any]]:
    """For each outcome that occurs at all, so that a filter does not move the rows."""
    run, cases = chosen.run, chosen.cases
    width = max(len(kind_names(run, outcome)) for outcome in (FP, SUSPECT)) + 1
    cells = cases.outcome.astype(np.int16) * width + cases.error + 1  # NONE is the first column
    size = len(OUTCOME_NAMES) * width
    occurs = np.bincount(cells, minlength=size).reshape(-1, width) > 0
    is_divided = occurs.sum(axis=1) > 1  # a single kind would only repeat its outcome
    passes = chosen.in_range & chosen.in_class & chosen.in_cell
    counts = run.count_by(cells, cases, passes, size).reshape(-1, width)
    rows = {}
    for outcome in np.flatnonzero(occurs.any(axis=1)).tolist():
        value, is_pair = OUTCOME_NAMES[outcome], run.has_class_pairs and outcome != SUSPECT
        kinds = [
            {"value": value + KIND_SEPARATOR + name, "label": name, "count": int(count)}
            for name, count, is_seen in zip(
                kind_names(run, outcome), counts[outcome, 1:], occurs[outcome, 1:], strict=False
            )
            if is_seen
        ]
        rows[outcome] = {
            "value": value,
            "label": PAIR_NAMES[outcome].capitalize() if is_pair else LABELS[outcome],
            "role": role_of(run, outcome),
            "count": int(counts[outcome].sum()),
            "kinds": kinds if is_divided[outcome] or outcome == SUSPECT else [],
        }
    return rows


def _class_counts(chosen: CaseFilter) -> list[int]:
    run, cases, size = chosen.run, chosen.cases, len(chosen.table.classes)
    passes: Flags = chosen.in_range & chosen.in_kind & chosen.in_cell & chosen.in_focus
    counts = run.count_by(cases.label, cases, passes, size)
    if run.has_class_pairs:
        counts += run.count_by(cases.other_label, cases, passes & (cases.other_label != NONE), size)
    return list(counts.tolist())


def confusion_matrix(chosen: CaseFilter) -> dict[str, Any]:
    """The most confused classes or, with a class chosen, those most confused with it."""
    confusion = chosen.run.confusion_at(chosen.threshold)
    names = [*chosen.table.classes, NO_CLASS]
    if confusion is None:
        return {"rows": []}
    kept = chosen.rows_among(chosen.in_range & chosen.in_kind, confusion.row)
    pairs = (confusion.true[kept] % len(names)).astype(np.int64) * len(names)
    pairs += confusion.predicted[kept] % len(names)  # NONE becomes the last name
    cells, owners = np.unique(pairs, return_inverse=True)
    counts = np.bincount(owners, confusion.count[kept]).astype(np.int64)
    true, predicted = np.divmod(cells, len(names))

    is_relevant = np.ones(len(cells), bool)
    if chosen.query.class_name is not None:
        label = chosen.label_of(chosen.query.class_name)
        is_relevant = (true == label) | (predicted == label)
    is_confusion = is_relevant & (true != predicted)
    weights = np.where(is_confusion, counts, 1e-12 * counts * is_relevant)  # size breaks ties
    weight_of = np.bincount(true, weights, len(names)) + np.bincount(predicted, weights, len(names))
    occurring = np.flatnonzero(weight_of[:-1])
    shown = np.sort(occurring[np.argsort(-weight_of[occurring], kind="stable")[:MOST_CLASSES]])

    none = len(names) - 1
    rows = [*shown.tolist(), *([none] if none in true else [])]
    columns = [*shown.tolist(), *([none] if none in predicted else [])]
    count_of = dict(zip(cells.tolist(), counts.tolist(), strict=True))
    totals = np.bincount(true, counts, len(names))
    largest = np.flatnonzero(is_confusion)
    largest = largest[np.argsort(-counts[largest], kind="stable")[:MOST_CONFUSIONS]]
    return {
        "unit": unit_of(chosen.run),
        "columns": [names[column] for column in columns],
        "rows": [
            {
                "name": names[row],
                "total": int(totals[row]),
                "counts": [count_of.get(row * len(names) + column, 0) for column in columns],
            }
            for row in rows
        ],
        "left_out": len(occurring) - len(shown),
        "largest": [
            {"truth": names[true[at]], "predicted": names[predicted[at]], "count": int(counts[at])}
            for at in largest.tolist()
        ],
    }

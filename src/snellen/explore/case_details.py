"""One case in words, and where it lies in its sample's drawing."""

from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.explain.matches import FN, FP, IGNORED, NONE, TP
from snellen.explore.cases import OUTCOME_NAMES, SUSPECT, Cases
from snellen.explore.filtering import NO_CLASS, kind_names
from snellen.explore.runs import ExploredRun
from snellen.report.terminal import number_text

ROLES = {TP: "right", FP: "false", FN: "missed", IGNORED: "ignored", SUSPECT: "class"}
PAIR_ROLES = ROLES | {FN: "false"}  # where a case is just right or wrong
PAIR_NAMES = {TP: "right", FN: "wrong"}
LISTING_ORDER = (FP, FN, SUSPECT, TP, IGNORED)
MOST_OF_A_SAMPLE = 300  # cases that the large view lists


class Place(NamedTuple):
    """The boxes to single out, and the slice or frame that they are in."""

    marks: list[dict[str, Any]]
    position: int | None = None
    only_class: str | None = None  # singles out pixels, which have no box


def role_of(run: ExploredRun, outcome: int) -> str:
    return (PAIR_ROLES if run.has_class_pairs else ROLES)[outcome]


def describe_cases(run: ExploredRun, cases: Cases) -> list[dict[str, Any]]:
    """For the browser, which names a case by its ``key``."""
    return [_describe(run, cases, at) for at in range(len(cases.number))]


def cases_in_sample(run: ExploredRun, sample: int, threshold: float | None) -> dict[str, Any]:
    """The errors come first, and among them the surest or the largest."""
    if run.table is None:
        return {"cases": [], "left_out": 0}
    cases = run.cases_of_sample(sample, threshold)
    if run.suspects is not None:
        suspects = run.suspects.take(np.flatnonzero(run.suspects.sample == sample))
        cases = Cases(*map(np.concatenate, zip(cases, suspects, strict=True)))
    groups = np.argsort(LISTING_ORDER)[cases.outcome]
    groups[cases.is_error & (cases.outcome == TP)] = -1  # these are few, and easily overlooked
    order = np.lexsort((-cases.area, -cases.score, groups))
    listed = order[:MOST_OF_A_SAMPLE]
    return {"cases": describe_cases(run, cases.take(listed)), "left_out": len(order) - len(listed)}


def place_of_match(run: ExploredRun, row: int, threshold: float | None) -> Place:
    """A row of the MatchTable and its partner."""
    assert run.table is not None
    table, rows = run.table, np.array([row])
    if not run.has_boxes:
        return Place([], only_class=table.classes[table.label[row]])
    sides = [
        (table.boxes(rows)[0], table.label[row], table.score[row]),
        (table.partner_boxes(rows)[0], table.partner_label[row], table.partner_score[row]),
    ]
    true, predicted = sides if table.is_truth[row] else sides[::-1]
    is_dropped = threshold is not None and predicted[2] < threshold
    outcome = int(table.outcome[row])
    is_missed = outcome == FN or (outcome == TP and is_dropped)
    predicted_role = "ignored" if is_dropped else ROLES[FP if outcome == FN else outcome]
    marks = [
        *_marks(run, "truth", "missed" if is_missed else "ignored", *true),
        *_marks(run, "prediction", predicted_role, *predicted),
    ]
    return Place(marks, table.position_of(row))


def place_of_suspect(run: ExploredRun, number: int) -> Place:
    """The label, if there is one, and what the model has in its place."""
    suspects = run.suspect_labels
    assert suspects is not None and run.suspects is not None
    label, suggested = suspects.label[number], suspects.suggested[number]
    score = run.suspects.score[number]
    marks = [
        *_marks(run, "truth", ROLES[SUSPECT], suspects.box[number], label, np.nan),
        *_marks(run, "prediction", "ignored", suspects.suggested_box[number], suggested, score),
    ]
    return Place(marks)


def _marks(
    run: ExploredRun, side: str, role: str, box: Floats, label: int, score: float
) -> list[dict[str, Any]]:
    """One mark, or none if there is no such object or its box is unknown."""
    assert run.table is not None
    if label == NONE or not np.isfinite(box).all():
        return []
    name = run.table.classes[label] if len(run.table.classes) > 1 else ""
    text = name if np.isnan(score) else f"{name} {score:.2f}".lstrip()
    return [{"side": side, "role": role, "box": box.tolist(), "label": text}]


def _describe(run: ExploredRun, cases: Cases, at: int) -> dict[str, Any]:
    number, outcome, error = int(cases.number[at]), int(cases.outcome[at]), int(cases.error[at])
    kind = OUTCOME_NAMES[outcome]
    role = role_of(run, outcome)
    if run.has_class_pairs and outcome != SUSPECT:
        kind = PAIR_NAMES[outcome]
    elif outcome == TP and error != NONE:
        kind, role = kind_names(run, outcome)[error], "near"
    elif error != NONE and (run.has_boxes or outcome == SUSPECT):
        kind += f" {kind_names(run, outcome)[error]}"
    return {
        "key": {"suspect" if outcome == SUSPECT else "match": number},
        "title": _own_name(run, outcome, number) or _classes_text(run, cases, at),
        "kind": kind,
        "role": role,
        "figures": _figures(run, cases, at),
    }


def _own_name(run: ExploredRun, outcome: int, row: int) -> str:
    """Such as a word's text. It is empty if the task knows its objects only by class."""
    assert run.table is not None
    table = run.table
    side = table.truth if row >= table.first_truth else table.predictions
    if outcome == SUSPECT or side.name_of is None:
        return ""
    name = side.name_of(int(table.own_row[row]))
    return f"{table.classes[table.label[row]]}, {name}" if len(table.classes) > 1 else name


def _classes_text(run: ExploredRun, cases: Cases, at: int) -> str:
    """With two classes, the true one comes first."""
    assert run.table is not None
    outcome, label, other_label = cases.outcome[at], cases.label[at], cases.other_label[at]
    name = run.table.classes[int(label)]
    if other_label == NONE:
        return f"{name} as {NO_CLASS}" if run.has_class_pairs and outcome == FN else name
    other = run.table.classes[int(other_label)]
    return f"{other} as {name}" if outcome == FP else f"{name} as {other}"


def _figures(run: ExploredRun, cases: Cases, at: int) -> dict[str, str]:
    assert run.table is not None
    values = {"score": cases.score[at]}
    suspects = run.suspect_labels if cases.outcome[at] == SUSPECT else None
    if suspects is None:
        values["IoU"] = run.table.iou[cases.number[at]]
    else:
        values["suspicion"] = suspects.suspicion[cases.number[at]]
    texts = {
        name: number_text(float(value)) for name, value in values.items() if not np.isnan(value)
    }
    if not np.isnan(cases.area[at]):
        texts["pixels" if run.counts_pixels else "area"] = f"{cases.area[at]:,.0f}"
    return texts

"""What the page needs to know once: the runs, their metrics, classes and slices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen.core.errors import printable
from snellen.core.explain.drawing import COLOURS
from snellen.core.explain.matches import MatchTable
from snellen.core.summary import rows_of
from snellen.explore.cases import LOW_SCORE, LOW_SCORE_MEANING
from snellen.explore.counts import unit_of
from snellen.explore.drawings import Drawings
from snellen.explore.figures import change_of
from snellen.explore.query import SIZES
from snellen.explore.runs import ExploredRun
from snellen.report.terminal import number_text

SIZE_LABELS = ("small: under 32² pixels", "medium: 32² to 96²", "large: from 96²")


def overview_of(runs: Sequence[ExploredRun], drawings: Drawings) -> dict[str, Any]:
    first = runs[0].result
    return {
        "task": first.task,
        "noun": first.recipe.task_type.sample_noun,
        "pairs_samples": first.explainer.pairs_samples,
        "colours": COLOURS,
        "runs": [_run_overview(run, runs, drawings) for run in runs],
    }


def _run_overview(
    run: ExploredRun, runs: Sequence[ExploredRun], drawings: Drawings
) -> dict[str, Any]:
    result = run.result
    metrics = [
        {
            "name": name,
            "title": result.descriptions[name].title,
            "text": number_text(value),
            "is_defined": value is not None,
            "changes": [
                change_of(result.descriptions[name], other.result.metrics.get(name), value)
                for other in runs
            ],
        }
        for name, value in result.metrics.items()
    ]
    slices = [
        {
            "attribute": attribute,
            "values": [
                {"value": value, "count": len(members)} for value, members in values.items()
            ],
        }
        for attribute, values in run.slices.items()
    ]
    has_pictures, has_text, hint = drawings.availability(run)
    if run.why_no_matches:
        hint = f"Single errors cannot be listed. {run.why_no_matches}"
    return {
        "number": runs.index(run),
        "name": run.name,
        "samples": len(run),
        "signature": result.signature,
        "notes": [printable(line) for line in (*result.notes, *result.inferred, *result.readings)],
        "metrics": metrics,
        "slices": slices,
        "class_noun": result.recipe.task_type.class_noun or "class",
        "class_metric": run.explainer.class_metric,
        "has_pictures": has_pictures,
        "has_text": has_text,
        "hint": hint,
        "cases": None if run.table is None else _cases_overview(run, run.table, runs),
    }


def _cases_overview(
    run: ExploredRun, table: MatchTable, runs: Sequence[ExploredRun]
) -> dict[str, Any]:
    scope = f"{unit_of(run)}s"
    if table.iou_threshold is not None:
        scope += f" at IoU {table.iou_threshold:.3g}"
    has_sizes = run.has_boxes and not np.isnan(table.area).all()
    sizes = [{"value": name, "label": text} for name, text in zip(SIZES, SIZE_LABELS, strict=True)]
    return {
        "scope": scope,
        "meanings": {**table.meanings, LOW_SCORE: LOW_SCORE_MEANING},
        "threshold": table.threshold,
        "score_range": _score_range(table),
        "sizes": sizes if has_sizes else [],
        "has_boxes": run.has_boxes,
        "has_confusion": run.confusion_at(table.threshold) is not None,
        "classes": _classes(run, table),
        "class_scores": [_class_scores(run, table, other) for other in runs],
    }


def _score_range(table: MatchTable) -> tuple[float, float] | None:
    """From 0 to 1 if all scores are; None if there are none."""
    scores = table.score[np.isfinite(table.score)]
    if not len(scores):
        return None
    low, high = float(scores.min()), float(scores.max())
    return (0, 1) if low >= 0 and high <= 1 else (low, high)


def _classes(run: ExploredRun, table: MatchTable) -> list[dict[str, Any]]:
    occurs = np.zeros(len(table.classes) + 1, bool)  # NONE is the last
    occurs[table.label] = True
    if run.has_class_pairs:
        occurs[table.partner_label] = True
    return rows_of({"name": table.classes, "occurs": occurs[:-1]})


def _class_scores(run: ExploredRun, table: MatchTable, other: ExploredRun) -> list[dict[str, Any]]:
    """Each class's metric or, against another run, its change. ``place`` counts from the worst."""
    key = run.explainer.class_metric
    if key is None:
        return []
    metric = run.result.descriptions[key]
    before, after = (
        [each.result.per_class.get(name, {}).get(key) for name in table.classes]
        for each in (other, run)
    )
    if other is run:
        starts = np.zeros(len(after))
        scores = [{"text": number_text(value)} for value in after]
    else:
        starts = np.array(before, float)
        scores = [change_of(metric, *values) for values in zip(before, after, strict=True)]
    with np.errstate(invalid="ignore"):  # both may be infinite
        order = np.argsort(metric.gain(starts, np.array(after, float)), kind="stable")
    places = np.argsort(order).tolist()
    return [score | {"place": place} for score, place in zip(scores, places, strict=True)]

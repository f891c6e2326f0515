"""A classification tally to metrics, tables, curves and readings."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from snellen.classification.outcomes import RATES, Outcomes
from snellen.classification.protocols import ClassificationProtocol
from snellen.classification.ranking import Steps
from snellen.core.arrays import Array
from snellen.core.errors import counted
from snellen.core.summary import Metric, Sheet, Summary, Values, confusions_sheet, rows_of
from snellen.core.tally import Tally
from snellen.core.workers import Workers

MOST_CONFUSIONS = 100
MOST_IN_MATRIX = 10_000  # classes
WHY_UNDEFINED = {
    "precision": "no predictions",
    "recall": "no true samples",
    "F1": "no true samples and no predictions",
    "AUROC": "no positives, or no negatives",
    "AP": "no true samples",
}


def metrics_of(protocol: ClassificationProtocol) -> list[Metric]:
    """The baseline stands beside the accuracy."""
    tops = [Metric(f"top{k}", "accuracy" if k == 1 else f"top-{k} accuracy") for k in protocol.top]
    averages = {
        "": "class mean, or the positive's",
        "_micro": "of pooled counts",
        "_weighted": "by each class's support",
    }
    rates = [
        Metric(name + part, name, scope, not part)
        for part, scope in averages.items()
        for name in RATES
    ]
    return [
        tops[0],
        Metric("majority", "baseline accuracy", "of always naming one class"),
        *tops[1:],
        *rates[:3],
        Metric("AUROC", "area under the ROC curve", in_class_table=True),
        Metric("AP", "average precision", "not interpolated", True),
        Metric("ECE", "calibration error", "in 15 bins; lower is better").as_error(0, 1),
        *rates[3:],
    ]


def summary_of(
    tally: Tally, protocol: ClassificationProtocol, wanted: list[str], workers: Workers
) -> Summary:
    """Scores are sorted only if AUROC or AP is wanted."""
    outcomes = Outcomes(tally, protocol)
    ranked = outcomes.ranked_columns(wanted)
    scores = outcomes.scores(wanted, None, steps := Steps.of(ranked, workers) if ranked else None)
    metrics, columns, sheets = scores.values(), scores.per_class, {}
    if outcomes.true is not None and outcomes.predicted is not None:
        wrong = outcomes.true != outcomes.predicted
        sheet = confusions_sheet(
            outcomes.titles, outcomes.true[wrong], outcomes.predicted[wrong], "samples"
        )
        sheets["confusions"] = Sheet(
            "most confused", sheet.rows[:MOST_CONFUSIONS], 5 * (outcomes.size > 2)
        )
    if "ECE" in wanted and outcomes.calibration:
        sheets["calibration"] = outcomes.calibration.sheet()
    return Summary(
        metrics,
        dict(zip(outcomes.titles, rows_of(columns), strict=True)),
        {"class": outcomes.size},
        curves=partial(_curves, outcomes, steps),
        sheets=sheets,
        readings=(*_readings(metrics), *_reasons(outcomes, metrics, columns)),
    )


def _curves(outcomes: Outcomes, steps: Steps | None) -> dict[str, Array]:
    curves = steps.curves() if steps else {}
    if steps:
        curves["class"] += outcomes.is_binary
    if (
        outcomes.true is not None
        and outcomes.predicted is not None
        and outcomes.size <= MOST_IN_MATRIX
    ):
        cells = outcomes.true.astype(np.int64) * outcomes.size + outcomes.predicted
        curves["confusion"] = np.bincount(cells, None, outcomes.size**2).reshape(outcomes.size, -1)
    return curves


def _readings(metrics: Values) -> Iterator[str]:
    top1, top5, majority = (metrics.get(name) for name in ("top1", "top5", "majority"))
    if top1 is not None and majority is not None and top1 <= majority < 1:
        yield (
            f"Always naming the commonest class would score {majority:.1%}, which this accuracy"
            " does not beat."
        )
    if top1 is not None and top5 is not None and top5 < 1 and top5 - top1 >= 0.2:
        yield (
            "top5 is far above top1: the right class is often a close runner-up. See the most"
            " confused pairs."
        )


def _reasons(outcomes: Outcomes, metrics: Values, columns: dict[str, Array]) -> Iterator[str]:
    """Why values are undefined."""
    for name, reason in WHY_UNDEFINED.items():
        if name in columns and (count := int(np.isnan(columns[name][outcomes.is_binary :]).sum())):
            if outcomes.is_binary:
                yield f"{name} is undefined: the positive class has {reason}."
            else:
                yield f"The mean {name} leaves out {counted(count, 'class')} with {reason}."
    if metrics.get("ECE", 0) is None and outcomes.kind in ("binary", "multi-class"):
        yield (
            "ECE is undefined: the scores are not probabilities to within 0.001, and no softmax is"
            " guessed. Take any softmax in float32."
        )
    if outcomes.kind == "labels" and metrics.keys() & {"AUROC", "AP", "ECE"}:
        yield "AUROC, AP, ECE and top-K beyond 1 need scores, and these predictions are labels."

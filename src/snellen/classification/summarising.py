"""A classification tally to metrics, tables, curves and readings."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from snellen.classification.measuring import NEED_NO_THRESHOLD, lie_within_0_and_1
from snellen.classification.outcomes import RATES, ClassOutcomes
from snellen.classification.protocols import ClassificationProtocol
from snellen.classification.ranking import RankingSteps
from snellen.core.arrays import Array
from snellen.core.errors import counted, listed
from snellen.core.parallel.threads import Workers
from snellen.core.summary import Metric, Sheet, Summary, Values, confusions_sheet, rows_of
from snellen.core.tally import Tally

MOST_CONFUSIONS = 100
MOST_IN_MATRIX = 10_000  # classes
WHY_UNDEFINED = {
    "precision": "no predictions",
    "recall": "no true samples",
    "F1": "no true samples and no predictions",
    "AUROC": "no positives, or no negatives",
    "AP": "no true samples",
    "specificity": "no negatives",
    "MCC": "a ground truth or a prediction that never varies",
    "kappa": "the ground truth and the predictions all of one class",
}


def metrics_of(protocol: ClassificationProtocol) -> list[Metric]:
    """The baseline stands beside the accuracy."""
    tops = [Metric(f"top{k}", "accuracy" if k == 1 else f"top-{k} accuracy") for k in protocol.top]
    averages = {
        "": "macro mean, or positive class",
        "_micro": "micro mean",
        "_weighted": "weighted by support",
    }
    rates = [
        Metric(name + part, name, scope, in_class_table=part == "")
        for part, scope in averages.items()
        for name in RATES
    ]
    return [
        tops[0],
        Metric("majority", "baseline accuracy", "of always predicting one class"),
        *tops[1:],
        *rates[:3],
        Metric("AUROC", "area under the ROC curve", in_class_table=True),
        Metric("AP", "average precision", "not interpolated", True),
        Metric("ECE", "calibration error", "in 15 bins; lower is better").as_error(0, 1),
        *rates[3:],
        Metric("MCC", "Matthews correlation", limits=(-1, 1)),
        Metric("kappa", "Cohen's kappa", "agreement beyond chance", limits=(-1, 1)),
        Metric("specificity", "specificity", "macro mean, or positive class", True),
        Metric("balanced_accuracy", "balanced accuracy", "mean recall of the true classes"),
    ]


def summary_of(
    tally: Tally, protocol: ClassificationProtocol, wanted: list[str], workers: Workers
) -> Summary:
    """Scores are sorted only if AUROC or AP is wanted."""
    outcomes = ClassOutcomes(tally, protocol)
    ranked = outcomes.ranked_columns(wanted)
    steps = RankingSteps.of(ranked, workers) if ranked else None
    scores = outcomes.scores(wanted, None, steps)
    metrics, columns = scores.values(), scores.per_class
    sheets = {}
    has_decisions = not _lacks_threshold(outcomes, protocol, wanted)
    if not has_decisions:
        columns = {name: each for name, each in columns.items() if name in ("support", *wanted)}
    if has_decisions and outcomes.true is not None and outcomes.predicted is not None:
        wrong = outcomes.true != outcomes.predicted
        sheet = confusions_sheet(
            outcomes.titles, outcomes.true[wrong], outcomes.predicted[wrong], "samples"
        )
        shown_rows = 5 if outcomes.size > 2 else 0
        sheets["confusions"] = Sheet("most confused", sheet.rows[:MOST_CONFUSIONS], shown_rows)
    if "ECE" in wanted and outcomes.calibration:
        sheets["calibration"] = outcomes.calibration.sheet()
    return Summary(
        metrics,
        dict(zip(outcomes.titles, rows_of(columns), strict=True)),
        {"class": outcomes.size},
        curves=partial(_curves, outcomes, steps, has_decisions),
        sheets=sheets,
        readings=(*_readings(metrics), *_classes_left_out(outcomes, metrics, columns)),
        inferred=tuple(_binary_reading(outcomes, tally, protocol)),
        why_undefined={
            name: _why_undefined(name, outcomes) for name in metrics if metrics[name] is None
        },
    )


def _lacks_threshold(
    outcomes: ClassOutcomes, protocol: ClassificationProtocol, wanted: list[str]
) -> bool:
    """Logits were accepted for their ranking alone, so counts at 0.5 would mean nothing."""
    if outcomes.kind not in ("binary", "multi-label") or protocol.threshold != 0.5:
        return False
    if not NEED_NO_THRESHOLD.issuperset(wanted):
        return False
    return "scores" not in outcomes.rows or not lie_within_0_and_1(outcomes.rows["scores"])


def _binary_reading(
    outcomes: ClassOutcomes, tally: Tally, protocol: ClassificationProtocol
) -> Iterator[str]:
    strays = [key for key in tally.classes if key not in (0, 1)]
    if outcomes.is_binary and protocol.positive is None and strays:
        yield (
            "The ground truth has only 0 and 1, so the problem is binary. A predicted"
            f" {listed(strays, 4)} counts as wrong, and does not count as positive."
        )


def _curves(
    outcomes: ClassOutcomes, steps: RankingSteps | None, has_decisions: bool
) -> dict[str, Array]:
    curves = steps.curves() if steps else {}
    if steps:
        curves["class"] += outcomes.first_ranked
    if (
        has_decisions
        and outcomes.true is not None
        and outcomes.predicted is not None
        and outcomes.size <= MOST_IN_MATRIX
    ):
        cells = outcomes.true.astype(np.int64) * outcomes.size + outcomes.predicted
        curves["confusion"] = np.bincount(cells, None, outcomes.size**2).reshape(outcomes.size, -1)
    return curves


def _readings(metrics: Values) -> Iterator[str]:
    top1, top5, majority = metrics.get("top1"), metrics.get("top5"), metrics.get("majority")
    if top1 is not None and majority is not None and top1 <= majority < 1:
        yield (
            f"Always predicting the most common class would score {majority:.1%}, which this"
            " accuracy does not beat."
        )
    if top1 is not None and top5 is not None and top5 < 1 and top5 - top1 >= 0.2:
        yield (
            "top5 is far above top1: the right class is often a close runner-up. See the most"
            " confused pairs."
        )


def _classes_left_out(
    outcomes: ClassOutcomes, metrics: Values, columns: dict[str, Array]
) -> Iterator[str]:
    for name, reason in WHY_UNDEFINED.items():
        if name in columns and metrics[name] is not None and not outcomes.is_binary:
            count = int(np.isnan(columns[name]).sum())
            if count:
                yield f"The mean {name} leaves out {counted(count, 'class')} with {reason}."


def _why_undefined(name: str, outcomes: ClassOutcomes) -> str:
    is_top = name.startswith("top")
    if outcomes.kind == "multi-label" and (is_top or name in ("majority", "ECE")):
        return "a sample may have several labels"
    if name == "ECE":
        if outcomes.kind == "labels" and not outcomes.has_confidence:
            return (
                "the predictions are labels, and no score_column (--score-column) gives each"
                " one's confidence"
            )
        return "the scores do not sum to 1 within 0.001, and snellen never applies a softmax"
    if is_top and int(name[3:]) > outcomes.size:
        return f"there are fewer than {name[3:]} classes"
    if is_top or (outcomes.kind == "labels" and name in ("AUROC", "AP")):
        return "it needs a score for each class"
    if name.endswith("_weighted"):
        return "no class for which it is defined has true samples"
    if name in ("MCC", "kappa") and outcomes.kind != "multi-label":
        return f"there is {WHY_UNDEFINED[name]}"
    whose = "the positive class" if outcomes.is_binary else "every class"
    return f"{whose} has {WHY_UNDEFINED[name.removesuffix('_micro')]}"

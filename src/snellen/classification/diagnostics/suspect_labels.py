"""Samples whose label is probably wrong: the model confidently gives another."""

import numpy as np

from snellen.classification.outcomes import ClassOutcomes
from snellen.core.arrays import Array, Floats
from snellen.core.explain.matches import FN, FP, NONE, TP, MatchTable
from snellen.core.explain.suspect_labels import (
    SuspectLabels,
    are_probabilities,
    confidences_of,
    ranking_of,
)

KINDS = ("wrong class", "missing", "extra")
WRONG_CLASS, MISSING, EXTRA = range(len(KINDS))


def suspect_labels(
    outcomes: ClassOutcomes, table: MatchTable, sample_ranks: Array
) -> SuspectLabels | None:
    """None without scores, which alone can rank the model's disagreements."""
    if table.predictions.score is None:
        return None
    rows = np.flatnonzero(table.outcome != TP)
    labels, suggested = table.label[rows], table.partner_label[rows]
    kinds = np.full(len(rows), WRONG_CLASS)
    if outcomes.true is None:
        is_missing = table.outcome[rows] == FP
        kinds = np.where(is_missing, MISSING, EXTRA)
        labels, suggested = np.where(is_missing, NONE, labels), np.where(is_missing, labels, NONE)
        suspicion = _against_yes_or_no(outcomes, table.score[rows], table.outcome[rows] == FN)
    elif outcomes.kind == "binary":
        suspicion = _against_yes_or_no(outcomes, table.score[rows], labels == 1)
    elif "scores" in outcomes.rows:
        suspicion = _margins(outcomes.rows["scores"][rows], labels)
    else:
        suspicion = confidences_of(table.score[rows], table.score)

    order = ranking_of(suspicion, sample_ranks[table.sample[rows]])
    no_boxes = np.full((len(order), 4), np.nan)
    return SuspectLabels(
        KINDS,
        table.sample[rows[order]],
        kinds[order],
        suspicion[order],
        labels[order],
        suggested[order],
        rows[order],
        no_boxes,
        no_boxes,
    )


def _against_yes_or_no(outcomes: ClassOutcomes, scores: Floats, is_positive: Array) -> Floats:
    """The model's confidence in the opposite of each label."""
    confidence = confidences_of(scores, outcomes.rows["scores"].ravel())
    return np.where(is_positive, 1 - confidence, confidence)


def _margins(scores: Array, labels: Array) -> Floats:
    """The highest probability minus the label's. Other scores are taken to be logits."""
    scores = scores.astype(np.float64)
    if not are_probabilities(scores):
        from scipy.special import softmax

        scores = softmax(scores, axis=1)
    return np.asarray(scores.max(axis=1, initial=0) - scores[np.arange(len(labels)), labels])

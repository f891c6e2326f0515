"""Likely errors in the ground truth: where a model confidently disagrees with it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.explain.matches import BOX_COLUMNS, names_at
from snellen.core.ids import Id
from snellen.core.summary import LazyRows, Sheet, rows_of

LEAST_SUSPICION = 0.05
PRINTED = 5  # rows
ROUNDING = 1e-3  # by which saved probabilities may lie outside 0 to 1


class SuspectLabels(NamedTuple):
    """Columns, with the likeliest error first. NONE is no class, or no row."""

    kinds: Sequence[str]
    sample: Array
    kind: Array  # positions in ``kinds``
    suspicion: Floats  # from 0 to 1. It ranks the rows, and is not a probability
    label: Array  # the class that the truth has, as a position in the MatchTable's ``classes``
    suggested: Array  # the class that the model has
    row: Rows  # in the MatchTable
    box: Floats  # the label's or, if that is missing, the prediction's; NaN without shapes
    suggested_box: Floats  # the prediction's


def ranking_of(suspicion: Floats, sample_ranks: Array) -> Rows:
    """The rows that are suspect enough, from the most. Ties go by their samples' ids."""
    rows = np.flatnonzero(suspicion >= LEAST_SUSPICION)
    return rows[np.lexsort((sample_ranks[rows], -suspicion[rows]))]


def are_probabilities(scores: Array) -> bool:
    """Whether all lie from 0 to 1."""
    return bool(scores.min(initial=0) >= -ROUNDING and scores.max(initial=1) <= 1 + ROUNDING)


def confidences_of(scores: Array, references: Array) -> Floats:
    """From 0 to 1. A score on another scale becomes the share of ``references`` that it reaches."""
    if are_probabilities(scores) and are_probabilities(references):
        return np.asarray(scores.clip(0, 1), np.float64)
    reached = np.sort(references).searchsorted(scores, "right")
    return np.asarray((reached + 1) / (len(references) + 1))


def suspects_sheet(suspects: SuspectLabels, ids: Sequence[Id], classes: Sequence[str]) -> Sheet:
    """The table ``suspect_labels``."""
    count = len(suspects.sample)
    title = f"suspect labels, the likeliest first ({count:,} in all)"
    return Sheet(title, LazyRows(partial(_rows, suspects, ids, classes)), min(count, PRINTED))


def _rows(
    suspects: SuspectLabels, ids: Sequence[Id], classes: Sequence[str]
) -> list[dict[str, Any]]:
    return rows_of(suspect_columns(suspects, ids, classes))


def suspect_columns(
    suspects: SuspectLabels, ids: Sequence[Id], classes: Sequence[str]
) -> dict[str, Array]:
    """The columns of the table ``suspect_labels``."""
    columns = {
        "id": np.array([str(ids[sample]) for sample in suspects.sample.tolist()], object),
        "kind": names_at(suspects.kinds, suspects.kind),
        "class": names_at(classes, suspects.label),
        "predicted": names_at(classes, suspects.suggested),
        "suspicion": suspects.suspicion,
    }
    if not np.isnan(suspects.box).all():
        columns |= dict(zip(BOX_COLUMNS, suspects.box.T, strict=True))
    return columns

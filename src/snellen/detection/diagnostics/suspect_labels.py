"""True objects that are probably missing, of the wrong class, badly placed or doubled.

Each rule weighs a confident prediction that contradicts the truth against the best one that
supports it. The powers and weights were chosen on planted errors: see benchmarks/suspect_labels.py.
"""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows
from snellen.core.explain.matches import NONE, MatchTable, best_pairs
from snellen.core.explain.suspect_labels import (
    LEAST_SUSPICION,
    SuspectLabels,
    confidences_of,
    ranking_of,
)
from snellen.core.kernels.grouping_kernel import group
from snellen.detection.diagnostics.tide import DetectionErrors
from snellen.detection.shape_tables import shapes_in
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.shapes import BoxShapes, Shapes

KINDS = ("missing", "wrong class", "badly placed", "doubled")
MISSING, WRONG_CLASS, BADLY_PLACED, DOUBLED = range(len(KINDS))
SAME_OBJECT = 0.5  # the IoU from which two shapes are taken to show one object
LEAST_LIMIT = 1000  # of the list, which otherwise is no longer than there are labels
WELL_PLACED = 0.75  # the IoU of a tight hit
PLACEMENT_WEIGHT = 0.8  # a model misplaces a shape more often than it gives a confident wrong class


class _Suspects(NamedTuple):
    """Of one kind. Either row may be NONE."""

    objects: Rows
    predictions: Rows
    suspicion: Floats


def suspect_labels(errors: DetectionErrors, table: MatchTable, shown: Flags) -> SuspectLabels:
    """Those in which a ``shown`` class takes part. Each object is listed once."""
    evidence = _Evidence(errors, table)
    by_kind = [
        evidence.missing(),
        evidence.wrong_class(),
        evidence.badly_placed(),
        evidence.doubled(),
    ]
    kinds = np.arange(len(KINDS)).repeat([len(each.suspicion) for each in by_kind])
    objects, predictions, suspicion = map(np.concatenate, zip(*by_kind, strict=True))
    labels, suggested = _at(errors.true_labels, objects), _at(errors.labels, predictions)
    samples = np.maximum(
        _at(errors.objects["sample"], objects), _at(errors.predictions["sample"], predictions)
    )

    order = ranking_of(suspicion, errors.tally.ranks()[samples])
    order = order[_is_first(objects[order]) & _is_first(predictions[order])]
    is_shown = np.append(shown, False)
    order = order[is_shown[labels[order]] | is_shown[suggested[order]]]
    order = order[: max(len(errors.counted), LEAST_LIMIT)]
    objects, predictions = objects[order], predictions[order]
    is_label = objects != NONE
    return SuspectLabels(
        KINDS,
        samples[order],
        kinds[order],
        suspicion[order],
        labels[order],
        suggested[order],
        table.rows_showing(objects, predictions),
        table.boxes_on_sides(np.where(is_label, objects, predictions), is_label),
        table.boxes_on_sides(predictions, np.zeros(len(order), bool)),
    )


class _Evidence:
    """What the predictions say of each object."""

    def __init__(self, errors: DetectionErrors, table: MatchTable) -> None:
        self._errors, self._table = errors, table
        scores = errors.predictions["score"]
        self._confidence = confidences_of(scores, scores[errors.true])

        hits = errors.matched.take(np.flatnonzero(errors.true[errors.matched.prediction]))
        self._support = np.zeros(len(errors.counted))  # the confidence with which each is found
        self._support[hits.truth] = self._confidence[hits.prediction]
        weights = self._confidence[hits.prediction] ** 4
        self._tight_share = (weights[hits.overlap >= WELL_PLACED].sum() + 1) / (weights.sum() + 1)
        self._is_candidate = errors.false & (self._confidence >= LEAST_SUSPICION)
        self._pairs = errors.pairs.take(np.flatnonzero(self._is_candidate[errors.pairs.prediction]))
        rows, truths, _ = self._pairs
        self._is_alike = errors.labels[rows] == errors.true_labels[truths]

    def missing(self) -> _Suspects:
        """A false prediction that lies clear of every label. Several on one spot count once."""
        rows, _, overlaps = self._pairs
        nearest = np.zeros(len(self._confidence))
        np.maximum.at(nearest, rows, overlaps)
        is_clear = nearest < SAME_OBJECT
        clearance = 1 - (nearest / SAME_OBJECT) ** 2
        suspicion = self._confidence * clearance * self._reliability(is_clear)
        rows = np.flatnonzero(self._is_candidate & (suspicion >= LEAST_SUSPICION))
        rows = rows[np.argsort(-self._confidence[rows], kind="stable")]

        boxes = BoxShapes(self._table.boxes_on_sides(rows, np.zeros(len(rows), bool)))
        repeats = _overlapping_in_images(boxes, self._errors.predictions["sample"][rows])
        rows = np.delete(rows, repeats.prediction)
        return _Suspects(np.full(len(rows), NONE), rows, suspicion[rows])

    def wrong_class(self) -> _Suspects:
        """A false prediction of another class fits the object, and outscores its own class."""
        rows, truths, overlaps = self._pairs
        suspicion = self._unopposed(rows, truths)
        return self._best_for_each_object(suspicion, ~self._is_alike & (overlaps >= SAME_OBJECT))

    def badly_placed(self) -> _Suspects:
        """A false prediction of the object's class overlaps it too little, and outscores a hit.

        This says little if even the model's confident hits are seldom tight.
        """
        rows, truths, overlaps = self._pairs
        is_nearest = np.zeros(len(rows), bool)
        is_nearest[best_pairs(rows, overlaps, np.flatnonzero(self._is_alike))] = True
        suspicion = self._unopposed(rows, truths) * PLACEMENT_WEIGHT * self._tight_share**2
        return self._best_for_each_object(suspicion, is_nearest & (overlaps < self._errors.iou))

    def doubled(self) -> _Suspects:
        """Two labels of one class nearly coincide, and the model sees only one object there."""
        errors = self._errors
        rows = np.flatnonzero(errors.counted)
        rows = rows[np.argsort(-self._support[rows], kind="stable")]
        shapes = shapes_in(errors.tally, "objects", errors.protocol.shape_rules).take(rows)
        weaker, stronger, overlaps = _overlapping_in_images(shapes, errors.objects["sample"][rows])
        weaker, stronger = rows[weaker], rows[stronger]
        is_alike = errors.true_labels[weaker] == errors.true_labels[stronger]
        closeness = (overlaps - SAME_OBJECT) / (1 - SAME_OBJECT)
        suspicion = np.sqrt(closeness) * (1 - self._support[weaker] / 2)
        return _Suspects(weaker[is_alike], np.full(is_alike.sum(), NONE), suspicion[is_alike])

    def _unopposed(self, rows: Rows, truths: Rows) -> Floats:
        """Some predictions' confidence, lowered by even a weak hit on these objects."""
        opposition = (self._support[truths] / self._confidence[rows]) ** 0.25
        return np.asarray(self._confidence[rows] * np.maximum(1 - opposition, 0))

    def _reliability(self, is_clear: Flags) -> Floats:
        """From 0 to 1: how seldom confident predictions of this class, and size, lie on nothing."""
        errors = self._errors
        weights = self._confidence**4
        octaves = np.frexp(errors.predictions["area"])[1] // 2  # each doubles a shape's side
        reliability = np.ones(len(weights))
        for groups in (errors.labels, octaves - octaves.min(initial=0)):
            right = np.bincount(groups, weights * errors.true)
            wrong = np.bincount(groups, weights * (errors.false & is_clear))
            reliability *= np.sqrt((right + 1) / (right + wrong + 1))[groups]
        return reliability

    def _best_for_each_object(self, suspicion: Floats, is_allowed: Flags) -> _Suspects:
        rows, truths, _ = self._pairs
        best = best_pairs(truths, suspicion, np.flatnonzero(is_allowed))
        return _Suspects(truths[best], rows[best], suspicion[best])


def _overlapping_in_images(shapes: Shapes, images: Codes) -> OverlapPairs:
    """Each shape, with the earlier ones in its image that may show the same object."""
    rows, offsets = group(images, int(images.max(initial=0)) + 1)
    candidates = Candidates(rows, offsets[images[rows]], np.arange(len(rows)), rows)
    return shapes.overlaps(shapes, candidates, np.zeros(len(rows), bool), SAME_OBJECT)


def _at(column: Array, rows: Rows) -> Array:
    """The row NONE is the last one, where NONE is put."""
    return np.asarray(np.append(column, [NONE])[rows])


def _is_first(rows: Rows) -> Flags:
    """Whether each row appears for the first time. NONE always does."""
    is_first: Flags = rows == NONE
    is_first[np.unique(rows, return_index=True)[1]] = True
    return is_first

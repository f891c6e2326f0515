"""Refuse a table of predictions whose columns could be read in two ways."""

import re

import numpy as np

from snellen.classification.inputs.labels import Labels, label_of
from snellen.core.arrays import Array
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id
from snellen.formats.tables.column_choice import (
    column_option,
    is_confidence,
    is_prediction,
    is_row_name,
    label_and_confidence_options,
)
from snellen.formats.tables.reading import JoinedRows, TableSide, refuse_rival_columns

# Words in the titles of columns that a script saves beside the scores.
BOOKKEEPING = re.compile(
    r"(.*[_ ])?(target|true|truth|gt|loss|fold|epoch|time|latency|ms|margin|entropy)([_ ].*)?",
    re.IGNORECASE,
)
FEWEST_LOGITS = 20  # rows, among which a class's logit is all but sure to be negative once


def _unread_labels(side: TableSide, title: str, indexes: dict[Id, Id]) -> list[Id | None]:
    labels = map(label_of, side.unread[title].tolist())
    return [None if label is None else indexes.get(label, label) for label in labels]


def check_label_column(rows: JoinedRows, truth: Labels, indexes: dict[Id, Id]) -> None:
    """Predicted labels may be a copy of the truth, with the model's answers beside them."""
    predictions = rows.predictions
    classes, titles = set(truth.found), predictions.titles or []
    scores = [title for title in predictions.unread if label_of(title) in classes]
    if scores and not predictions.is_named:
        raise InputError(
            f"{predictions.name} has {listed(titles)} and also {listed(scores, 4)}. It is not"
            " clear which to score.",
            f"To use the scores, give {column_option('prediction_column', *scores)}.",
            f"To use the labels, give {column_option('prediction_column', *titles)}.",
        )

    def could_be_predictions(title: str) -> bool:
        if set(_unread_labels(predictions, title, indexes)) <= classes:
            return True
        numbers = predictions.unread_numbers(title)
        if numbers is None:
            return not classes.isdisjoint(_unread_labels(predictions, title, indexes))
        if not (numbers % 1).any():  # class indexes
            return bool(numbers.max() <= len(classes))
        is_probability = numbers.min() >= 0 and numbers.max() <= 1
        if len(classes) > 2 or not (is_probability or is_confidence(title)):
            return False
        # Beside a perfect model's labels, a probability is their confidence, or gives them.
        is_positive = numbers >= (0.5 if is_probability else 0)
        is_first = truth.codes == 0
        gives_labels = (is_positive == is_first).all() or (is_positive != is_first).all()
        if classes <= {0, 1}:
            gives_labels = (is_positive == np.array(truth.found, bool)[truth.codes]).all()
        return not (gives_labels or (is_probability and is_positive.all()))

    refuse_rival_columns(rows, could_be_predictions)


def check_score_column(
    rows: JoinedRows, truth: Labels, indexes: dict[Id, Id], positive: Id, threshold: float
) -> None:
    """Beside predicted labels, one score may be their confidence, and not the positive's score."""
    predictions = rows.predictions
    if predictions.is_named or not predictions.titles or not predictions.unread:
        return
    if not is_confidence(predictions.titles[0]):
        check_label_column(rows, truth, indexes)
        return
    is_marked = (predictions.values >= threshold).tolist()
    for title in predictions.unread:
        labels = _unread_labels(predictions, title, indexes)
        if not is_prediction(title):
            is_theirs_alone = title not in rows.truth.unread and not is_row_name(title)
            are_labels = set(labels) <= {*truth.found, 0, 1}
            if not (is_theirs_alone and are_labels and predictions.values.min() >= 0.5):
                continue
        if [label == positive for label in labels] == is_marked:
            continue
        score = predictions.titles[0]
        raise InputError(
            f"{predictions.name} has {quote_for_message(title)} and {quote_for_message(score)}. It"
            " is not clear which to score.",
            f"If {quote_for_message(score)} is the predicted label's confidence, give"
            f" {label_and_confidence_options(title, score)}.",
            "If it is the score of the positive class, give"
            f" {column_option('prediction_column', score)}.",
        )


def check_class_columns(predictions: TableSide, truth: Labels, indexes: dict[Id, Id]) -> None:
    """A table of class scores may also have the predicted label, its confidence or a fold."""
    titles, scores = predictions.titles, predictions.values
    if predictions.is_named or not titles:
        return
    keys = [indexes.get(label_of(title) or 0, label_of(title)) for title in titles]
    for title in filter(is_prediction, predictions.unread):
        best = scores.argmax(axis=1).tolist()
        if _unread_labels(predictions, title, indexes) not in (best, [keys[at] for at in best]):
            raise InputError(
                f"{quote_for_message(title)} in {predictions.name} is not always the class with"
                " the highest score. It is not clear whether to use the labels or the scores.",
                f"To use the scores, give {column_option('prediction_column', *titles)}.",
                f"To use the labels, give {column_option('prediction_column', title)}.",
            )
    _refuse_label_with_confidence(predictions, truth)
    has_only_names = all(isinstance(key, str) for key in keys)
    if has_only_names and set(truth.found) <= set(range(len(keys))):
        raise InputError(
            f"{truth.side.name} has class indexes, but the columns of {predictions.name} are"
            f" {listed(titles)}.",
            "If those columns are the classes in order, from index 0, give"
            f" {column_option('prediction_column', *titles)}.",
            "Otherwise list the names in order with classes (--classes), or name the column of"
            " predicted labels with prediction_column (--prediction-column).",
        )
    known = {str(key).casefold() for key in (*truth.found, *indexes.values())}
    unseen = [at for at, key in enumerate(keys) if str(key).casefold() not in known]
    strays = _columns_of_no_class(predictions, unseen)
    if strays:
        others = [title for title in titles if title not in strays]
        raise InputError(
            f"{listed(strays, 4)} in {predictions.name} is never a true label, and does not look"
            " like a class's scores.",
            f"To leave it out, give {column_option('prediction_column', *others)}."
            if others
            else "Name the predicted labels with prediction_column (--prediction-column).",
            f"If it is a class, give {column_option('prediction_column', *titles)}.",
        )


def _refuse_label_with_confidence(predictions: TableSide, truth: Labels) -> None:
    """Two columns such as ``class`` and ``prob`` are not two classes."""
    titles = predictions.titles or []
    scores = list(filter(is_confidence, titles))
    if len(titles) != 2 or len(scores) != 1 or label_of(scores[0]) in truth.found:
        return
    label_column = 1 - titles.index(scores[0])
    label = titles[label_column]
    if _is_whole(predictions.values[:, label_column]) and label_of(label) not in truth.found:
        raise InputError(
            f"{predictions.name} has {listed(titles)}. It is not clear which to score.",
            "For a predicted label and its confidence, give"
            f" {label_and_confidence_options(label, scores[0])}.",
            "For the score of the positive class, give"
            f" {column_option('prediction_column', scores[0])}.",
        )


def _columns_of_no_class(predictions: TableSide, unseen: list[int]) -> list[str]:
    """Among columns that the truth never has, those that the title or the values give away."""
    titles, scores = predictions.titles or [], predictions.values
    unseen = [at for at in unseen if not titles[at].isdigit()]
    if not unseen or len(unseen) == len(titles):
        return []
    with np.errstate(invalid="ignore"):
        totals = scores.sum(axis=1)
        if (abs(totals - 1) < 0.02).all():
            return []
        others = np.delete(scores, unseen, axis=1)
        if (abs(others.sum(axis=1) - 1) < 0.02).all():
            return [titles[at] for at in unseen]
        has_fractions = len(scores) > 2 and (others % 1 > 0).any()
        are_logits = len(scores) >= FEWEST_LOGITS and (others.min(axis=0) < 0).all()

        def is_no_class(title: str, column: Array) -> bool:
            if is_confidence(title) or BOOKKEEPING.fullmatch(title):
                return True
            rest_sums_to_1 = (abs(totals - column - 1) < 0.02).all()
            is_count = has_fractions and column.any() and _is_whole(column)
            is_never_negative = are_logits and column.min() > 0
            return bool(rest_sums_to_1 or is_count or is_never_negative)

        return [titles[at] for at in unseen if is_no_class(titles[at], scores[:, at])]


def _is_whole(column: Array) -> bool:
    """Masked logits, such as -10000, do not count."""
    return bool(column.min() >= 0 and not (column % 1).any())

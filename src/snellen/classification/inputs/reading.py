"""Read both sides of a classification, and bring their labels to one spelling."""

from collections.abc import Iterable

import numpy as np

from snellen.classification.inputs.labels import Labels, label_of
from snellen.classification.protocols import NO_LABEL, ClassificationOptions, ClassificationProtocol
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.formats.pairing.patterns import names_many_files
from snellen.formats.pairing.subsets import Selection
from snellen.formats.tables.class_folders import ClassFolders, with_image_ids
from snellen.formats.tables.column_choice import WantedColumns
from snellen.formats.tables.reading import JoinedRows, TableSide, joined_rows, read_side, read_sides

TRUTH = WantedColumns("truth_column", ["label"], "labels")
PREDICTIONS = WantedColumns("prediction_column", ["label", "score"], "labels")


def read_rows(
    truth: object,
    predictions: object,
    ids: list[Id] | None,
    reading: ClassificationOptions,
    selection: Selection,
    workers: Workers,
) -> JoinedRows:
    """From tables, arrays, or a truth of class folders."""
    folders = ClassFolders.read(truth) if names_many_files(truth) else None

    def read(given: object, name: str, wanted: WantedColumns) -> TableSide:
        return folders.truth if folders and name == "truth" else read_side(given, name, wanted)

    wanted = PREDICTIONS
    if reading.score_column:
        wanted = wanted._replace(confidence_title=reading.score_column)
    true, predicted = read_sides(truth, predictions, reading, TRUTH, wanted, read, workers=workers)
    if folders:
        predicted = with_image_ids(predicted)
    if folders and not reading.classes:
        predicted = _with_folder_names(predicted, folders, reading.numerals)
    elif reading.classes and not reading.numerals:
        _require_clear_numerals(true, predicted, reading.classes)
    return joined_rows(true, predicted, ids, reading.join_by, selection)


def without_ignored(
    rows: JoinedRows, protocol: ClassificationProtocol, indexes: dict[Id, Id]
) -> JoinedRows:
    """Drop the rows whose true label is the ignored one."""
    if protocol.ignore is None or protocol.ignore == NO_LABEL or not rows.ids:
        return rows
    if rows.truth.values.ndim == 2:
        raise InputError(
            "ignore (--ignore) does not apply: the ground truth has a column for each class."
        )
    labels = Labels.of(rows.truth, indexes)
    ignored = indexes.get(protocol.ignore, protocol.ignore)
    is_kept = np.array([label != ignored for label in labels.found])[labels.codes]
    return rows if is_kept.all() else rows.take_rows(np.flatnonzero(is_kept))


def _misplaced_numerals(names: Iterable[tuple[Id, str]]) -> list[str]:
    """The names that are whole numbers, but not their own index."""
    return [
        name for key, name in names if isinstance(label_of(name), int) and label_of(name) != key
    ]


def _unclear_numerals(side: TableSide, names: list[str]) -> InputError:
    return InputError(
        f"The class names {listed(names, 4)} are numbers that differ from their indexes. The"
        f" numbers in {side.name} could be names or indexes.",
        f"If they are names, give {option_flag('numerals', 'names')}.",
        f"If they are indexes from 0, give {option_flag('numerals', 'indexes')}.",
    )


def _require_clear_numerals(truth: TableSide, predictions: TableSide, names: dict[Id, str]) -> None:
    """An array of integers holds indexes. A table's labels may as well be names."""
    numerals = _misplaced_numerals(names.items())
    is_written = truth.titles is not None or truth.values.dtype == object
    is_by_position = predictions.values.ndim == 2 and predictions.titles is None
    if numerals and is_written and is_by_position and truth.values.ndim == 1:
        raise _unclear_numerals(truth, numerals)


def _with_folder_names(
    predictions: TableSide, folders: ClassFolders, numerals: str | None
) -> TableSide:
    """Indexes, as labels or as columns, become the names of the sorted folders."""
    names, values = folders.names, predictions.values
    line = f"Class indexes were read as the folders of {folders.truth.name}, in sorted order."
    renamed = predictions._replace(inferred=(*predictions.inferred, line))
    if values.ndim == 2 and predictions.titles is None:
        if values.shape[1] != len(names):
            raise InputError(
                f"{predictions.name} has {values.shape[1]:,} columns, but {folders.truth.name} has"
                f" {len(names):,} class folders.",
                "List the model's classes, in its order, with classes (--classes).",
            )
        return renamed._replace(titles=names)
    if predictions.titles == names or numerals == "names":
        return predictions
    given = predictions.titles or [] if values.ndim == 2 else values.tolist()
    if values.ndim == 1 and values.dtype.kind == "f" and len(names) <= 2:
        return predictions  # scores of the positive class
    labels = list(map(label_of, given))
    indexes = [label for label in labels if isinstance(label, int)]
    if len(indexes) < len(labels):
        return predictions
    misplaced = _misplaced_numerals(enumerate(names))
    strays = [index for index in indexes if not 0 <= index < len(names)]
    if misplaced and not numerals:
        if strays:
            return predictions
        if set(map(str, indexes)) <= set(names):
            raise _unclear_numerals(predictions, misplaced)
    if strays:
        raise InputError(
            f"{predictions.name} has the class index {quote_for_message(strays[0])}, but"
            f" {folders.truth.name}"
            f" has {len(names):,} class folders.",
            "List the model's classes, in its order, with classes (--classes).",
        )
    named = [names[index] for index in indexes]
    if values.ndim == 2:
        return renamed._replace(titles=named)
    return renamed._replace(values=np.array(named, object))

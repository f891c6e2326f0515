"""Pair the rows of two sides: by id, by a column that names them, or by position."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, IdColumn, has_repeats, id_order, ids_at, positions_of
from snellen.core.options import option_flag
from snellen.formats.folders import IMAGE_ENDINGS, image_stem
from snellen.formats.pairing.image_names import SampleNames, image_path
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples
from snellen.formats.pairing.subsets import EVERY_SAMPLE, Selection
from snellen.formats.tables.column_choice import column_option, is_row_name
from snellen.formats.tables.csv_header import column_key
from snellen.formats.tables.values import TableSide
from snellen.formats.text_files import is_number

FILE_ENDINGS = IMAGE_ENDINGS | {".pgm", ".ppm", ".txt"}  # that an id in a table may have
POLICY = PairingPolicy(missing="refuse", spare="refuse")
BY_POSITION = (
    f"If the rows are already in the same order, give {option_flag('join_by', 'position')}."
)
EACH_ROW_A_SAMPLE = f"If each row is its own sample, give {option_flag('join_by', 'position')}."


class JoinedRows(NamedTuple):
    """Two sides whose rows correspond."""

    ids: Sequence[Id]
    has_ids: bool
    truth: TableSide
    predictions: TableSide
    inferred: tuple[str, ...]

    def take_rows(self, rows: Rows) -> "JoinedRows":
        """The pairs at these positions."""
        return self._replace(
            ids=ids_at(self.ids, rows) if self.has_ids else range(len(rows)),
            truth=self.truth.take_rows(rows),
            predictions=self.predictions.take_rows(rows),
        )


class _Names(NamedTuple):
    """Something that may name a side's rows."""

    title: str  # empty for an index
    cells: list[str]
    is_id: bool  # whether it says so of itself


def joined_rows(
    truth: TableSide,
    predictions: TableSide,
    ids: list[Id] | None,
    join_by: str | None = None,
    selection: Selection = EVERY_SAMPLE,
) -> JoinedRows:
    """By id where both sides have ids, and otherwise by position, unless that is in doubt."""
    if ids is not None and truth.ids is not None:
        raise InputError("ids= does not apply here: the ground truth has its own.")
    if ids is not None and len(ids) != len(truth.values):
        raise InputError(f"There are {len(ids):,} ids for {counted(len(truth.values), 'row')}.")
    if truth.ids is not None and predictions.ids is not None:
        if join_by == "position" and truth.ids == predictions.ids:
            return _by_position_despite_ids(truth, predictions, selection)
        if join_by == "position":
            raise InputError("join_by (--join-by) does not apply here: both sides have ids.")
        return _by_id(truth, predictions, selection)
    if ids and predictions.ids and not join_by:
        if set(ids).isdisjoint(predictions.ids) and selection.subset is None:
            raise InputError(
                f"ids= has {listed(ids, 4)}, but {predictions.name} has"
                f" {listed(predictions.ids, 4)}.",
                "Give the same ids on both sides.",
                BY_POSITION,
            )
        return _by_id(truth._replace(ids=ids), predictions, selection)
    return _selected(_by_order(truth, predictions, ids, join_by), selection)


def _by_id(truth: TableSide, predictions: TableSide, selection: Selection) -> JoinedRows:
    assert truth.ids is not None and predictions.ids is not None
    inferred = truth.inferred + predictions.inferred
    if truth.ids == predictions.ids:
        _refuse_repeats(truth, EACH_ROW_A_SAMPLE)
        return _selected(JoinedRows(truth.ids, True, truth, predictions, inferred), selection)
    if isinstance(truth.ids, IdColumn) and isinstance(predictions.ids, IdColumn):
        order = truth.ids.order_in(predictions.ids)
        if order is not None:
            predictions = _reordered(predictions, order, truth.ids)
            return _selected(JoinedRows(truth.ids, True, truth, predictions, inferred), selection)

    true_names = _names_of(truth, predictions)
    predicted_names = _names_of(predictions, truth)
    if true_names.has_repeats:
        _refuse_repeats(truth._replace(ids=list(true_names.ids)))
    _refuse_repeats(predictions._replace(ids=list(predicted_names.ids)))
    pairing = pair_samples(true_names, predicted_names, POLICY, selection)
    if len(pairing.scored) < len(truth.values):
        truth = truth.take_rows(pairing.scored)
    ids = truth.ids or []
    predictions = _reordered(predictions, pairing.partners, ids)
    return JoinedRows(ids, True, truth, predictions, inferred + pairing.inferred)


def _reordered(predictions: TableSide, order: Rows, true_ids: Sequence[Id]) -> TableSide:
    return predictions._replace(ids=None).take_rows(order)._replace(ids=true_ids)


def _by_position_despite_ids(
    truth: TableSide, predictions: TableSide, selection: Selection
) -> JoinedRows:
    """Both sides list the same ids. If some repeat, the rows go by their numbers instead."""
    if not has_repeats(truth.ids or ()):
        return _by_id(truth, predictions, selection)
    truth, predictions = truth._replace(ids=None), predictions._replace(ids=None)
    return _selected(_by_order(truth, predictions, None, "position"), selection)


def _names_of(side: TableSide, other: TableSide) -> SampleNames:
    """Against a folder, a table's ids are the names or paths of files."""
    ids = list(side.ids or [])
    if side.origin != "ids" or other.origin == "ids":
        return SampleNames(side.name, ids, side.origin)
    paths = [image_path(key, FILE_ENDINGS) if isinstance(key, str) else key for key in ids]
    return SampleNames(side.name, paths, "written")


def _by_order(
    truth: TableSide, predictions: TableSide, ids: list[Id] | None, join_by: str | None
) -> JoinedRows:
    """Where at most one side has ids."""
    _refuse_repeats(truth)
    _refuse_repeats(predictions)
    _require_equal_counts(truth, predictions)
    how: tuple[str, ...] = ()
    if join_by == "id":
        predictions = _by_sorted_id(truth, predictions)
    elif join_by is None:
        predictions, how = _by_names_or_position(truth, predictions)
    inferred = truth.inferred + predictions.inferred + how
    sample_ids = truth.ids if ids is None else ids
    if sample_ids is None:
        return JoinedRows(range(len(truth.values)), False, truth, predictions, inferred)
    return JoinedRows(sample_ids, True, truth, predictions, inferred)


def _selected(rows: JoinedRows, selection: Selection) -> JoinedRows:
    """The subset of rows that are already paired."""
    if selection.subset is None or not rows.ids:
        return rows
    selection.require_ids(rows.has_ids)
    names = SampleNames(rows.truth.name, rows.ids)
    chosen = np.flatnonzero(selection.mask_of(names))
    if len(chosen) == len(rows.ids):
        return rows
    line = selection.summary_line(names, len(chosen))
    return rows.take_rows(chosen)._replace(inferred=(*rows.inferred, line))


def _have_same_ids(one: Sequence[Id], other: Sequence[Id]) -> bool:
    """Whether two lists have the same ids, each once."""
    return len(one) == len(other) == len(set(one)) and set(one) == set(other)


def _refuse_repeats(side: TableSide, *more_advice: str) -> None:
    if side.ids is not None and has_repeats(side.ids):
        twice = [key for key, count in Counter(side.ids).items() if count > 1]
        advice = "Give each id one row."
        if side.unread:
            advice += " If another column names the rows, give it to id_column (--id-column)."
        cause = f"{side.name} has the id {listed(twice, 4)} more than once."
        raise InputError(cause, advice, *more_advice)


def _require_equal_counts(truth: TableSide, predictions: TableSide) -> None:
    if len(truth.values) != len(predictions.values):
        raise InputError(
            f"{truth.name} has {counted(len(truth.values), 'row')}, but {predictions.name} has"
            f" {len(predictions.values):,}.",
            "Without ids on both sides, rows are joined by position.",
        )


def _by_sorted_id(truth: TableSide, predictions: TableSide) -> TableSide:
    """The side without ids is in the order of the other's sorted ids."""
    if predictions.ids is not None:
        return predictions.take_rows(id_order(predictions.ids))
    if truth.ids is None:
        cause = "join_by (--join-by) is id, but neither side has ids."
        raise InputError(cause, "Name their column with id_column (--id-column).")
    return predictions.take_rows(np.argsort(id_order(truth.ids)))


def _by_names_or_position(
    truth: TableSide, predictions: TableSide
) -> tuple[TableSide, tuple[str, ...]]:
    """Look for a sign that the two sides list their rows in different orders."""
    has_names = [bool(side.ids or side.row_labels or side.unread) for side in (truth, predictions)]
    if not any(has_names):
        return predictions, ()
    pairs = []
    if all(has_names) and not _have_only_one_index(truth, predictions):
        pairs = list(itertools.product(_row_names(truth), _row_names(predictions)))
    # Names that say they are ids decide before any other column, or an index.
    pairs.sort(key=lambda pair: not (pair[0].is_id and pair[1].is_id))
    are_in_step = False
    for true, predicted in pairs:
        if true.cells == predicted.cells:
            is_unique = len(set(true.cells)) == len(true.cells)
            if is_unique and true.title and predicted.title and not _is_counting(true.cells):
                return predictions, ()
            are_in_step |= is_unique
            continue
        order = _order_by(true, predicted, f"{truth.name} and {predictions.name}")
        if order is not None:
            titles = listed(dict.fromkeys([true.title, predicted.title]))
            return predictions.take_rows(order), (f"Rows were joined by {titles}.",)
    _refuse_reordered_text(truth, predictions)
    if are_in_step:
        return predictions, ()
    for side, other in ((truth, predictions), (predictions, truth)):
        _refuse_shuffled_positions(side, other)
    has_named_rows = any(side.ids or side.unread for side in (truth, predictions))
    return predictions, ("Rows were joined by position.",) if has_named_rows else ()


def _have_only_one_index(truth: TableSide, predictions: TableSide) -> bool:
    """The usual case for two columns of one data frame, which needs no further look."""
    has_more = any(side.ids or side.unread for side in (truth, predictions))
    return not has_more and truth.row_labels == predictions.row_labels


def _row_names(side: TableSide) -> list[_Names]:
    found = []
    if side.ids:
        found.append(_Names(side.id_title or "id", list(map(str, side.ids)), True))
    for title, column in side.unread.items():
        if is_row_name(title) or _are_distinct_names(column[:100].tolist()):
            found.append(_Names(title, list(map(str, column.tolist())), is_row_name(title)))
    if side.row_labels:
        found.append(_Names("", list(map(str, side.row_labels)), False))
    return found


def _are_distinct_names(values: list[object]) -> bool:
    cells = list(map(str, values))
    has_fractions = any("." in cell and is_number(cell) and float(cell) % 1 for cell in cells)
    return len(set(cells)) == len(cells) and not has_fractions


def _is_counting(cells: list[str]) -> bool:
    first = 1 if cells[:1] == ["1"] else 0
    return all(cell == str(number) for number, cell in enumerate(cells, first))


def _order_by(true: _Names, predicted: _Names, both: str) -> list[int] | None:
    """The predicted row for each true one, or None if these names say nothing of that."""
    first: Sequence[Id] = true.cells
    second: Sequence[Id] = predicted.cells
    if set(first).isdisjoint(second):  # one side may have folders or extensions
        first = list(map(image_stem, true.cells))
        second = list(map(image_stem, predicted.cells))
        if first == second:
            return None
    if not _have_same_ids(first, second):
        _refuse_other_names(true, predicted, first, second, both)
        return None
    if true.is_id and predicted.is_id:
        places = positions_of(second)
        return [places[key] for key in first]
    if _have_one_title(true, predicted) or true.is_id or predicted.is_id:
        raise _reordered_error(true, predicted, both)
    return None


def _have_one_title(true: _Names, predicted: _Names) -> bool:
    return column_key(true.title) == column_key(predicted.title)


def _reordered_error(true: _Names, predicted: _Names, both: str) -> InputError:
    if not (true.title and predicted.title):
        return InputError(
            f"{both} have the same index in different orders.",
            'To pair the rows by the index, call it "id" in both tables.',
            BY_POSITION,
        )
    title = predicted.title if true.is_id else true.title
    return InputError(
        f"{both} have the same values of {quote_for_message(title)} in different orders.",
        f"To pair the rows by those values, give {column_option('id_column', title)}.",
        BY_POSITION,
    )


def _refuse_other_names(
    true: _Names, predicted: _Names, first: Sequence[Id], second: Sequence[Id], both: str
) -> None:
    """``first`` and ``second`` are the names as they are compared, and differ as sets."""
    is_one_title = _have_one_title(true, predicted)
    are_ids = true.is_id and predicted.is_id
    overlaps = not set(first).isdisjoint(second)
    if not (true.title and predicted.title):  # an index
        is_fresh = _is_counting(true.cells) or _is_counting(predicted.cells)
        is_odd = overlaps and not is_fresh and (is_one_title or true.is_id or predicted.is_id)
    elif is_one_title:
        is_odd = are_ids or (overlaps and not all(map(is_number, true.cells)))
    else:
        is_odd = are_ids and overlaps
    if not is_odd:
        return
    row = next(row for row in range(len(first)) if first[row] != second[row])
    raise InputError(
        f"{both} name their rows differently: row {row:,} is {quote_for_message(true.cells[row])}"
        f" in one and {quote_for_message(predicted.cells[row])} in the other.",
        "Give both sides the same samples, and name the ids with id_column (--id-column).",
        BY_POSITION,
    )


def _refuse_reordered_text(truth: TableSide, predictions: TableSide) -> None:
    """A column such as ``patient`` may repeat its values, and still show two orders."""
    for title in filter(predictions.unread.__contains__, truth.unread):
        true = list(map(str, truth.unread[title]))
        predicted = list(map(str, predictions.unread[title]))
        if true == predicted or all(map(is_number, true)) or Counter(true) != Counter(predicted):
            continue
        raise InputError(
            f"{truth.name} and {predictions.name} have the same values of"
            f" {quote_for_message(title)} in"
            " different orders.",
            "Add a column of ids to both, or sort both in the same way.",
            BY_POSITION,
        )


def _refuse_shuffled_positions(side: TableSide, other: TableSide) -> None:
    """The ids 2, 0, 1 may be positions in the other side, or be listed in its order."""
    ids = side.ids
    if not ids or not isinstance(ids[0], int) or not 0 <= ids[0] <= len(ids):
        return
    for first in (0, 1):
        numbers = list(range(first, first + len(ids)))
        if ids != numbers and set(ids) == set(numbers):
            raise InputError(
                f"{side.name} has the ids {listed(ids, 4)}, which are out of order, and"
                f" {other.name} has none.",
                f"If its first row is id {first}, give {option_flag('join_by', 'id')}.",
                BY_POSITION,
            )

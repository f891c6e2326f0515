"""List each side's sequences, and pair them by name or by position."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from snellen.core.errors import InputError, choices_hint, counted, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.core.options import keyword_and_flag, option_flag
from snellen.formats.source import is_path
from snellen.formats.tracks import in_memory
from snellen.formats.tracks.files import TrackFile, find_track_files
from snellen.formats.tracks.rows import TrackRequest, TrackRows

MOST_ADVISED = 12  # names that a message lists in full


class Sequences(NamedTuple):
    """Each sequence's two sides: a ``TrackFile``, or what the caller gave."""

    ids: Sequence[Id]
    has_ids: bool
    truth: list[Any]
    predictions: list[Any]
    inferred: tuple[str, ...] = ()

    def part(self, rows: slice) -> "Sequences":
        """A run of the sequences."""
        return self._replace(
            ids=list(self.ids[rows]), truth=self.truth[rows], predictions=self.predictions[rows]
        )


class _Side(NamedTuple):
    source: str
    items: list[Any]
    names: list[Id] | None = None
    is_lone: bool = False
    skipped: str = ""


def require_equal_lengths(truth: object, predictions: object, key: Id) -> None:
    """Frames in lists are known only by their places, so one that is left out shifts the rest."""
    if not in_memory.is_frame_list(truth) or not in_memory.is_frame_list(predictions):
        return
    if len(truth) != len(predictions):
        raise InputError(
            f"The sequence {quote_for_message(key)} has {counted(len(truth), 'frame')} in the"
            f" ground truth, and {len(predictions):,} in the predictions.",
            "Give every frame on both sides, even one without boxes.",
        )


def read_sequence(item: object, key: Id, request: TrackRequest) -> TrackRows:
    """One side of one of ``Sequences``."""
    if isinstance(item, TrackFile):
        return item.read(request)
    name = f"the {request.side} of sequence {quote_for_message(key)}"
    return in_memory.read_tracks(item, name, request)


def pair_sequences(
    truth: object, predictions: object, ids: list[Id] | None, wanted: Sequence[Id] | None
) -> Sequences:
    """``ids`` names sequences that have no names, and ``wanted`` chooses among named ones."""
    true, predicted = _side_of(truth, True), _side_of(predictions, False)
    if true.is_lone and not predicted.items and predicted.names is None:
        predicted = predicted._replace(items=[[]], is_lone=True)  # a list without rows
    if predicted.is_lone and not true.items and true.names is None:
        true = true._replace(items=[[]], is_lone=True)
    inferred = tuple(filter(None, [true.skipped, predicted.skipped]))
    is_lone_pair = predicted.is_lone and len(true.items) == 1
    if true.names is not None and predicted.names is not None and not is_lone_pair:
        if ids is not None:
            raise InputError("The sequences have names already.", "Leave ids= out.")
        return _paired_by_name(true, predicted, wanted)._replace(inferred=inferred)

    if len(true.items) != len(predicted.items):
        raise InputError(
            f"The ground truth has {counted(len(true.items), 'sequence')}, and the predictions"
            f" have {len(predicted.items):,}.",
            "Give one item for each sequence, or a dictionary by name on both sides.",
        )
    names = ids if ids is not None else true.names or predicted.names
    if ids is None and names is not None and len(names) > 1:
        raise InputError(
            "Only one side has names for its sequences.", "Give the other as a dictionary by name."
        )
    if names is not None and len(names) != len(true.items):
        cause = f"There are {counted(len(names), 'id')} for {counted(len(true.items), 'sequence')}."
        raise InputError(cause, "Give each sequence one id.")
    keys: Sequence[Id] = range(len(true.items)) if names is None else names
    if wanted is None:
        return Sequences(keys, names is not None, true.items, predicted.items, inferred)
    chosen = _paired_by_name(
        true._replace(names=list(keys)), predicted._replace(names=list(keys)), wanted
    )
    return chosen._replace(inferred=inferred)


def _side_of(value: Any, is_truth: bool) -> _Side:  # noqa: ANN401 (it finds out the form)
    source = "the ground truth" if is_truth else "the predictions"
    if is_path(value):
        found = find_track_files(os.fspath(value), is_truth)
        files = list(found.files.values())
        return _Side(os.fspath(value), files, list(found.files), found.is_lone, found.skipped)
    if in_memory.is_frame(value):
        raise InputError(
            f"One frame was given as {source}, and a sequence is needed.",
            "Give a list of its frames, or give each to an Evaluator's update_frame.",
        )
    if in_memory.is_data_frame(value):
        value = in_memory.split_by_sequence(value) or value
    if isinstance(value, Mapping):
        names = as_ids(list(value))
        if len(set(names)) < len(names):
            raise InputError(f"Two sequences of {source} have the same name: {listed(value)}.")
        return _Side(source, [_item(each, is_truth) for each in value.values()], names)
    if in_memory.is_one_sequence(value):
        return _Side(source, [value], is_lone=True)
    if not isinstance(value, list | tuple) and not hasattr(value, "ndim"):
        raise InputError(
            f"A {type(value).__name__} cannot be {source}.",
            "Give a path, an array of rows, a data frame, a list of frames, or a list or"
            " dictionary of those.",
        )
    return _Side(source, [_item(each, is_truth) for each in value])


def _item(value: object, is_truth: bool) -> object:
    if not is_path(value):
        return value
    files = find_track_files(os.fspath(value), is_truth).files
    if len(files) > 1:
        cause = f"{os.fspath(value)} holds {counted(len(files), 'sequence')}, where one is needed."
        raise InputError(cause, "Give the folder alone, or a path for each sequence.")
    return next(iter(files.values()))


def _paired_by_name(true: _Side, predicted: _Side, wanted: Sequence[Id] | None) -> Sequences:
    truths = dict(zip(true.names or (), true.items, strict=True))
    predictions = dict(zip(predicted.names or (), predicted.items, strict=True))
    for name in wanted or ():
        if name not in truths:
            raise InputError(
                f"{keyword_and_flag('sequences')} names {quote_for_message(name)}, which is not"
                f" in {true.source}.",
                choices_hint(name, map(str, truths)),
            )
    names = [name for name in truths if wanted is None or name in wanted]
    shared = [name for name in names if name in predictions]
    missing = [name for name in names if name not in predictions]
    spare = [name for name in predictions if name not in truths and wanted is None]
    if missing:
        raise InputError(
            f"There is nothing in {predicted.source} for {counted(len(missing), 'sequence')} of"
            f" the ground truth: {listed(missing, 4)}.",
            "If the tracker found nothing there, give an empty file (in a dictionary, []).",
            _subset_advice(shared)
            or f"Use the same sequence names in both. It has {listed(predictions, 4)}.",
        )
    if spare:
        raise InputError(
            f"There is no truth in {true.source} for {counted(len(spare), 'sequence')} of"
            f" {predicted.source}: {listed(spare, 4)}.",
            _subset_advice(shared),
        )
    return Sequences(names, True, [truths[n] for n in names], [predictions[n] for n in names])


def _subset_advice(names: list[Id]) -> str:
    if not names:
        return ""
    if len(names) > MOST_ADVISED:
        return (
            f"To score only the other {len(names):,}, list them in {keyword_and_flag('sequences')}."
        )
    return f"To score only the others, use {option_flag('sequences', ','.join(map(str, names)))}."

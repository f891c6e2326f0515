"""Give each stored value its label once the whole set is known, and check the outcome."""

from dataclasses import replace

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError, listed
from snellen.core.options import option_flag
from snellen.core.signature import sample_digests
from snellen.core.tally import POSITIONS, Table, Tally
from snellen.formats.label_maps import checks, meanings
from snellen.formats.label_maps.stored import VALUES, VOID, replaced


def settled(tally: Tally, void: int | None) -> Tally:
    """The fingerprint covers the labels, so a truth has one whichever way it was stored."""
    if VALUES not in tally.tables:
        return tally
    earlier = tally.tables[VALUES]["label"]
    tally = meanings.settled(tally, void)
    values = tally.tables[VALUES]
    if np.array_equal(values["label"], earlier):
        return tally
    truth = {name: column[values["is_truth"]] for name, column in values.items()}
    samples = np.unique(truth["sample"])  # any others are from a format 1 run
    counted, placed = (
        sample_digests([truth["label"], truth[name]], truth["sample"], len(tally))[samples]
        for name in ("pixels", "place")
    )
    digests = tally.digests.copy()
    digests[samples] = counted
    positions = {"sample": samples, "digest": placed}
    return replace(tally, digests=digests, tables=tally.tables | {POSITIONS: positions})


def scored_cells(tally: Tally, void: int | None) -> Table:
    """The table ``cells`` with labels in place of stored values, and without ignored pixels."""
    cells = dict(tally.tables["cells"])
    values = tally.tables.get(VALUES)
    if values is not None and (is_moved := values["label"] != values["value"]).any():
        for side, rows in (("truth", values["is_truth"]), ("predicted", ~values["is_truth"])):
            moves = {name: column[rows & is_moved] for name, column in values.items()}
            cells[side] = _relabelled(cells["sample"], cells[side], moves)
    is_scored = cells["truth"] != void
    return cells if is_scored.all() else {key: column[is_scored] for key, column in cells.items()}


def as_labelled(tally: Tally, sample: int, is_truth: bool, stored: Array) -> Array:
    """One map's labels."""
    if VALUES not in tally.tables:
        return stored
    values = tally.tables[VALUES]
    rows = (values["sample"] == sample) & (values["is_truth"] == is_truth)
    return replaced(stored, values["value"][rows], values["label"][rows]) if rows.any() else stored


def refuse_misread_labels(tally: Tally, void: int | None, has_classes: bool) -> None:
    """The checks of the whole set, once it is settled."""
    if VALUES not in tally.tables:
        return
    labels = checks.SetLabels.of(tally)
    truth, predicted = set(labels.truth), set(labels.predicted)
    if not has_classes:
        checks.refuse_scores(labels)
    if void == 255 and tally.tables[VALUES]["may_be_binary"].all():
        _refuse_doubtful_void(tally, truth, predicted)
    if predicted == {255} and _has_predicted_zero(tally) and truth - {255}:
        _refuse_binary_predictions(tally, truth, void)
    scored = ({key: side[key] for key in side.keys() - {void}} for side in labels)
    checks.refuse_unshared_labels(checks.SetLabels(*scored), tally)


def refuse_shifted_labels(tally: Tally, void: int | None) -> None:
    """Refuse sides that count their classes from different starts."""
    cells = scored_cells(tally, void)
    steps = cells["predicted"] - cells["truth"]
    right = cells["pixels"][steps == 0].sum()
    for step, word in ((-1, "lower"), (1, "higher")):
        shifted = cells["pixels"][steps == step].sum()
        is_most = shifted > max(cells["pixels"].sum() / 2, 4 * right)
        if is_most and len(np.unique(cells["truth"][steps == step])) > 2:
            values = set(np.unique(cells["predicted"]).tolist()) - {255, VOID}
            moved = {value: value - step if value >= step else 255 for value in sorted(values)}
            remap = ",".join(f"{old}={new}" for old, new in moved.items())
            raise InputError(
                f"Most pixels are predicted as the label one {word} than the truth's, so the sides"
                " seem to count their classes differently.",
                f"To shift the predictions, use --prediction-remap {remap}",
                f"To score them as they are, use {option_flag('prediction_remap', '0=0')}.",
            )


def _relabelled(samples: Array, stored: Array, moves: Table) -> Array:
    """Each sample's values, with the labels of those that ``moves`` lists."""
    if not len(moves["value"]):
        return stored
    known = np.unique(moves["value"])
    codes = known.searchsorted(stored).clip(max=len(known) - 1)
    keys = moves["sample"].astype(np.int64) * len(known) + known.searchsorted(moves["value"])
    wanted = samples.astype(np.int64) * len(known) + codes
    order = keys.argsort()
    rows = order[keys[order].searchsorted(wanted).clip(max=len(keys) - 1)]
    is_moved = (keys[rows] == wanted) & (known[codes] == stored)
    return np.where(is_moved, moves["label"][rows], stored)


def _has_predicted_zero(tally: Tally) -> bool:
    values = tally.tables[VALUES]
    return bool((values["label"][~values["is_truth"]] == 0).any())


def _marks_foreground(tally: Tally) -> bool:
    """Whether most of the predicted 255 lies on the truth's classes, as a mask's would."""
    cells, values = tally.tables["cells"], tally.tables[VALUES]
    is_on_class = (cells["predicted"] == 255) & ~np.isin(cells["truth"], (0, 255))
    every = values["pixels"][~values["is_truth"] & (values["label"] == 255)].sum()
    return bool(2 * cells["pixels"][is_on_class].sum() > every)


def _refuse_doubtful_void(tally: Tally, truth: set[int], predicted: set[int]) -> None:
    """No option has said that 255 is void, and here it may well be a class."""
    void_advice = f"If it is void, use {option_flag('ignore', 255)}."
    if checks.are_even_greys(truth | predicted) or checks.are_even_greys(truth):
        raise InputError(
            f"The labels {listed(sorted({0} | truth | predicted), 6)} are evenly spaced greys, so"
            " 255 may be a class or void.",
            f"If it is a class, use {option_flag('ignore', 'none')}.",
            void_advice,
        )
    if truth == {255}:
        raise InputError(
            "The truth has only 0 and 255, so 255 may be its foreground or void. The predictions"
            f" have {listed(sorted(predicted), 4)}.",
            f"If all but 0 is the one foreground, use {option_flag('binary')}.",
            void_advice,
        )
    if truth <= {1} and predicted == {1, 255} and _marks_foreground(tally):
        raise InputError(
            "The truth is binary, but the predictions mark its foreground with both 1 and 255.",
            f"If both are foreground, use {option_flag('binary')}.",
            void_advice,
        )


def _refuse_binary_predictions(tally: Tally, truth: set[int], void: int | None) -> None:
    """Predictions of 0 and 255 are a mask, unless their 255 is the truth's own."""
    if 255 in truth and (void != 255 or not _marks_foreground(tally)):
        return
    labels = sorted(truth - {255})
    remap = option_flag("prediction_remap", f"255={labels[0]}")
    raise InputError(
        f"The predictions have only 0 and 255, but the truth's classes are {listed(labels, 4)}.",
        f"If 255 stands for class {labels[0]}, use {remap}.",
        "" if 255 in truth else f"If all but 0 is the one foreground, use {option_flag('binary')}.",
    )

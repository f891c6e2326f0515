"""Correct the cases that the whole set reads otherwise than they read alone."""

from dataclasses import replace

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.errors import InputError, listed
from snellen.core.options import option_flag
from snellen.core.tally import Table, Tally
from snellen.formats.label_maps import checks, meanings
from snellen.formats.label_maps.stored import MOST_SMALL_LABEL, VALUES, VOID, Storage
from snellen.overlap.distances import MISSING
from snellen.overlap.protocols import OverlapProtocol


def settled(tally: Tally, protocol: OverlapProtocol) -> Tally:
    """Measuring may have paired two values that the set gives different labels. They part."""
    if not len(tally.tables.get(VALUES, {}).get("label", ())):
        return tally
    measured = tally.tables[VALUES]["label"]
    tally = meanings.settled(tally, None)
    values = tally.tables[VALUES]
    if values["label"] is measured:
        none = np.empty(0, np.int64)
        _require_measured(tally, meanings.set_values(tally), measured, none, protocol)
        return tally
    moved = np.flatnonzero(values["label"] != measured)
    _require_measured(tally, values, measured, moved, protocol)
    return replace(
        tally, tables=tally.tables | {"labels": _parted(tally, measured, moved, protocol)}
    )


def refuse_misread_labels(tally: Tally, protocol: OverlapProtocol) -> None:
    """The checks of the whole set, once it is settled."""
    if not len(tally.tables.get(VALUES, {}).get("label", ())):
        return
    labels = checks.SetLabels.of(tally)
    if protocol.labels is None or len(labels.predicted) >= checks.FEWEST_SCORES:
        checks.refuse_scores(labels)
    checks.refuse_unshared_labels(labels, tally)
    if protocol.labels is None:
        _refuse_stray_255(set(labels.truth), set(labels.predicted))
    values = tally.tables[VALUES]
    if meanings.BY_COLOUR in tally.inferred and not (values["label"] == 0).any():
        raise InputError(
            "The masks are RGB without black, so it is not clear which colour is the background.",
            meanings.PALETTE_ADVICE,
            "Put the background's row first.",
        )


def _refuse_stray_255(truth: set[int], predicted: set[int]) -> None:
    """255 beside small labels may be void, a label, or another spelling of 1."""
    every = ",".join(map(str, sorted(truth | predicted)))
    labels_advice = f"If each value is a label, use {option_flag('labels', every)}."
    binary_advice = f"If every label except 0 is foreground, use {option_flag('binary')}."
    has_small_labels = 0 < min(truth, default=0) <= MOST_SMALL_LABEL
    if 255 in truth and has_small_labels and (255 not in predicted or predicted == {255}):
        raise InputError(
            f"The ground truth has the labels {listed(sorted(truth), 6)}, where 255 may be void.",
            f"If 255 is void, use {option_flag('ignore', 255)}.",
            binary_advice,
            labels_advice,
        )
    if meanings.is_binary(truth) and 255 in predicted and min(predicted) <= MOST_SMALL_LABEL:
        cause = (
            f"The ground truth is binary, but the predictions have {listed(sorted(predicted), 6)}."
        )
        raise InputError(cause, binary_advice, labels_advice)


def _require_measured(
    tally: Tally, values: Table, measured: Rows, moved: Rows, protocol: OverlapProtocol
) -> None:
    """Refuse where a palette's order decides what the background is."""
    storage, labels = values["storage"], values["label"]
    has_palette = (storage == Storage.PALETTE) | (storage == Storage.GREY_PALETTE)
    is_doubtful = has_palette & (values["colour"] == 0) & (labels != 0) & (labels != VOID)
    is_doubtful &= protocol.labels is None
    was_skipped = measured[moved] == 0
    if protocol.labels is not None:
        was_skipped |= has_palette[moved] & (values["label"][moved] != 255)
    is_doubtful[moved[was_skipped]] = True
    if is_doubtful.any():
        name = meanings.file_names(tally, values)(int(is_doubtful.argmax()))
        raise InputError(
            f"{name} has a palette whose indexes may not be the labels.",
            f"If the colours are the labels, on black, use {option_flag('palette', 'colours')}.",
            f"If the indexes are the labels, use {option_flag('palette', 'indexes')}.",
        )


def _parted(tally: Tally, measured: Rows, moved: Rows, protocol: OverlapProtocol) -> Table:
    """The table ``labels``, with each side's pixels under their settled label.

    For example, a true 1 and a predicted 255 are measured as one label. If other cases show that
    the set is not binary, their row becomes two: a missed 1, and an invented 255.
    """
    values, rows = tally.tables[VALUES], tally.tables["labels"]
    keys = zip(values["sample"][moved].tolist(), measured[moved].tolist(), strict=True)
    changes = dict(zip(zip(values["is_truth"][moved].tolist(), keys), values["label"][moved]))  # noqa: B905
    row_keys = list(zip(rows["sample"].tolist(), rows["label"].tolist(), strict=True))
    true_labels, labels = (
        np.array([changes.get((is_truth, key), key[1]) for key in row_keys], np.int64)
        for is_truth in (True, False)
    )
    true_labels = np.where(rows["true"] > 0, true_labels, labels)
    labels = np.where(rows["predicted"] > 0, labels, true_labels)
    stays_paired = true_labels == labels
    parts = [
        {name: column[stays_paired] for name, column in (rows | {"label": labels}).items()},
        _one_sided(rows, ~stays_paired, "true", true_labels),
        _one_sided(rows, ~stays_paired, "predicted", labels),
    ]
    table = {name: np.concatenate([part[name] for part in parts]) for name in rows}
    if protocol.labels is None:
        is_scored = table["label"] != 0
    else:
        is_scored = np.isin(table["label"], rows["label"])
    order = np.lexsort((table["label"], table["sample"]))
    return {name: column[order[is_scored[order]]] for name, column in table.items()}


def _one_sided(rows: Table, chosen: np.ndarray, side: str, labels: Rows) -> Table:
    """Some rows with nothing on the other side."""
    none = np.zeros(np.count_nonzero(chosen), np.int64)
    return {
        "sample": rows["sample"][chosen],
        "label": labels[chosen],
        "true": none,
        "predicted": none,
        "shared": none,
        side: rows[side][chosen],
        "BoundaryIoU": 0 * rows["BoundaryIoU"][chosen],  # NaN where it is not measured
        "distances": np.tile(MISSING, (len(none), 1)),
    }

"""A tally of label pairs to metrics."""

import functools

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.errors import counted
from snellen.core.ids import Id
from snellen.core.result import (
    Metric,
    Sheet,
    Summary,
    class_titles,
    defined,
    mean_of,
    ratios,
    rows_of,
)
from snellen.core.tally import Tally
from snellen.geometry.labels import Pairs
from snellen.semantic import cityscapes
from snellen.semantic.confusion import Confusion, mean_per_image, positions_among
from snellen.semantic.protocols import SemanticProtocol

METRICS = [
    Metric("mIoU", "mean IoU", "of the classes, each over all images", in_class_table=True),
    Metric("mDice", "mean Dice", "of the classes, each over all images", in_class_table=True),
    Metric("pixel_accuracy", "pixel accuracy", "of all scored pixels"),
    Metric("mean_accuracy", "mean recall", "of the true classes", in_class_table=True),
    Metric("FWIoU", "frequency-weighted IoU", "by each class's true pixels"),
    Metric("mIoU_per_image", "per-image mean IoU", "within each image first; not mIoU"),
]
CITYSCAPES_METRICS = [
    Metric("iIoU", "instance-weighted IoU", "of the 8 things", in_class_table=True),
    Metric("mIoU_category", "mean IoU", "of the 7 categories"),
    Metric("iIoU_category", "instance-weighted IoU", "of humans and vehicles"),
]


def summary_of(tally: Tally, protocol: SemanticProtocol, wanted: list[str]) -> Summary:
    """Each class's row has its own value under the name of the mean."""
    if protocol.cityscapes:  # its weights are not whole, so the order of their sum matters
        tally = tally.in_id_order()
    cells = tally.tables["cells"]
    names: dict[Id, str] = tally.classes
    if not names:
        found = np.union1d(cells["truth"], cells["predicted"]).tolist()
        names = {label: str(label) for label in found if label != protocol.ignore}
    classes = np.array(list(names), np.int64)
    sides = [positions_among(cells[side], classes) for side in ("truth", "predicted")]
    confusion = Confusion(sides[0], sides[1], cells["pixels"], len(classes))
    right, true, predicted = confusion.margins()
    columns = {
        "mIoU": confusion.iou(),
        "mDice": ratios(2 * right, true + predicted),
        "mean_accuracy": ratios(right, true),
    }
    values = {
        "mean_accuracy": mean_of(columns["mean_accuracy"]),
        "pixel_accuracy": ratios(right.sum(), true.sum()),
        "FWIoU": ratios(np.nansum(columns["mIoU"] * true), true.sum()),
    }
    for name in ("mIoU", "mDice"):
        kept = columns[name][true > 0] if protocol.average_over == "truth" else columns[name]
        is_all = protocol.average_over == "all" and true.any()
        values[name] = mean_of(np.nan_to_num(kept) if is_all else kept)
    if "mIoU_per_image" in wanted:
        sample = tally.ranks()[cells["sample"]].astype(np.int64)
        values["mIoU_per_image"] = np.array(
            mean_per_image(confusion, sample, protocol.average_over)
        )
    if protocol.cityscapes:
        extra, columns["iIoU"] = cityscapes.extra_metrics(tally, confusion)
        values |= extra
    titles = class_titles(names)
    rows = rows_of({"pixels": true} | {name: columns[name] for name in wanted if name in columns})
    return Summary(
        {name: defined(float(values[name])) for name in wanted},
        dict(zip(titles, rows, strict=True)),
        {"class": len(classes), "pixel": int(true.sum())},
        _notes(protocol, classes, true, predicted, confusion),
        functools.partial(_curves, confusion, classes),
        {"confusion": _confusions(confusion, titles)},
    )


def _curves(confusion: Confusion, classes: Rows) -> dict[str, Array]:
    return {"confusion": confusion.matrix(), "labels": classes}


def _confusions(confusion: Confusion, titles: list[str]) -> Sheet:
    """The matrix's cells that are not 0, with the largest mistakes first."""
    true, own, pixels = Pairs(*confusion[:3]).summed(confusion.size + 1)
    order, names = np.lexsort((-pixels, true == own)), np.array([*titles, "(no class)"], object)
    rows = rows_of(
        {"truth": names[true[order]], "predicted": names[own[order]], "pixels": pixels[order]}
    )
    return Sheet("largest confusions", rows, min(5, int(np.count_nonzero(true != own))))


def _notes(
    protocol: SemanticProtocol, classes: Rows, true: Rows, predicted: Rows, confusion: Confusion
) -> tuple[str, ...]:
    notes = []
    if protocol.average_over == "all" and (absent := int(np.sum(true + predicted == 0))):
        notes.append(
            f"The means count {counted(absent, 'absent class')} as 0."
            " --average-over seen leaves them out."
        )
    if protocol.ignore == 255 and classes[true > 0].tolist() == [0]:
        notes.append(
            "The truth has only label 0, and 255 is ignored. If 255 is the foreground, use"
            " --ignore none, or the task overlap."
        )
    labels = np.append(classes, protocol.ignore if isinstance(protocol.ignore, int) else -9)
    steps = labels[confusion.predicted] - labels[confusion.truth]
    share = {step: confusion.pixels[steps == step].sum() for step in (-1, 0, 1)}
    for step, word in ((-1, "lower"), (1, "higher")):
        if np.count_nonzero(true) > 2 and share[step] > max(true.sum() / 2, 4 * share[0]):
            notes.append(f"Most pixels are predicted one label {word}. Do both sides count alike?")
    return tuple(notes)

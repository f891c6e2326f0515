"""A tally of label pairs to metrics."""

import functools

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.errors import counted
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.summary import (
    Metric,
    Scores,
    Summary,
    class_titles,
    confusions_sheet,
    mean_of,
    ratios,
    rows_of,
)
from snellen.core.tallies.running import running
from snellen.core.tally import Tally
from snellen.formats.label_maps.meanings import label_name, set_values
from snellen.formats.label_maps.palettes import FIRST_COLOUR
from snellen.formats.label_maps.stored import VALUES, VOID
from snellen.geometry.labels.counting import distinct_labels
from snellen.semantic import cityscapes
from snellen.semantic.confusion import Confusion, ious_of_images, positions_among
from snellen.semantic.protocols import SemanticProtocol
from snellen.semantic.settling import set_cells

NO_PIXELS = "every true pixel is ignored"
NO_INSTANCES = (
    "it needs things in the ground truth, and *_instanceIds.png beside each *_labelIds.png"
)
OVER_IMAGES = "of the classes, each over all images"
_METRICS = [
    Metric("mIoU", "mean IoU", OVER_IMAGES, in_class_table=True),
    Metric("mDice", "mean Dice", OVER_IMAGES, in_class_table=True),
    Metric("pixel_accuracy", "pixel accuracy", "of all scored pixels"),
    Metric("mean_accuracy", "mean recall", "of the true classes", in_class_table=True),
    Metric("FWIoU", "frequency-weighted IoU", "by each class's true pixels"),
    Metric("mIoU_per_image", "per-image mean IoU", "within each image first; not mIoU"),
    Metric(
        "mPrecision",
        "mean precision",
        "of the predicted classes",
        why_undefined="no class is predicted on a scored pixel",
    ),
    Metric(
        "kappa",
        "Cohen's kappa",
        "of all scored pixels",
        limits=(-1.0, 1.0),
        why_undefined="fewer than two classes occur",
    ),
]
METRICS = [each._replace(why_undefined=each.why_undefined or NO_PIXELS) for each in _METRICS]
CITYSCAPES_METRICS = [
    Metric("iIoU", "instance-weighted IoU", "of the 8 things", True, why_undefined=NO_INSTANCES),
    Metric("mIoU_category", "mean IoU", "of the 7 categories", why_undefined=NO_PIXELS),
    Metric(
        "iIoU_category",
        "instance-weighted IoU",
        "of humans and vehicles",
        why_undefined=NO_INSTANCES,
    ),
]
LOPSIDED = (
    "Pixel accuracy is far above mIoU: the large classes are right, and small or rare ones fail."
)


class ClassCounts:
    """A tally's cells among its classes, from which any weights on its images can be scored.

    On an evaluator's running sums the images' cells are summed, and there can be no weights.
    """

    def __init__(self, tally: Tally, protocol: SemanticProtocol, void: int | None) -> None:
        self._tally, self._protocol, self._void = tally, protocol, void
        cells = set_cells(tally, void)
        self.names: dict[Id, str] = tally.classes
        if not self.names:
            found = distinct_labels(cells["truth"], cells["predicted"]).tolist()
            has_colours = max(found, default=0) >= FIRST_COLOUR
            self.names = {
                label: label_name(label, has_colours)
                for label in found
                if label not in (void, VOID)
            }
        self.classes, self.images = np.array(list(self.names), np.int64), cells["sample"]
        sides = [positions_among(cells[side], self.classes) for side in ("truth", "predicted")]
        self.confusion = Confusion(sides[0], sides[1], cells["pixels"], len(self.classes))

    @functools.cached_property
    def margins(self) -> tuple[Rows, Rows, Rows]:
        """Each class's right, true and predicted pixels."""
        return self.confusion.margins()

    @functools.cached_property
    def per_image(self) -> Floats:
        """Each image's own mean IoU."""
        if self._tally.sums is not None:
            return running(self._tally, "IoU of each image", self._per_image_of, np.append)
        return ious_of_images(
            self.confusion, self.images, len(self._tally), self._protocol.average_over
        )

    def _per_image_of(self, part: Tally) -> Floats:
        return ClassCounts(part, self._protocol, self._void).per_image

    def scores(self, wanted: list[str], weights: Rows | None = None) -> Scores:
        """Each class's column has its own value under the name of the mean."""
        protocol, confusion = self._protocol, self.confusion
        if weights is not None:
            confusion = confusion._replace(pixels=confusion.pixels * weights[self.images])
        right, true, predicted = self.margins if weights is None else confusion.margins()
        columns = {
            "mIoU": ratios(right, true + predicted - right),
            "mDice": ratios(2 * right, true + predicted),
            "mean_accuracy": ratios(right, true),
            "mPrecision": ratios(right, predicted),
        }
        total = float(true.sum())
        by_chance = float(true.astype(np.float64) @ predicted)  # times the total squared
        values = {
            "mPrecision": mean_of(columns["mPrecision"]),
            "kappa": ratios(float(right.sum()) * total - by_chance, total**2 - by_chance),
            "mean_accuracy": mean_of(columns["mean_accuracy"]),
            "pixel_accuracy": ratios(right.sum(), true.sum()),
            "FWIoU": ratios(np.where(true > 0, columns["mIoU"] * true, 0).sum(), true.sum()),
        }
        for name in ("mIoU", "mDice"):
            kept = columns[name][true > 0] if protocol.average_over == "truth" else columns[name]
            is_all = protocol.average_over == "all" and true.any()
            values[name] = mean_of(np.nan_to_num(kept) if is_all else kept)
        if "mIoU_per_image" in wanted:
            drawn = np.sort(self.per_image) if weights is None else self.per_image.repeat(weights)
            values["mIoU_per_image"] = mean_of(drawn)
        if protocol.cityscapes:
            extra, columns["iIoU"] = cityscapes.extra_metrics(self._tally, confusion, weights)
            values |= extra
        shown = {name: columns[name] for name in wanted if name in columns}
        return Scores({name: float(values[name]) for name in wanted}, {"pixels": true} | shown)


def summary_of(
    tally: Tally, protocol: SemanticProtocol, void: int | None, wanted: list[str]
) -> Summary:
    """Cityscapes' weights are not whole, so the order of their sum matters."""
    counts = ClassCounts(tally.in_id_order() if protocol.cityscapes else tally, protocol, void)
    scores, titles, confusion = counts.scores(wanted), class_titles(counts.names), counts.confusion
    true = counts.margins[1]
    is_lopsided = scores.metrics.get("pixel_accuracy", 0) - scores.metrics.get("mIoU", 1) >= 0.25
    has_void = VALUES in tally.tables and 255 in set_values(tally)["label"]
    return Summary(
        scores.values(),
        dict(zip(titles, rows_of(scores.per_class), strict=True)),
        {"class": len(titles), "pixel": int(true.sum())},
        _notes(protocol, counts, has_void),
        functools.partial(_curves, confusion, counts.classes),
        {
            "confusion": confusions_sheet(
                [*titles, "(no class)"], *confusion[:2], "pixels", confusion.pixels
            )
        },
        (LOPSIDED,) if is_lopsided else (),
        inferred=_void_lines(tally, void),
    )


def _void_lines(tally: Tally, void: int | None) -> tuple[str, ...]:
    """Say that 255 was void, where no option said so."""
    if void != 255 or VALUES not in tally.tables:
        return ()
    values = set_values(tally)
    is_void = values["is_truth"] & (values["label"] == 255)
    if not is_void.any() or not values["may_be_binary"].all():
        return ()
    share = values["pixels"][is_void].sum() / values["pixels"][values["is_truth"]].sum()
    advice = f"If it is a class, use {option_flag('ignore', 'none')}."
    return (f"255 was read as void, which leaves out {share:.1%} of the true pixels. {advice}",)


def _curves(confusion: Confusion, classes: Rows) -> dict[str, Array]:
    return {"confusion": confusion.matrix(), "labels": classes}


def _notes(protocol: SemanticProtocol, counts: ClassCounts, has_void: bool) -> tuple[str, ...]:
    classes, (_, true, predicted) = counts.classes, counts.margins
    notes = []
    absent = int(np.sum(true + predicted == 0))
    if protocol.average_over == "all" and absent:
        notes.append(
            f"The means count {counted(absent, 'absent class')} as 0."
            f" {option_flag('average_over', 'seen')} leaves them out."
        )
    if has_void and protocol.ignore == 255 and classes[true > 0].tolist() == [0]:
        notes.append(
            "The ground truth has only label 0, and 255 is ignored. If 255 is the foreground, use"
            f" {option_flag('binary')}."
        )
    return tuple(notes)

"""Text detection and text spotting as tasks.

The tally's ``truth`` and ``predictions`` have each region's ``text``, number of ``points``, whether
it ``counts``, and the credit that it has for being ``found`` and for being ``right``. The points
themselves are in ``truth points`` and ``predictions points``.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from snellen.core import options
from snellen.core.arrays import Array, Codes, Flags, Floats
from snellen.core.errors import counted
from snellen.core.ids import Id
from snellen.core.options import option, rule
from snellen.core.protocol import Protocol
from snellen.core.signature import id_digests, row_digests, sample_digests
from snellen.core.summary import Metric, Sheet, Summary, defined, ratios, rows_of
from snellen.core.tallies.declarations import TEXT, Column, DeclaredTable
from snellen.core.tallies.sums import steady_sum
from snellen.core.tally import SOURCES, Table, Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import NOTHING, Measured
from snellen.formats.objects.icdar import IGNORED, MOST_POINTS, RegionFormat, Regions, read_regions
from snellen.formats.pairing.pairer import UNPAIRED
from snellen.formats.pairing.subset_task import SubsetTask
from snellen.text import matching, region_input
from snellen.text.region_input import RegionReading, SpottingReading

SIDES = ("truth", "predictions")
MISSING = f"{SOURCES} that are missing"  # a row for each image that the predictions leave out
NO_REGIONS = "no true word counts, and no prediction does"
REGIONS_TABLE = DeclaredTable(
    {
        "text": Column(TEXT),
        "points": Column(np.int64, limits=(3, MOST_POINTS)),
        "counts": Column(np.bool_),
        "found": Column(np.float64),
        "right": Column(np.float64),
    }
)
POINTS_TABLE = DeclaredTable({"point": Column(np.float64, (2,))})
TABLES = {
    "truth": REGIONS_TABLE,
    "predictions": REGIONS_TABLE,
    "truth points": POINTS_TABLE,
    "predictions points": POINTS_TABLE,
}
END_MARKS = "!?.:,*\"()·[]/'"


@dataclass(frozen=True, kw_only=True)
class RegionProtocol(Protocol):
    """How regions are read and matched."""

    polygons: bool = option(
        False,
        options.switch,
        "regions are polygons with any number of points, instead of four corners",
    )
    matching: str = rule(
        "iou",
        "how regions are matched. iou: each true region takes the first unmatched prediction with"
        " an IoU above 0.5. deteval: by the fraction of each region that the other covers, where a"
        " split or merged word counts as 0.8",
        *("iou", "deteval"),
    )
    lone_hash: str = rule("word", "how a true text that is a single # is read", "word", "ignored")


ICDAR = RegionProtocol(name="icdar15", about="ICDAR 2015's script")
TOTAL_TEXT = RegionProtocol(
    name="totaltext",
    about="Total-Text's DetEval",
    polygons=True,
    matching="deteval",
    lone_hash="ignored",
)


class TextDetection(SubsetTask[RegionProtocol, RegionReading]):
    """Regions are matched, and their text only marks those to ignore."""

    name = "text-detection"
    class_noun = ""
    truth_help = (
        "the ground truth: a folder or zip with a .txt file for each image, or a PaddleOCR label"
        " file"
    )
    predictions_help = (
        "the predictions, in any of those forms. An image without a file has no predictions"
    )
    protocols = {"icdar15": ICDAR, "totaltext": TOTAL_TEXT}  # noqa: RUF012
    reading_type = RegionReading
    kept: ClassVar[tuple[str, ...]] = ("point_order",)
    explainer = "snellen.text.explainer:RegionExplainer"
    has_matches = True
    tally_tables = TABLES
    reads_text: ClassVar[bool] = False

    def available_metrics(self) -> list[Metric]:
        return [
            Metric("Hmean", "harmonic mean", "of precision and recall", why_undefined=NO_REGIONS),
            Metric(
                "precision",
                "precision",
                "of the predictions that count",
                why_undefined="no prediction counts",
            ),
            Metric(
                "recall", "recall", "of the words that count", why_undefined="no true word counts"
            ),
        ]

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        true, predicted = self._read_regions(truth, predictions)
        keys, pairing = region_input.pair_images(true, predicted, ids, self.selection)
        if not len(pairing.scored):
            return NOTHING
        true_images = np.arange(len(keys), dtype=np.int32).repeat(true.counts)
        predicted_images = pairing.owners.astype(np.int32).repeat(predicted.counts)
        tally = self._match(keys, true, true_images, predicted, predicted_images)

        missing = pairing.scored[pairing.partners == UNPAIRED]
        tally.tables[MISSING] = {"sample": missing.astype(np.int32)}
        tally = replace(tally, inferred=true.inferred + predicted.inferred + pairing.inferred)
        if len(pairing.scored) < len(keys):
            tally = tally.select(pairing.scored)
        return Measured(tally.ids, true.images is not None or ids is not None, tally)

    def _read_regions(self, truth: object, predictions: object) -> tuple[Regions, Regions]:
        rules = RegionFormat(
            is_truth=True, needs_text=self.reads_text, any_polygons=self.protocol.polygons
        )
        true = read_regions(truth, "truth", rules)
        true = region_input.true_regions(true, self.protocol.lone_hash == "ignored")
        predicted = read_regions(predictions, "predictions", rules._replace(is_truth=False))
        return true, region_input.predicted_regions(predicted, self.reading)

    def _match(
        self,
        keys: Sequence[Id],
        true: Regions,
        true_images: Codes,
        predicted: Regions,
        predicted_images: Codes,
    ) -> Tally:
        """The tally of all true images. ``true_images`` and its like give each region's image."""
        true_shapes, true_crossed = true.polygons.even_odd(true.place)
        predicted_shapes, predicted_crossed = predicted.polygons.even_odd(predicted.place)
        overlaps = matching.RegionOverlaps.of(
            true_shapes, true_images, predicted_shapes, predicted_images, len(keys)
        )
        is_ignored = np.array(true.texts, object) == IGNORED
        match = matching.by_iou if self.protocol.matching == "iou" else matching.by_deteval
        credits = match(overlaps, is_ignored, len(predicted.texts))

        true_right, predicted_right = credits.truth.copy(), credits.predicted.copy()
        if self.reads_text:
            for true_row, predicted_row in credits.pairs:
                if not _reads_as(true.texts[true_row], predicted.texts[predicted_row]):
                    true_right[true_row] = predicted_right[predicted_row] = 0
        true_outcomes = {"counts": ~is_ignored, "found": credits.truth, "right": true_right}
        predicted_outcomes = {
            "counts": credits.is_counted,
            "found": credits.predicted,
            "right": predicted_right,
        }
        tables = _tables_of("truth", true, true_images, true_outcomes)
        tables |= _tables_of("predictions", predicted, predicted_images, predicted_outcomes)
        notes = [
            _crossing_note(true, true_crossed),
            _crossing_note(predicted, predicted_crossed),
            _swapped_sides_note(true, predicted, is_ignored),
        ]
        digests = self._digests(true, true_images, is_ignored)
        return Tally(keys, digests, tables, notes=tuple(filter(None, notes)))

    def review(self, tally: Tally) -> Iterable[str]:
        if self.reading.point_order is None:
            region_input.refuse_swapped_points(tally)
        return super().review(tally)

    def summarise(self, tally: Tally) -> Summary:
        totals = steady_sum(sums_of(tally))
        values = scores_of(totals)
        counts = {"word": int(totals[0]), "prediction": int(totals[3])}
        metrics = {name: defined(float(values[name])) for name in self.metrics}
        missing = len(tally.tables[MISSING]["sample"]) if MISSING in tally.tables else 0
        line = (
            f"No prediction file or entry for {missing:,} of {counted(len(tally), 'image')}:"
            " scored as having no predictions."
        )
        return Summary(metrics, {}, counts, inferred=(line,) if missing else ())

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.text.demo import write_regions

        return write_regions(folder)

    def _digests(self, truth: Regions, images: Array, is_ignored: Array) -> Array:
        points, offsets = truth.polygons
        shapes = np.add.reduceat(row_digests(points.T, len(points)), offsets[:-1])
        texts = id_digests(truth.texts) if self.reads_text else is_ignored
        return sample_digests([shapes, texts], images, len(truth.counts))


class TextSpotting(TextDetection):
    """Regions are matched first, so a wrong word uses up its truth."""

    name = "text-spotting"
    predictions_help = "the predictions, in any of those forms, with the text of each region"
    protocols = {"icdar15": ICDAR}  # noqa: RUF012
    reading_type = SpottingReading
    reads_text = True

    def available_metrics(self) -> list[Metric]:
        return [
            *super().available_metrics(),
            Metric(
                "detection_Hmean",
                "harmonic mean",
                "if every found word were read right",
                why_undefined=NO_REGIONS,
            ),
            Metric(
                "reading_accuracy",
                "word accuracy",
                "of the words that were found",
                why_undefined="no word was found",
            ),
        ]

    def review(self, tally: Tally) -> Iterable[str]:
        assert isinstance(self.reading, SpottingReading)
        if self.reading.confidence is None:
            region_input.refuse_confidences(tally.tables["predictions"]["text"])
        return super().review(tally)

    def summarise(self, tally: Tally) -> Summary:
        totals = sums_of(tally).sum(axis=1)
        words, found, right, predictions = totals[:4].astype(int).tolist()
        values = scores_of(totals)
        losses = {
            "lost to": ["detection", "reading"],
            "words": [words - found, found - right],
            "predictions": [predictions - found, found - right],
            "Hmean": [
                float(1 - values["detection_Hmean"]),
                float(values["detection_Hmean"] - values["Hmean"]),
            ],
        }
        sheets = {"losses": Sheet("losses", rows_of(losses), 2)}
        return super().summarise(tally)._replace(sheets=sheets)


def sums_of(tally: Tally) -> Floats:
    """For each image: the regions that count, are found and are right, of each side in turn."""
    tables = [tally.tables[side] for side in SIDES]
    keys = ("counts", "found", "right")
    return np.array(
        [np.bincount(each["sample"], each[key], len(tally)) for each in tables for key in keys],
        float,
    )


def scores_of(totals: Floats) -> dict[str, Floats]:
    """Every metric, of one column of ``sums_of`` or of several."""
    words, found, right, predictions, predicted_found, predicted_right = totals

    def harmonic(recalled: Floats, precise: Floats) -> Floats:
        mean = 2 * recalled * precise / np.maximum(recalled * predictions + precise * words, 1e-300)
        return np.where(words + predictions > 0, mean, np.nan)

    return {
        "Hmean": harmonic(right, predicted_right),
        "precision": ratios(predicted_right, predictions),
        "recall": ratios(right, words),
        "detection_Hmean": harmonic(found, predicted_found),
        "reading_accuracy": ratios(right, found),
    }


def _tables_of(name: str, regions: Regions, images: Codes, outcomes: Table) -> dict[str, Table]:
    """One side's regions, and their points."""
    points, offsets = regions.polygons
    point_counts = np.diff(offsets)
    columns = {"sample": images, "text": np.array(regions.texts, object), "points": point_counts}
    return {
        name: columns | outcomes,
        f"{name} points": {"sample": images.repeat(point_counts), "point": points},
    }


def _reads_as(truth: str, read: str) -> bool:
    """The truth may lose a mark at either end."""
    spellings = [truth.upper()]
    if truth and truth[0] in END_MARKS:
        spellings.append(spellings[0][1:])
    if truth and truth[-1] in END_MARKS:
        spellings += [spelling[:-1] for spelling in spellings]
    return read.upper() in spellings


def _crossing_note(side: Regions, rows: list[int]) -> str:
    if not rows:
        return ""
    note = f"{side.place(rows[0])}: the outline crosses itself, and is scored by its even-odd area."
    if len(rows) > 1:
        note += f" In all, {len(rows):,} outlines do."
    return note


def _swapped_sides_note(true: Regions, predicted: Regions, is_ignored: Flags) -> str:
    if is_ignored.any() or IGNORED not in predicted.texts:
        return ""
    return (
        f"{predicted.name} has {IGNORED}, and {true.name} has none. The ground truth must be the"
        " first argument."
    )

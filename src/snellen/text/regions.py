"""Text detection and text spotting as tasks.

The tally's ``truth`` and ``predictions`` have each region's ``text``, number of ``points``, whether
it ``counts``, and the credit that it has for being ``found`` and for being ``right``. The points
themselves are in ``truth points`` and ``predictions points``.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from snellen.core import options
from snellen.core.arrays import Array, Floats
from snellen.core.eager import NOTHING, EagerTask, Measured
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, moves
from snellen.core.options import NoOptions, option, rule
from snellen.core.protocol import Protocol
from snellen.core.signature import id_digests, row_digests, sample_digests
from snellen.core.summary import Metric, Sheet, Summary, defined, ratios, rows_of
from snellen.core.sums_kernel import steady_sum
from snellen.core.tally import Table, Tally
from snellen.core.task import Demo
from snellen.formats.regions import IGNORED, Regions, Rules, read_regions
from snellen.text import matching

SIDES = ("truth", "predictions")
END_MARKS = "!?.:,*\"()·[]/'"


@dataclass(frozen=True, kw_only=True)
class RegionProtocol(Protocol):
    """How regions are read and matched."""

    polygons: bool = option(False, options.switch, "lines have any number of points, not four")
    matching: str = rule(
        "iou",
        "iou: each truth takes the first free prediction with an IoU above 0.5. deteval: by shares"
        " of each area, with 0.8 for split and merged words",
        *("iou", "deteval"),
    )


ICDAR = RegionProtocol(name="icdar15", about="ICDAR 2015's script")
TOTAL_TEXT = RegionProtocol(
    name="totaltext", about="Total-Text's DetEval", polygons=True, matching="deteval"
)


class TextDetection(EagerTask[RegionProtocol, NoOptions]):
    """Regions are matched, and their text only marks those to ignore."""

    name = "text-detection"
    class_noun = ""
    truth_help = "a folder or zip with a .txt for each image, or a PaddleOCR label file"
    predictions_help = "the same; an image without a file has no predictions"
    protocols = {"icdar15": ICDAR, "totaltext": TOTAL_TEXT}  # noqa: RUF012
    reading_type = NoOptions
    explainer = "snellen.text.explaining:RegionExplainer"
    reads_text: ClassVar[bool] = False

    def available_metrics(self) -> list[Metric]:
        return [
            Metric("Hmean", "harmonic mean", "of precision and recall"),
            Metric("precision", "precision", "of the predictions that count"),
            Metric("recall", "recall", "of the words that count"),
        ]

    def read(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Measured:
        sides = [
            read_regions(
                given, name, Rules(name == "truth", self.reads_text, self.protocol.polygons)
            )
            for given, name in zip((truth, predictions), SIDES, strict=True)
        ]
        true, own = sides
        keys, own_places = _paired(true, own, ids)
        if not keys:
            return NOTHING
        places = np.arange(len(keys), dtype=np.int32), own_places
        images = [each.repeat(side.counts) for each, side in zip(places, sides, strict=True)]
        (true_shapes, crossed), (own_shapes, own_crossed) = (
            side.polygons.even_odd(side.place) for side in sides
        )
        overlaps = matching.Overlaps.of(true_shapes, images[0], own_shapes, images[1], len(keys))
        texts = [np.array(side.texts, object) for side in sides]
        is_ignored = texts[0] == IGNORED
        match = matching.by_iou if self.protocol.matching == "iou" else matching.by_deteval
        credits = match(overlaps, is_ignored, len(own.texts))
        found = credits.truth, credits.own
        right = [each.copy() for each in found]
        for row, own_row in credits.pairs if self.reads_text else ():
            right[0][row] = right[1][own_row] = _reads_as(true.texts[row], own.texts[own_row])
        tables: dict[str, Table] = {}
        for at, (name, counts) in enumerate(
            zip(SIDES, (~is_ignored, credits.is_counted), strict=True)
        ):
            points, offsets = sides[at].polygons
            columns = {"text": texts[at], "points": np.diff(offsets), "counts": counts}
            tables[name] = {
                "sample": images[at],
                **columns,
                "found": found[at],
                "right": right[at],
            }
            tables[f"{name} points"] = {
                "sample": images[at].repeat(columns["points"]),
                "point": points,
            }
        notes = [_crossing_note(true, crossed), _crossing_note(own, own_crossed)]
        if any(text.endswith(f",{IGNORED}") for text in true.texts):
            notes.append(
                f"True texts that only end in {IGNORED} count as words. Is there a column for the"
                " script, as in MLT? Remove it."
            )
        if IGNORED in own.texts and not is_ignored.any():
            notes.append(
                f"{own.name} has {IGNORED}, and {true.name} has none. The truth comes first."
            )
        if not own.counts:
            notes.append(f"{own.name} has no images, so there are no predictions.")
        tally = Tally(
            keys,
            self._digests(true, images[0], is_ignored),
            tables,
            notes=tuple(filter(None, notes)),
        )
        return Measured(keys, true.images is not None or ids is not None, tally)

    def summarise(self, tally: Tally) -> Summary:
        totals = steady_sum(sums_of(tally))
        values = scores_of(totals)
        counts = {"word": int(totals[0]), "prediction": int(totals[3])}
        return Summary({name: defined(float(values[name])) for name in self.metrics}, {}, counts)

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
    predictions_help = "the same, with the text of each region"
    protocols = {"icdar15": ICDAR}  # noqa: RUF012
    reads_text = True

    def available_metrics(self) -> list[Metric]:
        return [
            *super().available_metrics(),
            Metric("detection_Hmean", "harmonic mean", "if every found word were read right"),
            Metric("reading_accuracy", "word accuracy", "of the words that were found"),
        ]

    def review(self, tally: Tally) -> Iterable[str]:
        texts = tally.tables["predictions"]["text"][:200]
        if 2 * sum(bool(re.search(r"^[01]\.\d+,.|.,[01]\.\d+$", text)) for text in texts) > len(
            texts
        ):
            yield (
                "Most predicted texts seem to hold a confidence, which is scored as"
                " text. Remove it."
            )

    def summarise(self, tally: Tally) -> Summary:
        totals = sums_of(tally).sum(axis=1)
        (words, found, right), predictions = totals[:3].astype(int).tolist(), int(totals[3])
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
        return (
            super()
            .summarise(tally)
            ._replace(sheets={"losses": Sheet("losses", rows_of(losses), 2)})
        )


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
    words, found, right, predictions, own_found, own_right = totals

    def harmonic(recalled: Floats, precise: Floats) -> Floats:
        mean = 2 * recalled * precise / np.maximum(recalled * predictions + precise * words, 1e-300)
        return np.where(words + predictions > 0, mean, np.nan)

    return {
        "Hmean": harmonic(right, own_right),
        "precision": ratios(own_right, predictions),
        "recall": ratios(right, words),
        "detection_Hmean": harmonic(found, own_found),
        "reading_accuracy": ratios(right, found),
    }


def _paired(truth: Regions, own: Regions, ids: list[Id] | None) -> tuple[Any, Array]:
    """The images' ids, and the position of each predicted image among them."""
    if truth.images is not None and ids is not None:
        raise InputError("ids= has no use here: the input names its own images.")
    if truth.images == []:
        raise InputError(f"{truth.name} has no .txt files or images.", "Check the path.")
    keys = truth.images or (range(len(truth.counts)) if ids is None else ids)
    if (truth.images is None) != (own.images is None):
        raise InputError(
            "Only one side names its images.", "Give the other as a dictionary by image."
        )
    if own.images is None:
        if not len(keys) == len(truth.counts) == len(own.counts):
            sizes = f"{counted(len(truth.counts), 'true image')} and {len(own.counts):,} predicted"
            raise InputError(
                f"There are {sizes}{'' if ids is None else f', with {len(ids):,} ids'}."
            )
        return keys, np.arange(len(keys), dtype=np.int32)
    if (places := moves(own.images, keys)).min(initial=0) < 0:
        unknown = [key for key, at in zip(own.images, places, strict=True) if at < 0]
        cause = f"{own.name} has the image {listed(unknown, 4)}, which {truth.name} lacks."
        raise InputError(cause, f"The truth has {listed(keys, 4)}.")
    return keys, places


def _reads_as(truth: str, read: str) -> bool:
    """The truth may lose a mark at either end."""
    truth, read = truth.upper(), read.upper()
    starts, ends = ({0, int(bool(mark) and mark in END_MARKS)} for mark in (truth[:1], truth[-1:]))
    return any(truth[start : len(truth) - end] == read for start in starts for end in ends)


def _crossing_note(side: Regions, rows: list[int]) -> str:
    if not rows:
        return ""
    others = f" In all, {len(rows):,} do." * (len(rows) > 1)
    return (
        f"{side.place(rows[0])}: the outline crosses itself, and is scored by its even-odd"
        f" area.{others}"
    )

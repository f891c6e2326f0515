"""Saliency as a task.

The tally's ``images`` has each image's measures, its ``pixels`` off and on the truth, and how many
of each are marked at the 256 thresholds of F (``f_marked``) and of E (``e_marked``).
"""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import xxhash

from snellen.core.arrays import Array, Floats
from snellen.core.comparability import Conditions
from snellen.core.ids import Id
from snellen.core.results.spread import SampleValues
from snellen.core.signature import tuple_digests
from snellen.core.summary import Metric, Summary
from snellen.core.tallies.means import mean_scores, score_columns, score_sheet
from snellen.core.tallies.running import exact_mean, exact_sums, running
from snellen.core.tally import POSITIONS, Table, Tally, one_each
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import PixelTask, Samples
from snellen.formats.images.batches import PHOTO_ENDINGS, require_one_axis_order
from snellen.formats.images.pixel_values import colours_of
from snellen.formats.input_types import Pictures
from snellen.formats.pairing.pictures import paired, pictures
from snellen.saliency import measuring
from snellen.saliency.checks import KINDS, Kind, kinds_table, require_plain_sides
from snellen.saliency.maps import truth_and_map
from snellen.saliency.protocols import PROTOCOLS, TRUTH_THRESHOLD, SaliencyOptions, SaliencyProtocol
from snellen.saliency.tables import TABLES

OVER_ONE = (0.0, 2.0)  # E is divided by the pixels less one
METRICS = [
    Metric("S", "structure measure"),
    Metric("MAE", "mean absolute error", "lower is better").as_error(0, 1),
    Metric("weightedF", "weighted F-measure"),
    Metric("maxF", "F-measure", "at the best of 256 thresholds"),
    Metric("meanF", "F-measure", "over 256 thresholds"),
    Metric("adaptiveF", "F-measure", "at twice each map's mean"),
    Metric("maxE", "enhanced alignment", "at the best of 256 thresholds", limits=OVER_ONE),
    Metric("meanE", "enhanced alignment", "over 256 thresholds", limits=OVER_ONE),
    Metric("adaptiveE", "enhanced alignment", "at twice each map's mean", limits=OVER_ONE),
]
CURVES = ("F", "E")
PEAKS = {"maxF": "F", "maxE": "E"}  # of curves that are averaged first


class Saliency(PixelTask[SaliencyProtocol, SaliencyOptions]):
    """A map of values from 0 to 1, against a mask."""

    name = "saliency"
    class_noun = ""
    truth_help = (
        "the ground truth: a mask whose foreground is above 128, a folder of them, or a quoted"
        " pattern"
    )
    predictions_help = (
        "the predicted grey maps, with the same names. Their sizes must match too, unless you give"
        " --resize"
    )
    protocols = PROTOCOLS
    reading_type = SaliencyOptions
    tally_tables = TABLES
    explainer = "snellen.saliency.explainer:SaliencyExplainer"

    def conditions(self, tally: Tally | None = None) -> Conditions:
        """Stating the default threshold lifts checks, but changes no number."""
        conditions = super().conditions(tally)
        if self.protocol.truth_threshold is None:
            conditions.rules["truth_threshold"] = str(TRUTH_THRESHOLD)
        return conditions

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def pair(self, truth: Pictures, predictions: Pictures, ids: list[Id] | None) -> Samples:
        has_channels_last = tuple(getattr(truth, "shape", ()))[2:] in ((1,), (3,), (4,))
        axes = 3 if has_channels_last else 2
        return paired(truth, predictions, ids, PHOTO_ENDINGS, axes, subset=self.reading.only_images)

    def measure_samples(self, samples: Samples) -> Measured:
        def count(at: int) -> tuple[measuring.MapCounts, int, Kind]:
            sides = pictures(samples, at, colours_of)
            names = sides[0].name, sides[1].name
            require_one_axis_order(samples.truth[at], samples.predictions[at], names)
            truth, saliency, seems_swapped = truth_and_map(*sides, self.protocol, self.reading)
            wants_weighted = "weightedF" in self.metrics
            return (
                measuring.count_map(truth, saliency, self.protocol, wants_weighted),
                xxhash.xxh3_64_intdigest(truth.data) | 1,
                Kind(seems_swapped, saliency.low, saliency.high, saliency.full),
            )

        counts, positions, kinds = zip(*self.each_of(samples, count, "measuring"), strict=True)
        tables = {
            "images": one_each(self._image_columns(counts)),
            POSITIONS: one_each({"digest": np.array(positions, np.uint64)}),
            KINDS: kinds_table(kinds),
        }
        return samples.measured(tuple_digests(each.truth for each in counts), tables)

    def _image_columns(self, counts: Sequence[measuring.MapCounts]) -> Table:
        moments = np.array([each.moments for each in counts])
        bins = np.array([each.bins for each in counts])
        adaptive = np.array([each.adaptive for each in counts])
        passing = bins[..., ::-1].cumsum(axis=3, dtype=np.int32)[..., ::-1]
        pixels = passing[:, 0, :, 0].copy()
        for_e = 1 if self.protocol.e_positive == ">" else 0  # the counts are for >=, then for >
        images = {
            "S": measuring.s_measure(moments),
            "MAE": measuring.absolute_errors(moments),
            "weightedF": np.array([each.weighted_f for each in counts]),
            "adaptiveF": measuring.f_measure(adaptive[:, 0, :, None], pixels)[:, 0],
            "adaptiveE": measuring.e_measure(adaptive[:, for_e, :, None], pixels)[:, 0],
            "pixels": pixels,
            "f_marked": passing[:, 0, :, 1:].copy(),
            "e_marked": passing[:, for_e, :, 1:].copy(),
        }
        for name, curves in curves_of(images).items():
            images[f"mean{name}"] = curves.mean(axis=1)
        return images

    def review(self, tally: Tally) -> Iterable[str]:
        require_plain_sides(tally, self.protocol.truth_threshold is not None)
        return ()

    def summarise(self, tally: Tally) -> Summary:
        plain = [name for name in self.metrics if name not in PEAKS]
        columns = {name: tally.tables["images"][name] for name in (*plain, "sample")}
        scores = replace(tally, tables={"images": columns}).in_id_order()
        values = mean_scores(scores, "images", plain)
        if len(plain) < len(self.metrics):
            sums = running(tally, "curves", _curve_sums, operator.add)
            for name, curve in PEAKS.items():
                values[name] = float(exact_mean(sums[CURVES.index(curve)], len(tally)).max())
        empty = int(np.count_nonzero(tally.tables["images"]["pixels"][:, 1] == 0))
        reading = (
            f"{empty:,} of {len(tally):,} true masks are empty. Their F-measure is 0, whatever the"
            " prediction."
        )
        return Summary(
            {name: values[name] for name in self.metrics},
            {},
            {},
            curves=partial(_mean_curves, tally),
            sheets={"images": score_sheet(scores, "images", plain, "image", 0)},
            readings=(reading,) if empty else (),
        )

    def sample_scores(self, tally: Tally) -> SampleValues:
        return score_columns(tally, "images", [name for name in self.metrics if name not in PEAKS])

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.saliency.demo import write_demo

        return write_demo(folder)


def curves_of(images: Table) -> dict[str, Floats]:
    """Each image's F and E, at rising thresholds."""
    return {
        "F": measuring.f_measure(images["f_marked"], images["pixels"]),
        "E": measuring.e_measure(images["e_marked"], images["pixels"]),
    }


def _curve_sums(tally: Tally) -> Floats:
    curves = curves_of(tally.tables["images"])
    return np.array([exact_sums(curves[name]) for name in CURVES])


def _mean_curves(tally: Tally) -> dict[str, Array]:
    images = tally.tables["images"]
    precision, recall = measuring.precision_and_recall(images["f_marked"], images["pixels"])
    curves = curves_of(images) | {"precision": precision, "recall": recall}
    return {"threshold": measuring.THRESHOLDS.copy()} | {
        name: exact_mean(exact_sums(each), len(tally)) for name, each in curves.items()
    }

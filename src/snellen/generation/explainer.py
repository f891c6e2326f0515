"""Which generated images stand out, and slices of a set."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores
from snellen.core.explain.layers import layer_panel, shade_layer
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.ids import Id
from snellen.core.result import Result
from snellen.core.signature import setting_text
from snellen.core.summary import Metric
from snellen.core.tally import SOURCES, Tally
from snellen.formats.folders import stem_id
from snellen.formats.images.batches import photo, range_of
from snellen.generation.fid_kid import BLOCK
from snellen.generation.task import SIDES, Generation, moments_in

DISTANCE = Metric("distance", "distance from the real mean, in standard deviations").as_error()


class GenerationExplainer(Explainer[Generation]):
    """No image has a score of its own, but some lie far from every real one."""

    pairs_samples = False
    why_no_intervals = (
        "There are no intervals: repeated images would add to FID's bias, so resampling"
        " is not valid."
    )

    def unlike_sets(self, other: Result) -> Iterator[str]:
        """The counts and the sums of the digests are all there is to compare."""
        tallies = self.tally, other.tally
        with_positions = {np.count_nonzero(tally.position_digests()) for tally in tallies}
        for key in self.task.signature_fields(self.tally):
            first, second = (setting_text(run.fields.get(key)) for run in (self.result, other))
            is_different = key in other.fields and first != second
            if key == "truth" and len(with_positions) > 1:  # format 1 has no such digests
                is_different = tallies[0].digests.sum() != tallies[1].digests.sum()
            if is_different:
                yield f"{key}: {first} against {second}"
            elif (key, first) == ("generated", "unknown"):
                yield "generated: the counts are unknown. Save them with snellen statistics."

    @cached_property
    def _distances(self) -> Floats:
        mean, covariance = moments_in(self.tally, "real")
        spread = np.sqrt(covariance.diagonal())
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        distances = np.full(len(self.tally), np.nan)
        table = self.tally.tables.get("generated")
        if table:
            for start in range(0, len(table["sample"]), BLOCK):
                rows = slice(start, start + BLOCK)
                distances[table["sample"][rows]] = np.sqrt(
                    np.square((table["features"][rows] - mean) * scale).mean(axis=1)
                )
        return distances

    def samples(self) -> SampleScores:
        return SampleScores(DISTANCE, {"distance": self._distances})

    def aliases(self) -> Iterator[tuple[Id, int]]:
        """With or without the side in front, and the digest behind."""
        for sample, key in enumerate(self.tally.ids):
            plain = str(key).rsplit("#", 1)[0]
            for alias in dict.fromkeys([stem_id(plain.split("/", 1)[-1]), plain, key]):
                yield alias, sample

    def part(self, samples: Rows) -> Tally | None:
        """A slice without real images is set against all of them."""
        real, generated = (
            self.tally.tables.get(side) or self.tally.tables[f"{side} statistics"] for side in SIDES
        )
        generated_samples = np.intersect1d(samples, generated["sample"])
        if len(generated_samples) < 2:
            return None
        real_samples = np.intersect1d(samples, real["sample"])
        if len(real_samples) < 2:
            real_samples = real["sample"]
        return self.tally.select(np.append(real_samples, generated_samples))

    def plots(self) -> list[Plot]:
        if not all(side in self.tally.tables for side in SIDES):
            return []
        mean, covariance = moments_in(self.tally, "real")
        axes = np.linalg.eigh(covariance)[1][:, [-1, -min(2, len(mean))]]
        series = []
        for side in SIDES:
            features = self.tally.tables[side]["features"]
            blocks = [features[start : start + BLOCK] for start in range(0, len(features), BLOCK)]
            points = np.concatenate([(block - mean) @ axes for block in blocks])
            series.append(Series(side, *points.T))
        plots = [
            Plot(
                "points",
                "Features, on the real set's main axes",
                "first axis",
                "second axis",
                series,
            )
        ]
        rows = [row for row in self.result.tables.get("by_size", ()) if row["FID"] is not None]
        if rows:
            plots.append(
                Plot(
                    "lines",
                    "FID against the number of images in each set",
                    "images",
                    "FID",
                    [Series("", *([row[key] for row in rows] for key in ("images", "FID")))],
                )
            )
        return plots

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        if not self.tally.tables[SOURCES]["image"][sample]:  # it came as features, or as an array
            return Drawing()
        name, stack = photo(self.source(sample, "image"), "")
        white = range_of(stack, None if stack.dtype.kind == "u" else 1, name)
        pixels = stack[0].transpose(1, 2, 0)
        layer = shade_layer(view.thinned(pixels) / white)
        return Drawing([layer_panel("prediction", pixels.shape, layer, title="generated")])

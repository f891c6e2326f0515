"""Restoration's plots and error maps."""

import numpy as np

from snellen.core.arrays import Array
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import MeanExplainer
from snellen.core.explain.layers import layer_panel, shade_layer
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.task_bases.pictures import Samples
from snellen.restoration.stacks import stacks_of
from snellen.restoration.task import Restoration

GAIN = 5  # of the error map


class RestorationExplainer(MeanExplainer[Restoration]):
    """An image is judged by its first metric."""

    def plots(self) -> list[Plot]:
        images = self.tally.tables["images"]
        other = next((name for name in ("LPIPS", "SSIM", "MS-SSIM") if name in images), None)
        if other is None or "PSNR" not in images:
            return []
        return [
            Plot(
                "points",
                f"PSNR against {other}",
                other,
                "PSNR",
                [Series("", images[other], images["PSNR"])],
            )
        ]

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        pair = Samples(
            [0], False, [self.source(sample, "truth")], [self.source(sample, "prediction")]
        )
        stack = next(stacks_of(pair, slice(1), self.task.protocol, self.task.reading.orientation))
        channels = 3 if stack.truth.shape[1] >= 3 else 1

        def shades(side: Array) -> Array:
            return view.thinned(side[0, :channels].transpose(1, 2, 0)) / stack.data_range

        true, predicted = shades(stack.truth), shades(stack.predicted)
        errors = GAIN * np.abs(true - predicted).mean(axis=2)
        shape = stack.truth.shape[2:]
        panels = [
            layer_panel("truth", shape, shade_layer(true)),
            layer_panel("prediction", shape, shade_layer(predicted)),
            layer_panel("errors", shape, shade_layer(errors), title=f"error, times {GAIN}"),
        ]
        return Drawing(panels)

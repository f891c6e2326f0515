"""Restoration as a task.

The tally's ``images`` has each metric's value for each image and, if the range was stated, the
``extremes`` of each side as shares of it.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, is_tensor, joined
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.core.results.spread import SampleValues
from snellen.core.signature import Digests, text_digests
from snellen.core.summary import Metric, Summary
from snellen.core.tallies.means import mean_scores, score_columns, score_sheet
from snellen.core.tally import POSITIONS, Table, Tally, one_each
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import PixelTask, Samples
from snellen.formats.images.batches import PHOTO_ENDINGS, USUAL_CHANNELS, portions, refuse_ambiguous
from snellen.formats.input_types import Pictures
from snellen.formats.pairing.pictures import paired
from snellen.restoration import psnr_ssim
from snellen.restoration.protocols import PROTOCOLS, RestorationOptions, RestorationProtocol
from snellen.restoration.psnr_ssim import Planes
from snellen.restoration.ranges import (
    SHIFT_ADVICE,
    STRAY,
    VALUE_RANGES,
    range_columns,
    require_16_bits,
    require_stated_range,
    stray_notes,
)
from snellen.restoration.stacks import Stack, stacks_of
from snellen.restoration.tables import TABLES

if TYPE_CHECKING:
    from snellen.networks.lpips import Lpips

METRICS = [
    Metric("PSNR", "peak signal-to-noise ratio", "in dB, of each image", limits=(-np.inf, np.inf)),
    Metric("SSIM", "structural similarity", limits=(-1.0, 1.0)),
    Metric("MS-SSIM", "multi-scale structural similarity"),
    Metric("LPIPS", "learned perceptual distance", "lower is better").as_error(),
]
BLUR = "PSNR and SSIM favour blur. For perceived quality add LPIPS: {}"
ONE_COLOUR_IMAGE = "A 3 x H x W tensor was read as one colour image. A grey batch is B x 1 x H x W."
PORTION = 1 << 19  # bytes of small images that are measured together
WITHOUT_SSIM = f"To leave it out, give {option_flag('metrics', 'PSNR')}."


class MeasuredStack(NamedTuple):
    """What a thread hands back."""

    columns: Table
    inferred: list[str]
    stack: Stack | None  # the pixels are kept only for LPIPS


class Restoration(PixelTask[RestorationProtocol, RestorationOptions]):
    """Each image is compared with its original."""

    name = "restoration"
    class_noun = ""
    truth_help = "the originals: an image or .npy file, a folder of them, or a quoted pattern"
    predictions_help = "the restored images, with the same names, sizes and bit depth"
    protocols = PROTOCOLS
    reading_type = RestorationOptions
    explainer = "snellen.restoration.explainer:RestorationExplainer"
    tally_tables = TABLES
    on_request = ("MS-SSIM", "LPIPS")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if options.get("metrics") is None and (options.get("lpips_net") or self.reading.weights):
            self.metrics["LPIPS"] = METRICS[-1]
        self._lacks_crop = self.protocol.name == "super-resolution" and options.get("crop") is None

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def pair(self, truth: Pictures, predictions: Pictures, ids: list[Id] | None) -> Samples:
        refuse_ambiguous(truth, "truth")
        samples = paired(truth, predictions, ids, PHOTO_ENDINGS, 3, subset=self.reading.only_images)
        shape = list(getattr(truth, "shape", ()))
        if is_tensor(truth) and len(shape) == 3 and shape[0] == 3:
            return samples._replace(inferred=(*samples.inferred, ONE_COLOUR_IMAGE))
        return samples

    def measure_samples(self, samples: Samples) -> Measured:
        lpips = self._lpips if "LPIPS" in self.metrics else None
        size = lpips.batch_bytes if lpips else PORTION
        rows = portions(samples.truth, size, 256) if len(samples.ids) > 1 else [slice(1)]
        outer, inner = self.workers.nested(len(rows))

        def measure(part: slice) -> list[MeasuredStack]:
            return [self._measure_stack(stack, inner) for stack in self._stacks(samples, part)]

        parts = []
        inferred: dict[str, None] = {}
        for found in outer.each(measure, rows, "comparing"):
            for columns, lines, stack in found:
                if lpips and stack:
                    columns["LPIPS"] = _lpips_of(stack, columns, lpips)
                inferred |= dict.fromkeys(lines)
                parts.append(columns)
        images = {name: joined([part[name] for part in parts]) for name in parts[0]}
        digests = images.pop("digest")
        ranges = {"extremes": images.pop("value extremes"), "rescaled": images.pop("rescaled")}
        tables = {
            POSITIONS: one_each({"digest": images.pop("positions")}),
            VALUE_RANGES: one_each(ranges),
            "images": one_each(images),
        }
        facts = {}
        if lpips:
            facts["lpips_net"] = self.protocol.lpips_net
            facts["weights"] = "published" if lpips.is_official else lpips.weights.sha256[:8]
        return samples.measured(digests, tables, facts=facts, inferred=tuple(inferred))

    def review(self, tally: Tally) -> Iterable[str]:
        if self._lacks_crop and not self.protocol.crop:
            yield (
                "Nothing was cropped, but papers crop a border as wide as the scale factor. For"
                f" x4, give {option_flag('crop', 4)}."
            )
        if tally.facts.get("weights", "published") != "published":
            yield "The backbone's file is not a published one, so this LPIPS may not be comparable."
        stated = self.protocol.data_range
        if stated is None:
            require_16_bits(tally)
        elif not self.reading.any_values:
            needs_black = list(self.metrics) != ["PSNR"]
            require_stated_range(tally, stated, needs_black)
            yield from stray_notes(tally, stated, needs_black)

    def summarise(self, tally: Tally) -> Summary:
        tally = tally.in_id_order()
        with_lpips = option_flag("metrics", ",".join([*self.metrics, "LPIPS"]))
        readings = () if "LPIPS" in self.metrics else (BLUR.format(with_lpips),)
        sheets = {"images": score_sheet(tally, "images", self.metrics, "image")}
        return Summary(
            mean_scores(tally, "images", self.metrics), {}, {}, sheets=sheets, readings=readings
        )

    def sample_scores(self, tally: Tally) -> SampleValues:
        return score_columns(tally, "images", self.metrics)

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.restoration.demo import write_demo

        return write_demo(folder)

    def ssim_maps(self, samples: Samples, rows: slice) -> list[Array]:
        """Height x width x channels for each of some images."""
        maps: list[Array] = []
        for stack in self._stacks(samples, rows):
            stack = stack.cropped(self.protocol.crop).in_channels(self.protocol.channels)
            planes = Planes.of(stack)
            psnr_ssim.pixel_sums(planes, stack)  # which refuses NaN
            planes = self._for_ssim(stack, planes)
            maps.extend(psnr_ssim.similarity_map(planes, self.protocol.window, self.workers))
        return maps

    def _stacks(self, samples: Samples, rows: slice) -> Iterable[Stack]:
        return stacks_of(samples, rows, self.protocol, self.reading.orientation)

    @cached_property
    def _lpips(self) -> "Lpips":
        from snellen.networks.lpips import Lpips

        return Lpips(
            self.protocol.lpips_net, self.reading.weights, self.reading.device, self.workers.threads
        )

    def _measure_stack(self, stack: Stack, workers: Workers) -> MeasuredStack:
        stack = stack.cropped(self.protocol.crop)
        scored = stack.in_channels(self.protocol.channels)
        planes = Planes.of(scored)
        sums = psnr_ssim.pixel_sums(planes, scored)
        extremes = sums.extremes if scored is stack else None  # luma's are not the colours'
        columns = {
            "digest": _truth_digests(stack.truth.shape[1:], sums.true_means),
            "positions": sums.position_digests,
            **range_columns(stack, extremes, is_stated=self.protocol.data_range is not None),
        }
        if "PSNR" in self.metrics:
            columns["PSNR"] = psnr_ssim.psnr(sums.mean_squared_errors, stack.data_range)
        columns |= self._similarities(scored, planes, workers)
        kept = stack if "LPIPS" in self.metrics else None
        return MeasuredStack(columns, _inferred_lines(stack), kept)

    def _similarities(self, stack: Stack, planes: Planes, workers: Workers) -> Table:
        """SSIM and MS-SSIM, which may share the finest scale."""
        columns, finest, window = {}, None, self.protocol.window
        if "SSIM" in self.metrics:
            found = psnr_ssim.similarity(self._for_ssim(stack, planes), window, workers)
            columns["SSIM"] = found[:, :, 0].mean(axis=1)
            if window == "gaussian" and not self.protocol.downsample:
                finest = found
        if "MS-SSIM" in self.metrics:
            stack.require_side(psnr_ssim.LEAST_FOR_SCALES, "MS-SSIM")
            columns["MS-SSIM"] = psnr_ssim.multiscale(planes, finest, workers)
        return columns

    def _for_ssim(self, stack: Stack, planes: Planes) -> Planes:
        radius, _ = psnr_ssim.WINDOWS[self.protocol.window]
        stack.require_side(2 * radius + 1, "SSIM", WITHOUT_SSIM)
        return Planes.of(psnr_ssim.downsampled(stack)) if self.protocol.downsample else planes


def _inferred_lines(stack: Stack) -> list[str]:
    lines = [stack.how_fitted] if stack.how_fitted else []
    channels = stack.truth.shape[1]
    if channels > USUAL_CHANNELS:
        lines.append(f"Scored images of {channels:,} channels, each in 2D and not as a volume.")
    return lines


def _truth_digests(shape: tuple[int, ...], means: Array) -> Digests:
    """As ``tuple_digests`` of the shape and each mean, but writing the shape only once."""
    pattern = b"(%d, %d, %d, %%r)" % shape
    return text_digests([pattern % mean for mean in means.astype(np.float32).tolist()])


def _lpips_of(stack: Stack, columns: Table, lpips: "Lpips") -> Array:
    stack.require_rgb("LPIPS")
    if "extremes" in columns and columns["extremes"][:, 0].min() < -STRAY:
        cause = f"{stack.names[0][0]} has values far below 0, which LPIPS takes as black."
        raise InputError(cause, SHIFT_ADVICE)
    stack.require_side(lpips.trunk.least_side, "LPIPS")
    return lpips(stack.truth, stack.predicted, stack.data_range)

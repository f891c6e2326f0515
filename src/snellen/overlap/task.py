"""Overlap as a task.

The tally's ``labels`` has a row for each label of each case: ``label``, the ``true``, ``predicted``
and ``shared`` pixels, ``BoundaryIoU``, and ``distances`` as ``distances.py`` gives them.
"""

from typing import Any

import numpy as np

from snellen.core.arrays import Rows, as_array, is_tensor
from snellen.core.eager import Measured
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import NoOptions
from snellen.core.pixelwise import PixelTask, Sample, Samples, measured_batch
from snellen.core.summary import Metric, Summary, ratios
from snellen.core.tally import Table, Tally
from snellen.core.task import Demo
from snellen.core.workers import Workers
from snellen.formats.pixels import MAP_ENDINGS, VOLUME_ENDINGS, Picture
from snellen.formats.samples import paired, pictures
from snellen.geometry.labels import Pairs, banded, count_pairs
from snellen.overlap import distances
from snellen.overlap.cases import layers, origin_note, refuse_ambiguous, spacing_of
from snellen.overlap.protocols import BOUNDARY_RATIO, PROTOCOLS, OverlapProtocol
from snellen.overlap.summarising import METRICS, summary_of


class Overlap(PixelTask[OverlapProtocol, NoOptions]):
    """Each label of each case is scored alone."""

    name = "overlap"
    sample_noun = "case"
    truth_help = "a mask image, .npy, NIfTI or NRRD file, or a folder of them"
    predictions_help = "the same, with labels or scores"
    protocols = PROTOCOLS
    reading_type = NoOptions
    explainer = "snellen.overlap.explaining:OverlapExplainer"
    on_request = ("HD_set",)  # it visits every pixel

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def pair(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Samples:
        refuse_ambiguous(predictions, self.protocol.spacing)
        is_batch = getattr(predictions, "ndim", 0) > 3
        samples = paired(truth, predictions, ids, MAP_ENDINGS | VOLUME_ENDINGS, 3 - is_batch)
        return samples._replace(context=is_batch)

    def measure_samples(self, samples: Samples) -> Measured:
        places = range(len(samples.ids))
        outer, inner = self.workers.nested(len(places))
        parts = outer.map(lambda at: self._case(samples, at, inner), places, "measuring")
        return measured_batch(samples, parts)

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally, self.protocol, list(self.metrics))

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.generated import write_discs

        return write_discs(folder)

    def _case(self, samples: Samples, at: int, workers: Workers) -> Sample:
        truth, predicted = pictures(samples, at)
        given, is_batch = samples.predictions[at], samples.context
        if isinstance(given, np.ndarray) and given.shape[2:] == (1,) and not is_batch:
            truth, predicted = (
                _without_channel(side, self.protocol) for side in (truth, predicted)
            )
        has_channels = is_batch or (
            is_tensor(given) and given.ndim != len(self.protocol.spacing or "xy")
        )
        parts = []
        for channel, true, own in layers(truth, predicted, has_channels, self.protocol):
            spacing = spacing_of(truth, predicted, true.ndim, self.protocol.spacing)
            parts.append(table := self._measured([true, own], channel, spacing, workers))
            if channel is not None:
                table["label"] = np.array([channel])
        if not parts:
            raise InputError(f"{predicted.name} has none of the channels in labels (--labels).")
        rows = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        digested = {key: rows[key][rows["true"] > 0] for key in ("label", "true")}
        for axis, step in enumerate((*spacing, 0)[:3]):
            digested[f"spacing {axis}"] = np.full(len(digested["label"]), step, np.float32)
        return Sample({"labels": rows}, digested, origin_note(truth, predicted))

    def _measured(
        self, maps: list[Any], channel: int | None, spacing: tuple[float, ...], workers: Workers
    ) -> Table:
        """The maps stay on their device unless boundaries or distances are wanted."""
        pairs = count_pairs(*maps)
        present = np.union1d(np.append(pairs.truth, 0), pairs.predicted)
        labels = np.array([1] if channel is not None else self.protocol.labels or present[1:])
        true, own, shared = _margins(pairs, labels)
        boundary = np.full(len(labels), np.nan)
        table = np.where((true + own > 0)[:, None], distances.MISSING, np.nan)
        if self.metrics.keys() - {"IoU", "Dice"}:
            maps = [as_array(side, "") for side in maps]
            maps = [side.view(np.uint8) if side.dtype == bool else side for side in maps]
            if 0 in labels:
                raise InputError(
                    "The background, label 0, has only IoU and Dice.", "Use --metrics."
                )
        if "BoundaryIoU" in self.metrics and len(spacing) == 2:
            bands = (banded(side, present, present, BOUNDARY_RATIO) for side in maps)
            first, second, both = _margins(count_pairs(*bands), labels)
            boundary = ratios(both, first + second - both)
        if (
            self.metrics.keys() & set(distances.COLUMNS)
            and (on_both := (true > 0) & (own > 0)).any()
        ):
            case = distances.Case(maps, spacing, self.protocol, "HD_set" in self.metrics)
            table[on_both] = case.measure(labels[on_both].tolist(), workers)
        counts = {"true": true, "predicted": own, "shared": shared}
        return {
            "label": labels.astype(np.int64),
            **counts,
            "BoundaryIoU": boundary,
            "distances": table,
        }


def _without_channel(picture: Picture, protocol: OverlapProtocol) -> Picture:
    """H x W x 1 is an image, unless the spacing says that it is a volume."""
    is_image = picture.values.shape[2:] == (1,) and len(protocol.spacing or ()) != 3
    return picture._replace(values=picture.values[:, :, 0]) if is_image else picture


def _margins(pairs: Pairs, labels: Rows) -> tuple[Rows, Rows, Rows]:
    """Each label's true, predicted and shared pixels. Other labels, and -1, are passed over."""
    size = int(max(pairs.truth.max(), pairs.predicted.max(), labels.max(initial=0))) + 2
    true, own, shared = pairs.margins(size)
    return true[labels], own[labels], shared[labels]

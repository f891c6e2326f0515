"""Instance segmentation of images and volumes as a task."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from snellen.core.comparability import HeldInput
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.results.spread import SampleValues
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import PixelTask, Sample, Samples, measured_batch
from snellen.formats.images.maps import MAP_ENDINGS, VOLUME_ENDINGS
from snellen.formats.input_types import Pictures
from snellen.formats.label_maps.grids import GridOptions
from snellen.formats.label_maps.within import WITHIN, held_masks, with_masks
from snellen.formats.pairing.pictures import paired
from snellen.instances import checks
from snellen.instances.matching import ObjectPairs
from snellen.instances.measuring import TABLES, ImageOverlaps, split_into_components
from snellen.instances.metrics import InstanceScores, metrics_of
from snellen.instances.protocols import PROTOCOLS, InstancesProtocol
from snellen.instances.reading import IdMapReader
from snellen.instances.summarising import summary_of

ENDINGS = MAP_ENDINGS | VOLUME_ENDINGS


class InstanceSegmentation(PixelTask[InstancesProtocol, GridOptions]):
    """Each object has its own id, and 0 is the background."""

    name = "instances"
    class_noun = ""
    truth_help = (
        "the ground truth: an image or volume in which each object has its own id, a folder of"
        " them, or a quoted pattern"
    )
    predictions_help = (
        "the predictions, in the same form. Their object ids need not equal the true ones"
    )
    protocols = PROTOCOLS
    reading_type = GridOptions
    tally_tables = TABLES
    explainer = "snellen.instances.explainer:InstancesExplainer"
    has_matches = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        protocol = self.protocol
        self.reader = IdMapReader(protocol, self.reading)
        self._doubts = checks.Doubts(
            pieces=protocol.components is None,
            shades=protocol.components is not False,
            void=protocol.ignore is None and self.reading.truth_remap is None,
            true_background=self.reading.truth_remap is None,
            predicted_background=self.reading.prediction_remap is None,
        )
        # --no-components and --ignore none only confirm the defaults, so the rules stay the same.
        self.protocol = replace(
            protocol,
            components=protocol.components or None,
            ignore=None if protocol.ignore == "none" else protocol.ignore,
            within_mask=protocol.within_mask or self.reading.within is not None,
        )

    def held_inputs(self) -> dict[str, HeldInput | None]:
        return {WITHIN: held_masks(self.reading.within)}

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def pair(self, truth: Pictures, predictions: Pictures, ids: list[Id] | None) -> Samples:
        _refuse_batch_or_volume(truth, predictions)
        samples = paired(truth, predictions, ids, ENDINGS, 3, subset=self.reading.only_images)
        return with_masks(samples, self.reading.within, ENDINGS)

    def measure_samples(self, samples: Samples) -> Measured:
        parts = self.each_of(samples, lambda at: self._measure_image(samples, at), "matching")
        return measured_batch(samples, parts)

    def settle(self, tally: Tally) -> Tally:
        return checks.without_faint_scores(tally)

    def review(self, tally: Tally) -> Iterable[str]:
        yield from checks.review_maps(tally)
        if self.protocol.ignore == 0:
            yield (
                "ignore (--ignore) is 0, so predictions on the true background are erased, and"
                " cannot be false positives. 0 is the background without this option."
            )

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally.in_id_order(), self.protocol, list(self.metrics))

    def sample_scores(self, tally: Tally) -> SampleValues:
        scores = InstanceScores(ObjectPairs(tally), self.protocol)
        ratios = {name: scores.ratios_of(name) for name in self.metrics}
        return {name: each.of_images() for name, each in ratios.items() if not each.is_pooled}

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.instances.demo import write_nuclei

        return write_nuclei(folder)

    def _measure_image(self, samples: Samples, at: int) -> Sample:
        within = samples.further[WITHIN][at] if samples.further else None
        maps = self.reader.read(samples.truth[at], samples.predictions[at], within, at)
        image = ImageOverlaps(maps.truth, maps.predicted)
        evidence = checks.evidence_of(maps.truth, maps.predicted, image, self._doubts)
        if self.protocol.components:
            maps = split_into_components(maps)
            image = ImageOverlaps(maps.truth, maps.predicted)
        return image.sample(evidence, maps.is_ignored)


def _refuse_batch_or_volume(truth: object, predictions: object) -> None:
    """In a volume an id spans the planes, but in a batch each image has its own objects."""
    shape = tuple(getattr(truth, "shape", ()))
    if len(shape) == 3 and 1 not in shape and not isinstance(predictions, str):
        raise InputError(
            f"An array of shape {list(shape)} may be a batch of images or one volume.",
            "For a batch, give list(x) or x[:, None]. For one volume, give [x].",
        )

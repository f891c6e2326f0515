"""Detection as a task: the steps that the core calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from snellen.core.comparability import HeldInput, held_for_samples
from snellen.core.errors import (
    InputError,
    NotApplicable,
    choices_hint,
    counted,
    listed,
    quote_for_message,
)
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.result import Result
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo, Task
from snellen.detection.diagnostics import box_format_checks, dataset_warnings, id_checks
from snellen.detection.inputs import assumptions
from snellen.detection.inputs.classes import classes_called
from snellen.detection.inputs.forms import BatchReader, DetectionBatch
from snellen.detection.inputs.ground_truth import GroundTruth
from snellen.detection.inputs.image_subsets import require_listed_images
from snellen.detection.inputs.invalid_predictions import invalid_note, invalid_share
from snellen.detection.inputs.paired_images import PairedImages
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.measuring import tally_of, truth_digests
from snellen.detection.metrics import LRP_METRICS, Average, averages
from snellen.detection.named_protocols import PROTOCOLS
from snellen.detection.options import DetectionOptions
from snellen.detection.other_classes import with_others_set_aside
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.summarising import summary_of
from snellen.detection.tally_tables import TALLY_TABLES
from snellen.formats.class_names import is_yaml
from snellen.formats.pairing.subsets import SampleList


class Detection(Task[DetectionProtocol, DetectionOptions, DetectionBatch]):
    """Given ``truth``, it reads that once and then takes predictions alone."""

    name = "detection"
    truth_help = (
        "the ground truth: COCO JSON, a data.yaml, a CSV table, or a folder of VOC, YOLO, DOTA or"
        " text files"
    )
    predictions_help = (
        "the predictions, with scores. Their format may differ from that of the ground truth"
    )
    protocols = PROTOCOLS
    reading_type = DetectionOptions
    explainer = "snellen.detection.diagnostics.explainer:DetectionExplainer"
    has_matches = True
    on_request = tuple(LRP_METRICS)
    tally_tables = TALLY_TABLES

    def __init__(self, *, truth: object = None, **options: Any) -> None:
        super().__init__(**options)
        self._use(self.protocol if truth is None else self._protocol_for(truth), truth)

    def _use(self, protocol: DetectionProtocol, truth: object = None) -> None:
        self.protocol = protocol
        self._reader = BatchReader(InputSettings(protocol, self.reading, self.workers), truth)

    def _protocol_for(self, truth: object) -> DetectionProtocol:
        """A data.yaml brings its keypoint sigmas, unless the user gave some."""
        if not is_yaml(truth):
            if self.reading.split is not None:
                cause = "split (--split) does not apply here: the ground truth is not a data.yaml."
                raise InputError(
                    cause, "Give the data.yaml as the ground truth, or leave the option out."
                )
            return self.protocol
        if self.given.get("keypoint_sigmas") is not None:
            return self.protocol
        from snellen.detection.ultralytics.data_sets import with_sigmas_of

        return with_sigmas_of(truth, self.protocol)

    def evaluate(self, truth: object, predictions: object) -> Result:
        protocol = self._protocol_for(truth)
        is_rotated = self._is_rotated_run(truth, predictions)
        if is_rotated:
            protocol = protocol.with_settings({"geometry": "rotated"})
        if protocol != self.protocol:
            self._use(protocol)
            self.given["protocol"] = protocol  # for an executor's workers
        result = super().evaluate(truth, predictions)
        if not is_rotated:
            return result
        line = (
            "The predictions are rotated boxes, so rotated boxes were scored. For axis-aligned"
            f" boxes, use {option_flag('geometry', 'box')}."
        )
        return replace(result, inferred=(*result.inferred, line))

    def _is_rotated_run(self, truth: object, predictions: object) -> bool:
        """An OBB model's run is scored by its rotated boxes, unless the user chose a geometry."""
        is_chosen = self.given.get("geometry") is not None or self.protocol.geometry != "box"
        if is_chosen or not is_yaml(truth):
            return False
        from snellen.detection.ultralytics.data_sets import is_rotated_run

        return is_rotated_run(truth, predictions)

    @property
    def truth(self) -> GroundTruth | None:
        """The whole truth, if it was given at the start."""
        return self._reader.truth

    def held_inputs(self) -> dict[str, HeldInput | None]:
        if self.truth is None:
            return {"truth": None}
        digests = truth_digests(self.truth, self.truth.objects, self.protocol)
        return {"truth": held_for_samples(digests, self.truth.catalog.image_ids)}

    def available_metrics(self) -> list[Metric]:
        return [average.metric for average in averages(self.protocol)]

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> DetectionBatch:
        if truth is not None and self._protocol_for(truth) != self.protocol:
            raise InputError(
                f"{truth} has its own keypoint sigmas, which the Evaluator needs before the first"
                " batch.",
                "Give it as Evaluator(truth=...), then call update(predictions, ids=...).",
            )
        return self._reader.read(truth, predictions, ids, is_batch=True)

    def tally_of(self, part: tuple[object, object]) -> Tally:
        """A part is always the whole set."""
        batch = self._reader.read(*part, ids=None, is_batch=False)
        return replace(self.measure([batch]), has_ids=batch.has_ids)

    def measure(self, batches: Sequence[DetectionBatch]) -> Tally:
        return Tally.join([self._matched(each) for each in self._reader.paired(batches)])

    def review(self, tally: Tally) -> list[str]:
        if isinstance(self.reading.only_images, SampleList):
            require_listed_images(self.reading.only_images, tally)
        assumptions.refuse_mixed_readings(tally)
        id_checks.refuse_training_images(tally)
        id_checks.refuse_misread_images(tally)
        notes = [invalid_note(tally)]
        if invalid_share(tally) <= 0.5:  # otherwise most boxes are stand-ins, which show nothing
            notes += box_format_checks.review_boxes(tally, self.reading, self.protocol.shape)
        if not self.protocol.class_agnostic:
            notes.append(id_checks.review_classes(tally, self.reading.classes))
        notes += dataset_warnings.notes_on(tally, self.protocol)
        if self.truth is not None and self.reading.only_images is None:
            notes.append(_review_unseen_images(tally, self.truth))
        for key in self.protocol.only_classes or ():
            if not classes_called(key, tally.classes):
                raise InputError(
                    f"only_classes (--only-classes): there is no class {quote_for_message(key)}.",
                    choices_hint(key, tally.classes.values()),
                )
        return notes

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(
            tally, self.protocol, self.averages(), self.chosen(tally.classes), self.workers
        )

    def averages(self) -> list[Average]:
        """What each wanted metric averages."""
        known = {average.metric.name: average for average in averages(self.protocol)}
        return [known[name] for name in self.metrics]

    def settle(self, tally: Tally) -> Tally:
        """Boxes in fractions have the same IoU as in pixels, but no area in pixels."""
        images = tally.tables["images"]
        is_unstated = self.reading.normalized is None and self.protocol.shape != "mask"
        if not is_unstated or not box_format_checks.hold_fractions(tally.tables["objects"]["box"]):
            return tally
        if not images["in_pixels"].all():
            return tally
        in_pixels = np.zeros(len(images["in_pixels"]), bool)
        if self.protocol.box_iou == "inclusive" or self.protocol.shape == "keypoints":
            raise NotApplicable(
                f"The true boxes are in fractions of the image, but {self.protocol.name} needs"
                " pixels here.",
                f"Use {option_flag('normalized')}, and give each image's width and height.",
                f"If they really are pixels, say so with {option_flag('normalized', False)}.",
            )
        line = (
            "The boxes were read as fractions of the image. For the metrics by size, use"
            f" {option_flag('normalized')}."
        )
        return replace(
            tally,
            tables=tally.tables | {"images": images | {"in_pixels": in_pixels}},
            inferred=(*tally.inferred, line),
        )

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.detection.demo import write_demo

        return write_demo(folder)

    def chosen(self, classes: dict[Id, str]) -> set[Id]:
        """The classes that are scored."""
        if self.protocol.only_classes is None:
            return set(classes)
        return set().union(*(classes_called(key, classes) for key in self.protocol.only_classes))

    def _matched(self, paired: PairedImages) -> Tally:
        """The tally of the chosen classes, with the others set aside for explanations."""
        protocol, chosen = self.protocol, self.chosen(paired.classes)
        with_overlaps = not LRP_METRICS.keys().isdisjoint(self.metrics)
        # Where caps are for the whole image, the other classes' predictions still use them up.
        if protocol.cap_within == "image" or protocol.only_classes is None:
            return tally_of(paired, protocol, self.workers, with_overlaps)
        tally = tally_of(paired.of_classes(chosen), protocol, self.workers, with_overlaps)
        if protocol.class_agnostic:  # the chosen classes are one, which has no other
            return tally
        others = paired.of_classes(set(paired.classes) - chosen)
        return with_others_set_aside(tally, tally_of(others, protocol, self.workers, with_overlaps))


def _review_unseen_images(tally: Tally, truth: GroundTruth) -> str:
    """A list of results cannot name an image in which the model found nothing."""
    ids = truth.catalog.image_ids
    if len(tally) >= len(ids):
        return ""
    if assumptions.assumed(tally, "ids"):
        with_objects = [ids[at] for at in np.unique(truth.objects.image)]
        unnamed = [key for key in with_objects if key not in tally.positions]
        if unnamed:
            raise InputError(
                f"No prediction refers to {counted(len(unnamed), 'image')} with objects:"
                f" {listed(unnamed, 4)}. The model may have found nothing there, or may not have"
                " seen them yet.",
                "Pass ids= to each update(), with every image that the model saw in that batch.",
            )
    return (
        f"Only {len(tally):,} of the ground truth's {counted(len(ids), 'image')} were given and"
        " scored. Pass ids= to include images that have no predictions."
    )

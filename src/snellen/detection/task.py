"""Detection as a task: the steps that the core calls."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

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
from snellen.detection.inputs.assembler import Assembler
from snellen.detection.inputs.classes import classes_called
from snellen.detection.inputs.forms import Inputs, Waiting
from snellen.detection.inputs.scenes import Scenes, Truth
from snellen.detection.measuring import tally_of
from snellen.detection.metrics import Average, averages
from snellen.detection.named_protocols import PROTOCOLS
from snellen.detection.options import Reading
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.summarising import summary_of


class Detection(Task[DetectionProtocol, Reading, Scenes | Waiting]):
    """Given ``truth``, it reads that once and then takes predictions alone."""

    name = "detection"
    truth_help = "COCO JSON, a CSV table, or a folder of VOC, YOLO, DOTA or text files"
    predictions_help = "the same, with scores; it need not be in the truth's format"
    protocols = PROTOCOLS
    reading_type = Reading
    explainer = "snellen.detection.diagnostics.explainer:DetectionExplainer"

    def __init__(self, *, truth: Any = None, **options: Any) -> None:
        super().__init__(**options)
        self._inputs = Inputs(Assembler(self.protocol, self.reading, self.workers))
        self.truth = None if truth is None else self._inputs.truth(truth)

    def joining_facts(self, tally: Tally) -> dict[str, Any]:
        return {"only_images": self.reading.only_images}

    def available_metrics(self) -> list[Metric]:
        return [average.metric for average in averages(self.protocol)]

    def read(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Scenes | Waiting:
        if self.truth is None:
            return self._inputs.batch(truth, predictions, ids)
        return self._inputs.batch_for(self.truth, predictions, ids)

    def measure(self, batches: Sequence[Scenes | Waiting]) -> Tally:
        scenes = map(self._of_chosen_classes, self._paired(batches))
        return Tally.join([tally_of(each, self.protocol, self.workers) for each in scenes])

    def review(self, tally: Tally) -> list[str]:
        assumptions.refuse_mixed_guesses(tally)
        id_checks.refuse_training_images(tally)
        id_checks.refuse_misread_images(tally)
        notes = box_format_checks.reading_notes(tally, self.reading, self.protocol.shape)
        if not self.protocol.class_agnostic:
            id_checks.refuse_misread_classes(tally, self.reading.classes)
        notes += dataset_warnings.notes_on(tally, self.protocol)
        if self.truth is not None and len(tally) < len(self.truth.positions):
            whole = counted(len(self.truth.positions), "image")
            if self.reading.only_images is None:
                self._refuse_unnamed_images(tally, self.truth)
                notes.append(
                    f"Only {len(tally):,} of the truth's {whole} were given and scored."
                    " Pass ids= to include images that have no predictions."
                )
        for key in self.protocol.only_classes or ():
            if not classes_called(key, tally.classes):
                cause = (
                    f"only_classes (--only-classes): there is no class {quote_for_message(key)}."
                )
                raise InputError(cause, choices_hint(key, tally.classes.values()))
        return notes

    def _refuse_unnamed_images(self, tally: Tally, truth: Truth) -> None:
        """A list of results cannot name an image in which the model found nothing."""
        if not assumptions.assumed(tally, "ids"):
            return
        with_objects = (truth.catalog.image_ids[at] for at in np.unique(truth.objects.image))
        if unnamed := [key for key in with_objects if key not in tally.positions]:
            raise InputError(
                f"No result names {counted(len(unnamed), 'image')} with objects:"
                f" {listed(unnamed, 4)}. They may have been missed, or not yet seen.",
                "Pass ids= to each update(), with every image that the model saw in that batch.",
            )

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(
            tally, self.protocol, self.averages(), self.chosen(tally.classes), self.workers
        )

    def averages(self) -> list[Average]:
        """What each wanted metric averages."""
        known = {average.metric.name: average for average in averages(self.protocol)}
        return [known[name] for name in self.metrics]

    def result(self, tally: Tally) -> Result:
        if (only := self.reading.only_images) is not None:
            if unknown := set(only).difference(tally.ids):
                cause = f"only_images (--only-images): the truth has no image {listed(unknown)}."
                raise InputError(cause, f"Its ids are {listed(tally.ids, 4)}.")
            tally = tally.of_ids(only)
        return super().result(self._with_fractions_marked(tally))

    def _with_fractions_marked(self, tally: Tally) -> Tally:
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
                f"If they truly are pixels, say so with {option_flag('normalized', False)}.",
            )
        line = "Read the boxes as fractions of the image. For size bands, use --normalized."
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

    def _of_chosen_classes(self, scenes: Scenes) -> Scenes:
        chosen = self.chosen(scenes.classes)
        # Where caps are for the whole image, the other classes' predictions still use them up.
        needs_all = self.protocol.cap_within == "image"
        return (
            scenes if needs_all or len(chosen) == len(scenes.classes) else scenes.of_classes(chosen)
        )

    def _paired(self, batches: Sequence[Scenes | Waiting]) -> Iterator[Scenes]:
        for kind, run in itertools.groupby(batches, type):
            if kind is Waiting:
                yield self._inputs.scenes(Waiting.join(list(run)), self.truth)  # type: ignore[arg-type]
            else:
                yield from run  # type: ignore[misc]

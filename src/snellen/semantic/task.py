"""Semantic segmentation as a task.

The tally's ``cells`` are each image's scored pairs of labels: ``truth``, ``predicted``, ``pixels``.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from snellen.core.arrays import Rows, is_tensor
from snellen.core.eager import Measured
from snellen.core.errors import InputError, NotApplicable, listed
from snellen.core.ids import Id
from snellen.core.pixelwise import PixelTask, Sample, Samples, measured_batch
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Table, Tally
from snellen.core.task import Demo
from snellen.formats.cityscapes import LABELS, LAST_LABEL, are_folders, paired_frames
from snellen.formats.pixels import MAP_ENDINGS, Picture, whole_labels
from snellen.formats.samples import paired, pictures
from snellen.geometry.labels import count_pairs
from snellen.semantic import cityscapes
from snellen.semantic.maps import label_maps
from snellen.semantic.protocols import PROTOCOLS, VOC_NAMES, Reading, SemanticProtocol
from snellen.semantic.summarising import CITYSCAPES_METRICS, METRICS, summary_of

NO_INSTANCES = {"truth": np.empty(0, int), "predicted": np.empty(0, int), "weight": np.empty(0)}


class Semantic(PixelTask[SemanticProtocol, Reading]):
    """One label for each pixel."""

    name = "semantic"
    truth_help = "a label image or .npy file, or a folder of them"
    predictions_help = "the same, with the same stems and sizes"
    protocols = PROTOCOLS
    reading_type = Reading
    explainer = "snellen.semantic.explaining:SemanticExplainer"
    kept = ("prediction_ids",)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        protocol, names = self.protocol, self.reading.classes
        if self.reading.prediction_ids and not protocol.cityscapes:
            raise NotApplicable(
                "prediction_ids (--prediction-ids) goes with the protocol cityscapes."
            )
        if protocol.cityscapes and protocol.ignore in LABELS:
            raise NotApplicable(
                f"cityscapes scores the label {protocol.ignore}, so cannot ignore it."
            )
        if protocol.cityscapes:
            fixed = {key: label.name for key, label in LABELS.items()}
        else:
            known = dict(enumerate(VOC_NAMES)) if protocol.name == "voc" else {}
            fixed = {key: known.get(key, str(key)) for key in protocol.labels or ()}
        if fixed and names and len(names) != len(fixed):
            raise NotApplicable(f"{protocol.name} has {len(fixed)} classes, not {len(names)}.")
        if fixed and names:
            fixed = dict(zip(fixed, names.values(), strict=True))
        elif names and protocol.average_over == "all":  # only then does the list move a number
            self.protocol = replace(protocol, labels=tuple(names))
        self._names = {
            k: name for k, name in (fixed or names or {}).items() if k != protocol.ignore
        }
        self._legal = [set(self._names)] * 2
        if protocol.cityscapes:
            is_train = self.reading.prediction_ids == "train"
            every = set(range(LAST_LABEL + 1))
            self._legal = [every, set(range(len(LABELS))) if is_train else every]

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"classes": tuple(self._names)}

    def available_metrics(self) -> list[Metric]:
        return METRICS + CITYSCAPES_METRICS * self.protocol.cityscapes

    def pair(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Samples:
        if self.protocol.cityscapes and are_folders(truth, predictions):
            return paired_frames(truth, predictions, "labelIds", ids)
        return paired(truth, predictions, ids, MAP_ENDINGS, 2)

    def measure_samples(self, samples: Samples) -> Measured:
        parts = self.each_of(samples, lambda at: self._count(samples, at), "counting")
        return measured_batch(samples, parts, classes=dict(self._names))

    def review(self, tally: Tally) -> Iterable[str]:
        if self.protocol.cityscapes:
            cityscapes.refuse_train_ids(tally, self.reading.prediction_ids is None)
        return ()

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally, self.protocol, list(self.metrics))

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.generated import write_discs

        return write_discs(folder)

    def _count(self, samples: Samples, at: int) -> Sample:
        classes = 0 if self.protocol.cityscapes else len(self._names)
        truth, predicted = label_maps(
            *pictures(samples, at), is_tensor(samples.predictions[at]), classes
        )
        true, own, pixels = count_pairs(whole_labels(truth), whole_labels(predicted))
        sides = zip((truth, predicted), (true, own), self._legal, strict=True)
        highest = [self._checked(picture, labels, legal) for picture, labels, legal in sides]
        starts = np.flatnonzero(np.diff(true, prepend=true[0] - 1))
        tables: dict[str, Table] = {}
        scored = true != self.protocol.ignore if self.protocol.ignore != "none" else pixels > 0
        if self.protocol.cityscapes:
            is_train = self.reading.prediction_ids == "train"
            instances = cityscapes.instances_of(truth, predicted, is_train)
            tables["instances"] = instances or NO_INSTANCES
            facts = [*highest, not scored.all(), instances is not None]
            keys = "highest_true", "highest_predicted", "has_ignored", "has_instances"
            tables["images"] = {key: np.array([x]) for key, x in zip(keys, facts, strict=True)}
            scored = scored & np.isin(true, cityscapes.SCORED)
            own = cityscapes.from_train_ids(own) if is_train else own
        tables["cells"] = {
            "truth": true[scored],
            "predicted": own[scored],
            "pixels": pixels[scored],
        }
        return Sample(tables, {"label": true[starts], "pixels": np.add.reduceat(pixels, starts)})

    def _checked(self, picture: Picture, labels: Rows, legal: set[int]) -> int:
        """Refuse labels outside the classes, and return the highest."""
        found = set(labels.tolist()) - {self.protocol.ignore}
        if wrong := sorted(found - legal if legal else (key for key in found if key < 0)):
            classes = f"the classes, {min(legal)} to {max(legal)}" if legal else "0 and above"
            cause = f"{picture.name} has the label {listed(wrong, 4)}, outside {classes}."
            advice = (
                "Correct the classes (--classes), or name the label that is not scored (--ignore)."
            )
            raise (NotApplicable if self.protocol.name != "standard" else InputError)(cause, advice)
        return int(max(found, default=-1))

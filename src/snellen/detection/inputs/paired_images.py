"""Images with their true objects and their predictions, ready to match."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snellen.core.arrays import Flags, Rows
from snellen.core.ids import Id, moves
from snellen.core.kernels.grouping_kernel import look_up
from snellen.detection.inputs.assumptions import Assumptions
from snellen.detection.inputs.classes import LAST_PLAIN_COCO_ID, pair_classes
from snellen.detection.inputs.ground_truth import GroundTruth
from snellen.detection.inputs.image_pairing import require_known_images
from snellen.detection.inputs.invalid_predictions import move_out_of_reach, without_invalid_values
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.inputs.validation import check_annotations, check_scale
from snellen.formats.objects.annotations import RawAnnotations
from snellen.matching.instances import Predictions

ROW_BYTES = 64  # roughly, of an object


@dataclass(eq=False, repr=False)
class PairedImages:
    """The predictions' ``image`` and ``label`` are positions in the truth's catalog."""

    ids: list[Id]  # in the catalog's order
    truth: GroundTruth
    predictions: Predictions
    assumptions: Assumptions
    lacks_file: Flags  # for each image: a folder of predictions has no file for it
    invalid_counts: Rows  # for each image: its predictions that were broken, and count as false
    inferred: tuple[str, ...] = ()
    has_ids: bool = True

    @property
    def classes(self) -> dict[Id, str]:
        """The truth's classes, and any that the predictions add."""
        return self.truth.catalog.classes

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        rows = len(self.truth.objects) + len(self.predictions) // 2
        return self.predictions.shapes.nbytes + ROW_BYTES * rows

    def of_classes(self, wanted: set[Id]) -> Self:
        """Only the objects and predictions of some classes."""
        is_wanted = np.array([key in wanted for key in self.classes], bool)
        objects = self.truth.objects.where(is_wanted[self.truth.objects.label])
        predictions = self.predictions.where(is_wanted[self.predictions.label])
        return replace(self, truth=replace(self.truth, objects=objects), predictions=predictions)

    def of_images(self, is_wanted: Flags, line: str) -> Self:
        """Only the marked images, with a ``line`` for the output that says so."""
        if is_wanted.all():
            return self
        positions = np.flatnonzero(is_wanted).astype(np.int64)
        predictions = self.predictions.where(is_wanted[self.predictions.image])
        new_positions = np.cumsum(is_wanted, dtype=np.int32) - np.int32(1)
        return replace(
            self,
            ids=[self.ids[position] for position in positions.tolist()],
            truth=self.truth.of_images(positions),
            predictions=replace(predictions, image=new_positions[predictions.image]),
            lacks_file=self.lacks_file[positions],
            invalid_counts=self.invalid_counts[positions],
            inferred=(*self.inferred, line),
        )


def pair_with_truth(
    truth: GroundTruth, annotations: RawAnnotations, settings: InputSettings
) -> PairedImages:
    """``annotations`` have the truth's ids for their images. Every true image is in the result."""
    annotations, is_invalid = without_invalid_values(annotations, settings)
    check_annotations(annotations, settings, truth.shares_box_format)
    require_known_images(annotations, truth.catalog, truth.positions)
    image = annotations.images.positions_in(truth.positions)
    is_normalized = settings.is_normalized(annotations)
    check_scale(annotations, is_normalized, image, truth.catalog.sizes, truth.in_pixels)
    if is_normalized:
        truth.catalog.check_sizes()
    lacks_file = _lacks_file(truth, annotations.files)

    classes = pair_classes(annotations, truth.catalog, truth.objects.label, settings.options)
    truth = truth.with_classes({key: str(key) for key in classes.ids})
    if annotations.notes:
        truth = replace(truth, notes=truth.notes + annotations.notes)
    label = look_up(moves(classes.ids, truth.catalog.classes), annotations.classes.codes)
    conversion = settings.conversion_of(annotations, image, label, truth.catalog.sizes)
    predictions = conversion.predictions()
    invalid_counts = np.zeros(len(truth.catalog.image_ids), np.int64)
    if is_invalid is not None:
        move_out_of_reach(predictions, is_invalid)
        np.add.at(invalid_counts, image[is_invalid], 1)
    assumptions = Assumptions(
        pair_by=annotations.paired_by,
        prediction_ids=_assumed_meaning(annotations, classes.meaning, settings),
        box_format=settings.assumed_box_format(annotations),
        truth_box_format=truth.assumed_box_format,
    )
    inferred = tuple(dict.fromkeys(truth.inferred + annotations.inferred + classes.inferred))
    return PairedImages(
        truth.catalog.image_ids,
        truth,
        predictions,
        assumptions,
        lacks_file,
        invalid_counts,
        inferred,
    )


def _lacks_file(truth: GroundTruth, files: list[Id] | None) -> Flags:
    ids = truth.catalog.image_ids
    if files is None:
        return np.zeros(len(ids), bool)
    with_file = set(files)
    return np.array([key not in with_file for key in ids], bool)


def _assumed_meaning(annotations: RawAnnotations, meaning: str, settings: InputSettings) -> str:
    """What the predicted classes' numbers were taken to be; empty if an option said."""
    if settings.options.prediction_ids is not None:
        return ""
    if meaning == "index+1" and max(map(int, annotations.classes.values)) <= LAST_PLAIN_COCO_ID:
        return "index+1 or coco"
    return meaning

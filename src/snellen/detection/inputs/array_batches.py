"""Small batches of arrays, as a training loop gives them: checked at once, and paired later."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.ids import Id, positions_of
from snellen.detection.inputs.classes import pair_classes
from snellen.detection.inputs.ground_truth import GroundTruth, ground_truth_of
from snellen.detection.inputs.image_details import with_details
from snellen.detection.inputs.image_pairing import require_known_images
from snellen.detection.inputs.paired_images import PairedImages, pair_with_truth
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.inputs.sources import implied_catalog
from snellen.detection.inputs.validation import check_annotations, check_scale, require_pixels
from snellen.formats.objects.annotations import RawAnnotations
from snellen.formats.objects.torchvision_dicts import join_image_dicts
from snellen.matching.conversion import check_mask_sizes


@dataclass(eq=False, repr=False)
class ArrayBatch:
    """It has passed every check that pairing makes, so pairing cannot refuse it."""

    ids: list[Id]  # of the images that are scored
    has_ids: bool
    truth: RawAnnotations | None  # None when the whole truth is held elsewhere
    predictions: RawAnnotations
    is_scored: Flags | None = None  # for each image given, if ``only_images`` is a list
    subset_line: str = ""  # says that some images are left out

    @property
    def classes(self) -> dict[Id, str]:
        """Arrays name no classes."""
        return {}

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        return self.predictions.nbytes + (0 if self.truth is None else self.truth.nbytes)


def check_both_sides(
    truth: RawAnnotations, predictions: RawAnnotations, settings: InputSettings
) -> None:
    """Check a batch that brings its own truth."""
    protocol, options = settings.protocol, settings.options
    check_annotations(truth, settings)
    check_annotations(predictions, settings, truth_shares_format=True)
    if options.classes is not None or options.prediction_ids or protocol.needs_image_details:
        catalog = with_details(implied_catalog(truth, options.classes), protocol)
        true_labels = truth.classes.positions_in(positions_of(catalog.classes))
        pair_classes(predictions, catalog, true_labels, options)
    if options.normalized:
        require_pixels(protocol, ~np.isnan(truth.stated_sizes()[:, 0]))
    for side in (truth, predictions):
        if side.masks is not None:
            expected = truth.stated_sizes()[side.images.codes, ::-1]
            check_mask_sizes(side, side.masks.sizes, expected)


def check_against_truth(
    truth: GroundTruth, predictions: RawAnnotations, settings: InputSettings
) -> None:
    """Check a batch for some images of a truth that was read before."""
    check_annotations(predictions, settings, truth.shares_box_format)
    require_known_images(predictions, truth.catalog, truth.positions)
    pair_classes(predictions, truth.catalog, truth.objects.label, settings.options)
    positions = [truth.positions[key] for key in predictions.images.values]
    sizes, image = truth.catalog.sizes[positions], predictions.images.codes
    if predictions.masks is not None:
        check_mask_sizes(predictions, predictions.masks.sizes, sizes[image, ::-1])
    else:
        is_normalized = settings.is_normalized(predictions)
        check_scale(predictions, is_normalized, image, sizes, truth.in_pixels[positions])


def pair_array_batches(
    batches: Sequence[ArrayBatch], whole_truth: GroundTruth | None, settings: InputSettings
) -> PairedImages:
    """Join and pair. Images are told apart by position meanwhile, as their ids may repeat."""
    predictions = join_image_dicts([batch.predictions for batch in batches])
    if whole_truth is None:
        objects = join_image_dicts([batch.truth for batch in batches if batch.truth is not None])
        catalog = implied_catalog(objects, settings.options.classes)
        truth = ground_truth_of(objects, catalog, settings)
    else:
        given_ids = [key for batch in batches for key in batch.predictions.images.values]
        truth = whole_truth.of_ids(given_ids)
        truth.catalog = replace(truth.catalog, image_ids=predictions.images.values)
    paired = pair_with_truth(truth, predictions, settings)
    flags = [batch.is_scored for batch in batches if batch.is_scored is not None]
    if flags:
        paired = paired.of_images(np.concatenate(flags), max(b.subset_line for b in batches))
    paired.ids = list(itertools.chain.from_iterable(batch.ids for batch in batches))
    return paired

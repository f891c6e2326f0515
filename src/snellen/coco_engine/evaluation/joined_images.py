"""Join images that were matched in separate batches, without a record for each category."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen.coco_engine.evaluation.matched_images import MatchedImages
from snellen.coco_engine.settings import CocoId, Entry, EvaluationSettings
from snellen.matching.precision_recall.curves import MatchOutcomes


class BatchInSteps(NamedTuple):
    """A batch that was evaluated image by image."""

    settings: EvaluationSettings
    records: Sequence[Entry | None]


class ImageMatches:
    """Stands for all the matches in one image of a batch."""

    __slots__ = ("batch", "position")

    def __init__(self, batch: MatchedImages | BatchInSteps, position: int) -> None:
        self.batch = batch
        self.position = position

    @property
    def image_id(self) -> CocoId:
        """The image's id."""
        return self.batch.settings.imgIds[self.position]


class JoinedImages(NamedTuple):
    """Like one ``MatchedImages``, as far as tracing the curves goes."""

    settings: EvaluationSettings
    parts: list[tuple[MatchedImages, list[int], list[int]]]  # positions in the batch, and in all

    def outcomes(self) -> MatchOutcomes:
        """Everything, ready to trace. Equal scores go in the order of the images."""
        outcomes, places_of_rows = [], []
        for batch, positions, places in self.parts:
            part, image_of_row = batch.outcomes_of(positions)
            outcomes.append(part)
            places_of_rows.append(np.array(places, np.int64)[image_of_row])
        return MatchOutcomes(
            outcomes[0].lanes,
            np.concatenate([part.labels for part in outcomes]),
            np.concatenate([part.scores for part in outcomes]),
            np.concatenate([part.ranks for part in outcomes]),
            np.concatenate([part.true for part in outcomes]),
            np.concatenate([part.false for part in outcomes]),
            np.argsort(np.concatenate(places_of_rows), kind="stable").astype(np.int64, copy=False),
            np.sum([part.objects for part in outcomes], axis=0),
        )


def join_columns(images: list[ImageMatches], settings: EvaluationSettings) -> JoinedImages | None:
    """Distinct images as one set of columns. None unless every batch was matched at once."""
    parts: dict[MatchedImages, tuple[MatchedImages, list[int], list[int]]] = {}
    for place, image in enumerate(images):
        if not isinstance(image.batch, MatchedImages):
            return None
        _, positions, places = parts.setdefault(image.batch, (image.batch, [], []))
        positions.append(image.position)
        places.append(place)
    return JoinedImages(settings, list(parts.values())) if parts else None


def join_records(images: list[ImageMatches]) -> list[Entry | None]:
    """The images as ``evalImgs``."""
    records_by_batch: dict[int, Sequence[Entry | None]] = {}
    columns = []
    for image in images:
        batch = image.batch
        if id(batch) not in records_by_batch:
            records = batch.records() if isinstance(batch, MatchedImages) else batch.records
            records_by_batch[id(batch)] = records
        columns.append(records_by_batch[id(batch)][image.position :: len(batch.settings.imgIds)])
    return [record for row in zip(*columns, strict=True) for record in row]

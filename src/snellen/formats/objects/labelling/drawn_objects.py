"""Collect a labelling tool's images and objects, as raw annotations."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.labelling.drawn_shapes import (
    DrawingError,
    DrawnShape,
    MaskNumbers,
    Point,
    Size,
    box_around,
    finite_number,
    four_corners,
    mask_numbers,
    outlines_of,
)
from snellen.formats.objects.request import ReadRequest
from snellen.formats.pairing.image_names import image_path, shortest_ids
from snellen.geometry.masks.encoded import MaskError


@contextlib.contextmanager
def faults_at(place: str) -> Iterator[None]:
    """Give a shape's fault its place."""
    try:
        yield
    except (DrawingError, MaskError) as error:
        cause, *advice = error.args
        raise InputError(f"{place}: {cause}", *advice) from None


def unread_shape(kind: object, readable: str) -> DrawingError:
    """The error for a shape that has an area, but is not read."""
    cause = f"it is of the type {quote_for_message(kind)}, which is not read."
    return DrawingError(cause, f"Draw it as {readable}, or export the project as COCO.")


def image_ids_of(file_names: list[str], source: str) -> list[Id]:
    """The ids of a project's images, each of which must come once."""
    paths = list(map(image_path, file_names))
    if len(set(paths)) < len(paths):
        repeated = Counter(paths).most_common(1)[0][0]
        raise InputError(
            f"{source} has the image {quote_for_message(repeated)} twice.",
            "Export each image once. Two names must differ in more than their extensions.",
        )
    return shortest_ids(paths)


class DrawnObjects:
    """Each object belongs to the image that was started last."""

    def __init__(self, request: ReadRequest) -> None:
        if request.shape == "keypoints":
            cause = f"Poses are not read from {request.source}."
            raise InputError(cause, "Export them as COCO keypoints.")
        self._request = request
        self._sizes: list[Size] = []
        self._images: list[int] = []
        self._labels: list[str] = []
        self._places: list[str] = []
        self._scores: list[float] = []
        self._boxes: list[tuple[float, float, float, float]] = []
        self._corners: list[list[Point]] = []
        self._masks: list[MaskNumbers] = []
        self._skipped: Counter[str] = Counter()
        self._turned_count = 0

    def start_image(self, size: Size) -> None:
        """Go on to the next image."""
        self._sizes.append(size)

    def skip(self, kind: str) -> None:
        """Count something that is not an object with an area."""
        self._skipped[kind] += 1

    def add(self, label: object, parts: Sequence[DrawnShape], place: str, score: object) -> None:
        """One object, of one or more shapes. Call it within ``faults_at``."""
        if not isinstance(label, str | int) or not str(label).strip():
            raise DrawingError("it has no label.")
        if self._request.is_prediction:
            if score is None:
                advice = "Every prediction needs one. If this is the ground truth, give it first."
                raise DrawingError('it has no "score".', advice)
            self._scores.append(finite_number(score, "score"))
        if self._request.shape == "mask":
            self._masks.append(mask_numbers(parts, self._sizes[-1]))
        elif self._request.shape == "rotated":
            self._corners.append(four_corners(parts))
        else:
            self._boxes.append(box_around(parts))
            if parts[0].kind == "turned box":
                self._turned_count += 1
        self._images.append(len(self._sizes) - 1)
        self._labels.append(str(label).strip())
        self._places.append(place)

    def annotations(self, image_ids: list[Id]) -> RawAnnotations:
        """``image_ids`` has an id for each image that was started."""
        request = self._request
        annotations = RawAnnotations(
            request.source,
            request.noun,
            Keys(image_ids, np.array(self._images, np.int32)),
            Keys.of_texts(self._labels, stem_id),
            by_stem=True,
            image_sizes=np.array(self._sizes, np.float64).reshape(-1, 2),
            class_kind="name",
            numerals="name",
            box_format="xyxy",
            format_is_fixed=True,
            fractions=False,
            scores=np.array(self._scores, np.float64) if request.is_prediction else None,
            locate=self._places.__getitem__,
            inferred=self._inferred_lines(),
            notes=self._notes(),
        )
        if request.shape == "mask":
            annotations.masks = outlines_of(self._masks)
        elif request.shape == "rotated":
            annotations.set_corners(np.array(self._corners, np.float64).reshape(-1, 4, 2))
        else:
            annotations.boxes = np.array(self._boxes, np.float64).reshape(-1, 4)
        return annotations

    def _notes(self) -> tuple[str, ...]:
        if not self._skipped:
            return ()
        total = counted(self._skipped.total(), "label")
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(self._skipped.items()))
        return (f"Skipped {total} in {self._request.source} with no object to score: {kinds}.",)

    def _inferred_lines(self) -> tuple[str, ...]:
        if not self._turned_count:
            return ()
        return (
            f"Took the upright box around {counted(self._turned_count, 'rotated object')} in"
            f" {self._request.source}."
            f" To keep the angles, use {option_flag('geometry', 'rotated')}.",
        )

"""One image's true and predicted segments by class, and the pixels that cost quality."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.explain.drawing import COLOURS, Drawing, Outline, Panel, View
from snellen.core.explain.layers import (
    BORDER,
    anchors_in,
    borders_of,
    class_key,
    class_layer,
    layer_panel,
    role_layer,
)
from snellen.panoptic.matching import SegmentOutcome, SegmentPairs
from snellen.panoptic.studies import causes_of

FLAW_ROLES = ("class", "near", "near")  # in the order of ``studies.CAUSES``
LEGEND = {
    "right": "matched",
    "edge": "matched, but these pixels differ",
    "near": "too poor an outline to match",
    "class": "wrong class",
    "missed": "missed",
    "false": "invented",
    "ignored": "not counted",
}
FLAWS = ("near", "class", "missed", "false")


class JudgedSegments(NamedTuple):
    """One side's segments: each one's class, its role, and the number of its match or -1."""

    classes: Rows
    roles: Array
    matches: Rows

    def take(self, rows: Rows) -> Self:
        """One image's, by their numbers in its map: void comes first, and unlisted ids last."""
        return type(self)(
            np.pad(self.classes[rows], 1, constant_values=-1),
            np.array(["ignored", *self.roles[rows], "ignored"]),
            np.pad(self.matches[rows], 1, constant_values=-1),
        )


class JudgedMap(NamedTuple):
    """One side of an image: each pixel's segment number, and those segments."""

    numbers: Array
    segments: JudgedSegments


def judged_segments(
    pairs: SegmentPairs, outcome: SegmentOutcome, threshold: float
) -> tuple[JudgedSegments, JudgedSegments]:
    """All the true segments of a tally, and all the predicted ones."""

    def judge(classes: Rows, causes: Rows, rows: Rows, failure: str) -> JudgedSegments:
        roles = np.array([*FLAW_ROLES, failure, "ignored"])[causes]
        roles[rows[outcome.matched]] = "right"
        matches = np.full(len(classes), -1)
        matches[rows[outcome.matched]] = outcome.matched
        return JudgedSegments(classes, roles, matches)

    true_causes, predicted_causes = causes_of(pairs, outcome, threshold)
    return (
        judge(pairs.true_classes, true_causes, pairs.true_rows, "missed"),
        judge(pairs.predicted_classes, predicted_causes, pairs.predicted_rows, "false"),
    )


def drawing_of(
    truth: JudgedMap, predicted: JudgedMap, titles: Sequence[str], view: View
) -> Drawing:
    """Each segment is tagged with its class, in the colour of its role."""
    if view.only_class is not None:
        position = titles.index(view.only_class)
        truth, predicted = _of_one_class(truth, position), _of_one_class(predicted, position)
    sides = [_side_panel("truth", truth, titles, view)]
    sides.append(_side_panel("prediction", predicted, titles, view))
    flaws = [tag for panel in sides for tag in panel.outlines if tag.is_mistake]
    errors = layer_panel("errors", truth.numbers.shape, _errors(truth, predicted, view), flaws)
    classes = [side.segments.classes[view.thinned(side.numbers)] for side in (truth, predicted)]
    return Drawing([*sides, errors], LEGEND, class_key=class_key(titles, *classes))


def _of_one_class(side: JudgedMap, position: int) -> JudgedMap:
    """Segments of other classes lose their roles, and so their tags and their errors."""
    classes, roles, _ = side.segments
    is_other = (classes != position) & (roles != "ignored")
    return side._replace(segments=side.segments._replace(roles=np.where(is_other, "", roles)))


def _side_panel(kind: str, side: JudgedMap, titles: Sequence[str], view: View) -> Panel:
    classes, roles, _ = side.segments
    numbers = view.thinned(side.numbers)
    layer = class_layer(classes[numbers])
    layer[((roles == "ignored") & (classes >= 0))[numbers], :3] = COLOURS["ignored"]
    layer[borders_of(numbers)] = BORDER
    areas = np.bincount(numbers.ravel(), minlength=len(classes))
    tagged = sorted(
        np.flatnonzero((classes >= 0) & (roles != "")).tolist(), key=lambda number: -areas[number]
    )
    tags = []
    for number, anchor in zip(tagged, anchors_in(side.numbers, tagged), strict=True):
        title = titles[classes[number]]
        tags.append(Outline(str(roles[number]), title, anchor[None], "tag", kind, title))
    return layer_panel(kind, side.numbers.shape, layer, tags)


def _errors(truth: JudgedMap, predicted: JudgedMap, view: View) -> Array:
    """A pixel is right if both its segments are one match. Else it shows the worse of them."""
    true_numbers, numbers = view.thinned(truth.numbers), view.thinned(predicted.numbers)

    def with_role(role: str) -> tuple[Array, Array]:
        true_roles, roles = truth.segments.roles, predicted.segments.roles
        return (true_roles == role)[true_numbers], (roles == role)[numbers]

    is_found, is_right = with_role("right")
    is_one_match = truth.segments.matches[true_numbers] == predicted.segments.matches[numbers]
    regions = [
        ("edge", is_found | is_right),
        ("right", is_found & is_one_match),
        ("ignored", with_role("ignored")[0]),
        *((role, with_role(role)[1]) for role in FLAWS),
        *((role, with_role(role)[0]) for role in FLAWS),
    ]
    return role_layer(numbers.shape, *regions)

"""The rules of instance scoring, and the named protocols that fix them."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.options import option, rule
from snellen.formats.label_maps.options import LabelRules, ignored_label


@dataclass(frozen=True, kw_only=True)
class InstancesProtocol(LabelRules):
    """What an object is, when two objects match, and how images are averaged."""

    iou: float = option(
        0.5,
        options.number(0, 1, above=True),
        "the IoU threshold: two objects match at this IoU or above",
        "T",
    )
    components: bool | None = option(
        None,
        options.switch,
        "make each connected component a separate object, as a binary mask needs. Diagonal"
        " neighbours are connected (8 neighbours, or 26 in 3D). With --no-components, each id is"
        " one object, even if it is in several pieces",
    )
    ignore: int | str | None = option(
        None,
        ignored_label,
        "leave out the pixels that have this id in the ground truth. Give none to score every"
        " pixel",
        "LABEL",
    )
    averaging: str = rule(
        "pooled",
        "pooled: counts and IoUs are summed over all images, then divided. by-image: each image is"
        " scored, and the scores are averaged",
        *("pooled", "by-image"),
    )
    aji: str = rule(
        "best-iou",
        "how AJI pairs objects. best-iou: each true object takes the prediction with the highest"
        " IoU, even one that is already used. one-to-one: the intersections of the matching at 0.5"
        " are divided by the union of the foregrounds",
        *("best-iou", "one-to-one"),
    )


_ALL = (
    InstancesProtocol(name="stardist", about="StarDist's matching, summed over all images"),
    InstancesProtocol(
        name="cellpose",
        about="Cellpose's AP and AJI, averaged over images",
        averaging="by-image",
        aji="one-to-one",
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

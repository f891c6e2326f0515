"""The rules of instance scoring, and the named protocols that fix them."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.options import option, rule
from snellen.formats.label_maps.options import LabelRules, ignored_label


@dataclass(frozen=True, kw_only=True)
class InstancesProtocol(LabelRules):
    """What an object is, when two objects match, and how images are averaged."""

    iou: float = option(
        0.5, options.number(0, 1, above=True), "objects match at this IoU or above", "T"
    )
    components: bool | None = option(
        None,
        options.switch,
        "split every id into its connected pieces, as a binary mask needs; corners connect (8"
        " neighbours, or 26 in 3D); --no-components says that each id is one object, however"
        " scattered",
    )
    ignore: int | str | None = option(
        None, ignored_label, "the true id whose pixels count on neither side, or none", "LABEL"
    )
    averaging: str = rule(
        "pooled",
        "pooled: counts and IoUs are summed over all images, then divided. by-image: each image is"
        " scored, and the scores are averaged",
        *("pooled", "by-image"),
    )
    aji: str = rule(
        "best-iou",
        "AJI. best-iou: each true object takes the prediction of highest IoU, even a used one."
        " one-to-one: the intersections of the matching at 0.5, over the union of the foregrounds",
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

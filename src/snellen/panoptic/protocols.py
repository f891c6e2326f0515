"""The rules of panoptic scoring, and the named protocols that fix them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from snellen.core import options
from snellen.core.options import display_option, input_option, option, rule
from snellen.core.protocol import Protocol
from snellen.formats.images.orientation import orientation_option
from snellen.formats.pairing.pictures import PairingOptions
from snellen.formats.panoptic import Categories, read_categories
from snellen.formats.source import FilePath


def _threshold(value: float) -> float:
    threshold = options.number(0, 1)(value)
    if threshold == 1:
        raise ValueError("A match needs an IoU above the threshold, which must be below 1.")
    return threshold


def _categories(
    value: FilePath | Mapping[str, object] | Sequence[Mapping[str, object]],
) -> Categories:
    return read_categories(value)


def _map_values(value: Literal["classes"]) -> str:
    if str(value).lower() != "classes":
        raise ValueError("Give classes. For the ids of objects, use snellen instances.")
    return "classes"


@dataclass(frozen=True, kw_only=True)
class PanopticProtocol(Protocol):
    """How segments are matched, and how the matches become numbers."""

    SHARED = ("geometry",)

    geometry: str = option(
        "mask",
        options.one_of("mask", "boundary"),
        "match segments by mask IoU, or by Boundary IoU too",
        "mask|boundary",
    )
    iou: float = option(
        0.5, _threshold, "the IoU threshold: two segments match above this IoU", "T"
    )
    alpha: float = option(
        0.5,
        options.number(0, 1e6, above=True),
        "the weight of each false positive and false negative in RQ",
        "A",
    )
    boundary_ratio: float = option(
        0.02,
        options.number(0, 1, above=True),
        "the width of the band for Boundary IoU, as a fraction of the image's diagonal",
        "R",
    )
    things: tuple[int, ...] | None = option(
        None,
        options.ascending(options.whole),
        "for label maps and arrays: the ids of the classes that are things",
        "ID,...",
    )
    ignore: int = option(
        255,
        options.whole,
        "for label maps and arrays: the void class, which is not scored",
        "LABEL",
    )
    cityscapes_ids: bool = rule(False, "whether maps hold Cityscapes' instanceIds")


@dataclass(eq=False, repr=False, kw_only=True)
class PanopticOptions(PairingOptions):
    """Where the pixels are, what their labels mean, and what to show."""

    truth_images: str | None = input_option(
        None,
        options.path,
        "the folder of the ground truth's PNGs (default: the folder X beside X.json)",
        "DIR",
    )
    prediction_images: str | None = input_option(
        None,
        options.path,
        "the folder of the predicted PNGs (default: the folder X beside X.json)",
        "DIR",
    )
    categories: Categories | None = input_option(
        None,
        _categories,
        "a JSON file of COCO categories with isthing, if the ground truth has no categories",
        "JSON",
    )
    map_values: str | None = input_option(
        None,
        _map_values,
        "confirm that the pixel values of label maps are classes, even if they look like instance"
        " ids or binary masks",
        "classes",
        saved=True,
    )
    orientation: str | None = orientation_option()
    studies: bool = display_option(
        False,
        options.switch,
        "add tables of PQ, SQ and RQ at other IoU thresholds and other values of alpha",
    )


_ALL = (
    PanopticProtocol(name="coco", about="panoptic quality, as panopticapi computes it"),
    PanopticProtocol(
        name="cityscapes",
        about="the same, with Cityscapes' files and its narrower boundaries",
        boundary_ratio=0.005,
        cityscapes_ids=True,
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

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
        "mask", options.one_of("mask", "boundary"), "what is compared", "mask|boundary"
    )
    iou: float = option(0.5, _threshold, "segments may match above this IoU", "T")
    alpha: float = option(
        0.5, options.number(0, 1e6, above=True), "the weight of each FP and FN in RQ", "A"
    )
    boundary_ratio: float = option(
        0.02,
        options.number(0, 1, above=True),
        "the boundary's depth, as a fraction of the image's diagonal",
        "R",
    )
    things: tuple[int, ...] | None = option(
        None, options.ascending(options.whole), "in maps, the classes that have instances", "ID,..."
    )
    ignore: int = option(255, options.whole, "in maps, the class that is void", "LABEL")
    cityscapes_ids: bool = rule(False, "whether maps hold Cityscapes' instanceIds")


@dataclass(eq=False, repr=False, kw_only=True)
class PanopticOptions(PairingOptions):
    """Where the pixels are, what their labels mean, and what to show."""

    truth_images: str | None = input_option(
        None, options.path, "the truth's PNGs (default: X for X.json)", "DIR"
    )
    prediction_images: str | None = input_option(
        None, options.path, "the same for the predictions", "DIR"
    )
    categories: Categories | None = input_option(
        None, _categories, "COCO categories with isthing, for a truth without them", "JSON"
    )
    map_values: str | None = input_option(
        None,
        _map_values,
        "confirm that maps of one number for each pixel hold classes, where they look like the ids"
        " of objects or like binary masks",
        "classes",
        saved=True,
    )
    orientation: str | None = orientation_option()
    studies: bool = display_option(
        False, options.switch, "add sweeps of the threshold and of alpha"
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

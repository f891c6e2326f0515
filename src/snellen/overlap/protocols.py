"""The rules of overlap scoring, and the named protocols that fix them."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.options import option, rule
from snellen.core.protocol import Protocol

MOST_LABEL = 65535
BOUNDARY_RATIO = 0.02


@dataclass(frozen=True, kw_only=True)
class OverlapProtocol(Protocol):
    """What a surface is, and how cases and labels are averaged."""

    threshold: float | None = option(
        None, options.number(-1e30, 1e30), "scores above this are foreground (default: 0.5)", "T"
    )
    labels: tuple[int, ...] | None = option(
        None,
        options.ascending(lambda value: options.whole(options.number(0, MOST_LABEL)(value))),
        "the labels or channels to score (default: every one on either side)",
        "LABEL,...",
    )
    spacing: tuple[float, ...] | None = option(
        None,
        options.several(options.number(0, 1e30, above=True)),
        "a voxel's size along each of the array's axes, in place of any header's",
        "A,B[,C]",
    )
    tolerance: float = option(1.0, options.number(0), "the distance that NSD forgives", "D")
    smooth: float = option(
        0.0, options.number(0, 1e30), "added above and below in IoU and Dice, as in training", "E"
    )
    surface: str = rule(
        "corners",
        "corners: where voxels meet, each weighted by its length or area. voxels: those with a"
        " face on the background",
        *("corners", "voxels"),
    )
    percentile: str = rule(
        "by-area",
        "HD95. by-area: the larger direction, by cumulative area. pooled: of both directions"
        " together. larger: the larger direction, interpolated",
        *("by-area", "pooled", "larger"),
    )
    cases_first: bool = rule(
        False,
        "whether labels are averaged within each case first, with those that its truth lacks left"
        " out of IoU and Dice; otherwise cases are averaged for each label first",
    )


_ALL = (
    OverlapProtocol(name="standard", about="surfaces weighted by area, as in surface-distance"),
    OverlapProtocol(name="medpy", about="medpy's distances", surface="voxels", percentile="pooled"),
    OverlapProtocol(
        name="monai",
        about="MONAI's distances and means",
        surface="voxels",
        percentile="larger",
        cases_first=True,
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

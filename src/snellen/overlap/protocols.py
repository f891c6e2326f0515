"""The rules of overlap scoring, and the named protocols that fix them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from snellen.core import options
from snellen.core.errors import InputError, quote_for_message
from snellen.core.options import option, rule
from snellen.formats.label_maps.options import LabelRules, ignored_label
from snellen.formats.label_maps.palettes import FIRST_COLOUR

MOST_LABEL = 65535  # of a map that is measured, and so the most labels in one case
FIRST_REGION = 1 << 40  # the tally's label for a region is this plus its position
HIGHEST_LABEL = FIRST_COLOUR - 1
BOUNDARY_RATIO = 0.02


def _labels(given: str | Iterable[int | str] | Mapping[str, Any]) -> tuple[int | str, ...]:
    """Plain labels, rising, and then regions in the form ``WT=1+2+4``."""
    if isinstance(given, Mapping):
        given = [f"{name}={'+'.join(options.several(str)(each))}" for name, each in given.items()]
    plain, regions = set(), dict[str, str]()
    for entry in options.several(lambda entry: entry)(given):
        if not isinstance(entry, str) or not ("=" in entry or "+" in entry):
            plain.add(_label(entry))
            continue
        name, _, members = entry.rpartition("=")
        members = "+".join(map(str, sorted(set(map(_label, members.split("+"))))))
        name = name.strip() or members
        if name.isdecimal() or regions.setdefault(name, members) != members:
            raise ValueError(
                f"Give the region {quote_for_message(name)} a name of its own, as in WT=1+2."
            )
    return (*sorted(plain), *(f"{name}={regions[name]}" for name in sorted(regions)))


def _label(value: object) -> int:
    return options.whole_number(0, HIGHEST_LABEL)(value)


@dataclass(frozen=True, kw_only=True)
class OverlapProtocol(LabelRules):
    """What a surface is, and how cases and labels are averaged."""

    argmax: bool = option(
        False, options.switch, "give each pixel the class of the channel with the highest score"
    )
    ignore: int | str | None = option(
        None,
        ignored_label,
        "leave out the pixels that have this label in the ground truth",
        "LABEL",
    )
    labels: tuple[int | str, ...] | None = option(
        None,
        _labels,
        "the labels or channels to score. WT=1+2+4 scores several labels as one region (default:"
        " every label in the ground truth or the predictions)",
        "LABEL,...",
    )
    spacing: tuple[float, ...] | None = option(
        None,
        options.several(options.number(0, 1e30, above=True)),
        "the voxel size along each axis of the array. It overrides the file headers",
        "A,B[,C]",
    )
    tolerance: float = option(
        1.0,
        options.number(0),
        "the tolerance of surface Dice (NSD), in the units of the spacing",
        "D",
    )
    smooth: float = option(
        0.0,
        options.number(0, 1e30),
        "add this to the numerator and the denominator of IoU and Dice, as in training",
        "E",
    )
    surface: str = rule(
        "corners",
        "what a surface is made of. corners: the points where voxels meet, each weighted by its"
        " length or area. voxels: the voxels that have a face on the background",
        *("corners", "voxels"),
    )
    percentile: str = rule(
        "by-area",
        "how HD95 is computed. by-area: the larger of the two directions, by cumulative area."
        " pooled: from the distances of both directions together. larger: the larger of the two"
        " directions, interpolated",
        *("by-area", "pooled", "larger"),
    )
    cases_first: bool = rule(
        False,
        "whether scores are averaged over each case's labels first. IoU and Dice then skip the"
        " labels that the case's ground truth lacks. Otherwise, scores are averaged over each"
        " label's cases first",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.argmax and self.threshold is not None:
            raise InputError("Give argmax (--argmax) or threshold (--threshold), not both.")

    def plain_labels(self) -> tuple[int, ...]:
        """The chosen labels that are no regions."""
        return tuple(label for label in self.labels or () if isinstance(label, int))

    def regions(self) -> dict[str, tuple[int, ...]]:
        """The labels of each region, by its name."""
        entries = (entry.rpartition("=") for entry in self.labels or () if isinstance(entry, str))
        return {name: tuple(map(int, members.split("+"))) for name, _, members in entries}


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

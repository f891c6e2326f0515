"""The options that the tasks on label maps share."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from snellen.core import options
from snellen.core.errors import InputError, quote_for_message
from snellen.core.options import input_option, option, rule
from snellen.core.protocol import Protocol
from snellen.formats.images.orientation import orientation_option
from snellen.formats.label_maps.palettes import PaletteOption, palette_of
from snellen.formats.pairing.pictures import PairingOptions
from snellen.formats.source import FilePath

Remap = tuple[tuple[int, int], ...]  # pairs of a stored value and its label
MOST_REMAPPED = 2**31 - 2


class RemapPair(NamedTuple):
    """A stored value and its label, which prints as the option is typed."""

    old: int
    new: int

    def __str__(self) -> str:
        return f"{self.old}={self.new}"


def ignored_label(value: int | str) -> int | str:
    """The converter of ``ignore``: a label, the name of a class, or ``none``."""
    if isinstance(value, str) and not value.strip().lstrip("+-").isdecimal():
        return "none" if value.lower() == "none" else value
    return options.whole(value)


def _remap(value: str | Mapping[int, int] | Remap) -> Remap:
    if isinstance(value, str):
        pairs: list[Any] = [part.split("=") for part in options.several(str)(value)]
    else:
        pairs = list(value.items() if isinstance(value, Mapping) else value)
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise ValueError("Write OLD=NEW pairs separated by commas, as in 63=1,126=2.")
    remap: dict[int, int] = {}
    for pair in pairs:
        old, new = (options.whole(str(part).strip()) for part in pair)
        if abs(new) > MOST_REMAPPED:
            raise ValueError(f"{new} is beyond the limit of {MOST_REMAPPED:,}.")
        if remap.setdefault(old, new) != new:
            raise ValueError(f"{quote_for_message(old)} is given two labels.")
    return tuple(RemapPair(old, new) for old, new in sorted(remap.items()))


def _path_or_masks(value: FilePath | ArrayLike | Mapping[Any, Any]) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@dataclass(frozen=True, kw_only=True)
class LabelRules(Protocol):
    """Which pixels are foreground, and which are scored."""

    binary: bool = option(
        False, options.switch, "treat every label except 0 as one foreground class"
    )
    threshold: float | None = option(
        None,
        options.number(-1e30, 1e30),
        "predicted values above this are foreground. For integer images, a threshold under 1 is a"
        " fraction of the type's range, such as 255",
        "T",
    )
    truth_threshold: float | None = option(
        None,
        options.number(0, 1e30),
        "true values above this are foreground. Give it if the ground truth could be either a soft"
        " mask or labels",
        "T",
    )
    within_mask: bool = rule(False, "whether only the pixels inside --within are scored")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.binary and self.truth_threshold is not None:
            raise InputError(
                "Give binary (--binary) or truth_threshold (--truth-threshold), not both."
            )

    @property
    def makes_binary(self) -> bool:
        """Whether the user has said that there is one foreground."""
        return self.binary or self.threshold is not None or self.truth_threshold is not None


@dataclass(eq=False, repr=False, kw_only=True)
class LabelOptions(PairingOptions):
    """What the stored values stand for."""

    palette: PaletteOption | None = input_option(
        None,
        palette_of,
        "a file with each class's name and its R, G, B colour. Or give indexes or colours, to say"
        " how palette images are read",
        "indexes|colours|FILE",
        saved=True,
    )
    truth_remap: Remap | None = input_option(
        None,
        _remap,
        "replace these values in the ground truth before scoring",
        "OLD=NEW,...",
        saved=True,
    )
    prediction_remap: Remap | None = input_option(
        None,
        _remap,
        "replace these values in the predictions before scoring",
        "OLD=NEW,...",
        saved=True,
    )
    within: Any = input_option(
        None,
        _path_or_masks,
        "score only the pixels inside this mask. Give one mask, or a folder with a mask for"
        " each sample",
        "PATH",
    )
    orientation: str | None = orientation_option()

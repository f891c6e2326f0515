"""The rules of tracking, the named protocols that fix them, and the options for reading."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.errors import NotApplicable, listed
from snellen.core.ids import Id, as_id, in_id_order
from snellen.core.options import input_option, keyword_and_flag, option, option_flag, rule
from snellen.core.protocol import Protocol
from snellen.geometry.boxes import box_format_name

# Each of KITTI's classes, and the types that look so like it that finding one is no error.
KITTI_LOOKALIKES = {"car": ("van",), "pedestrian": ("person", "person_sitting")}
ANY_CLASS = "any"  # the one class, where classes are not scored apart


def _name(value: int | str) -> Id:
    name = as_id(value)
    if name is None:
        raise ValueError("Give whole numbers or names.")
    return name


def _label(value: int | str) -> Id:
    name = _name(value)
    return name.lower() if isinstance(name, str) else name


_several_labels = options.several(_label)


def _labels(value: object) -> tuple[Id, ...]:
    return tuple(in_id_order(dict.fromkeys(_several_labels(value), "")))


_labels.__annotations__ = _several_labels.__annotations__


@dataclass(frozen=True, kw_only=True)
class TrackingProtocol(Protocol):
    """Which true boxes are scored, and which predictions are set aside."""

    labels: tuple[Id, ...] | None = option(
        None,
        _labels,
        "score each of these classes separately, and average the results. Give numbers from column"
        " 8 of the ground truth and the predictions, or KITTI's car and pedestrian",
        "A,B",
    )
    scored: str = rule(
        "marked",
        "the true boxes that are scored. marked: those whose column 7 is not 0. pedestrians: the"
        " marked boxes of class 1. kitti: those of the class with truncation under 1 and occlusion"
        " under 3. Under kitti, an unmatched prediction is also dropped if it is at most 25 pixels"
        " high, or over half inside a DontCare box",
        *("marked", "pedestrians", "kitti"),
    )
    distractors: tuple[int, ...] = rule(
        (2, 7, 8, 12),
        "a prediction is dropped if it matches an unscored true box of one of these classes",
    )

    @property
    def is_kitti(self) -> bool:
        """Whether the files and the rules are KITTI's."""
        return self.scored == "kitti"

    def classes(self) -> dict[Id, str]:
        """Those that are scored apart, or else the one that stands for all."""
        labels = self.labels or (ANY_CLASS,)
        return {label: str(label) for label in labels}

    def require_known_labels(self) -> None:
        """Refuse labels that the protocol has no rules for."""
        if self.labels and self.scored == "pedestrians":
            raise NotApplicable(
                f"The protocol {self.name} scores only pedestrians, so"
                f" {keyword_and_flag('labels')} does not apply.",
                f"To score each class separately, use {option_flag('protocol', 'motchallenge')}.",
            )
        if self.is_kitti and not KITTI_LOOKALIKES.keys() >= set(self.labels or [ANY_CLASS]):
            raise NotApplicable(
                f"The protocol {self.name} scores {listed(KITTI_LOOKALIKES)}, and"
                f" {keyword_and_flag('labels')} has {listed(self.labels or ())}."
            )


@dataclass(frozen=True, kw_only=True)
class TrackingOptions:
    """How the input is read."""

    sequences: tuple[Id, ...] | None = input_option(
        None, options.several(_name), "score only these sequences", "A,B"
    )
    box_format: str | None = input_option(
        None,
        box_format_name,
        "the box format of the predictions: xywh (left, top, width and height, the default), xyxy"
        " or cxcywh",
        "FORMAT",
    )


_ALL = (
    TrackingProtocol(
        name="motchallenge", about="TrackEval on MOT15, MOT16, MOT17, DanceTrack and your own data"
    ),
    TrackingProtocol(
        name="mot17", about="TrackEval on MOT16 and MOT17: only pedestrians", scored="pedestrians"
    ),
    TrackingProtocol(
        name="mot20",
        about="TrackEval on MOT20, where non-motorised vehicles are distractors too",
        scored="pedestrians",
        distractors=(2, 6, 7, 8, 12),
    ),
    TrackingProtocol(
        name="kitti",
        about="TrackEval on KITTI's 2D boxes of cars and pedestrians",
        labels=tuple(KITTI_LOOKALIKES),
        scored="kitti",
        distractors=(),
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

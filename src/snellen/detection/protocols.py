"""The rules of detection scoring, and the named protocols that fix them."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from snellen.core import options
from snellen.core.arrays import Floats
from snellen.core.errors import InputError, NotApplicable
from snellen.core.ids import Id, as_ids, id_order
from snellen.core.options import option, rule
from snellen.core.protocol import Protocol
from snellen.core.signature import setting_text
from snellen.formats.objects.annotations import ShapeKind
from snellen.geometry.keypoints import COCO_SIGMAS
from snellen.matching.conversion import ShapeRules
from snellen.matching.greedy import MatchRules
from snellen.matching.screening import ScreeningRules

LARGEST_AREA = 1e10
NO_CAP = 2**31 - 1
MOST_LANES = 4096  # size bands times thresholds
SHAPE_KINDS: dict[str, ShapeKind] = {
    "box": "box",
    "mask": "mask",
    "boundary": "mask",
    "keypoints": "keypoints",
    "rotated": "rotated",
}


class Band(NamedTuple):
    """A range of areas in square pixels, with both ends included."""

    name: str
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.name}={setting_text(self.low)}:{setting_text(self.high)}"


EVERY_SIZE = Band("all", 0.0, LARGEST_AREA)
COCO_BANDS = (
    Band("small", 0.0, 32.0**2),
    Band("medium", 32.0**2, 96.0**2),
    Band("large", 96.0**2, LARGEST_AREA),
)
COCO_THRESHOLDS = tuple(np.linspace(0.5, 0.95, 10).tolist())


def _thresholds(value: str | float | Iterable[float]) -> tuple[float, ...]:
    if isinstance(value, str) and value.count(":") == 2:
        first, last, step = map(options.number(0, 1), value.split(":"))
        steps = (last - first) / step if step else -1
        if not 0 <= steps < MOST_LANES or abs(steps - round(steps)) > 1e-6:
            raise ValueError("A range is FIRST:LAST:STEP, such as 0.5:0.95:0.05.")
        value = np.linspace(first, last, round(steps) + 1)
    return options.ascending(options.number(0, 1))(value)


def _bands(
    value: str | Mapping[str, tuple[float, float]] | Iterable[tuple[str, float, float]],
) -> tuple[Band, ...]:
    usage = (
        "Give each size range as NAME=LOW:HIGH in square pixels, or {name: (low, high)} in Python."
    )
    triples: list[Sequence[Any]]
    if isinstance(value, str):
        texts = [] if value.lower() == "none" else value.split(",")
        triples = [text.replace("=", ":").split(":") for text in texts]
    elif isinstance(value, Mapping):
        triples = [(name, *np.ravel(ends)) for name, ends in value.items()]
    else:
        triples = list(value)
    if any(len(triple) != 3 for triple in triples):
        raise ValueError(usage)
    area = options.number(0)
    bands = [
        Band(str(name).strip(), area(low), min(area(high), LARGEST_AREA))
        for name, low, high in triples
    ]
    if any(band.low > band.high or not band.name for band in bands):
        raise ValueError(usage)
    if len({band.name for band in bands} - {EVERY_SIZE.name}) < len(bands):
        raise ValueError('Each size range needs its own name, and the name "all" is reserved.')
    return tuple(bands)


def _caps(value: str | int | Iterable[int]) -> tuple[int, ...]:
    is_none = str(value).lower() == "none" or (isinstance(value, list | tuple) and not value)
    return () if is_none else options.ascending(options.count)(value)


@functools.lru_cache
def thresholds_text(thresholds: tuple[float, ...]) -> str:
    """As in ``.50`` and ``[.50:.95]``. Only COCO's own ten are written as a bare range."""
    texts = [f"{t:.4f}".removeprefix("0").removesuffix("0").removesuffix("0") for t in thresholds]
    if len(texts) == 1:
        return texts[0]
    if thresholds == COCO_THRESHOLDS:
        return f"[{texts[0]}:{texts[-1]}]"
    if len(texts) < 6:
        return f"[{','.join(texts)}]"
    return f"[{len(texts)} from {texts[0]} to {texts[-1]}]"


def _id_set(value: str | int | Iterable[int | str]) -> tuple[Id, ...]:
    """Ids or names, in an order that does not depend on the user's."""
    ids = list(set(as_ids(options.several(lambda item: item)(value))))
    return tuple(ids[position] for position in id_order(ids))


def single_precision_range(first: float, last: float, count: int) -> Floats:
    """Evenly spaced values as ``torch.linspace`` rounds them, stepping from the nearer end."""
    start, stop = np.float32(first), np.float32(last)
    step = float((stop - start) / np.float32(count - 1))
    steps = np.arange(count)
    values = np.where(steps < count // 2, start + step * steps, stop - step * steps[::-1])
    return values.astype(np.float32).astype(np.float64)


@dataclass(frozen=True, kw_only=True)
class DetectionProtocol(Protocol):
    """How predictions are matched to objects, and how the matches become numbers."""

    SHARED = ("geometry",)

    geometry: str = option(
        "box",
        options.one_of("box", "mask", "boundary", "keypoints", "rotated"),
        "the kind of shape to score",
        "box|mask|boundary|keypoints|rotated",
    )
    iou_thresholds: tuple[float, ...] = option(
        COCO_THRESHOLDS,
        _thresholds,
        "the IoU thresholds for a match: a list, or a range such as 0.5:0.95:0.05",
        "T,...",
    )
    size_bands: tuple[Band, ...] = option(
        COCO_BANDS,
        _bands,
        "the size ranges of objects, as areas in square pixels, or none. A range includes both of"
        " its ends",
        "NAME=LOW:HIGH,...",
    )
    max_detections: tuple[int, ...] = option(
        (1, 10, 100),
        _caps,
        "the maximum numbers of detections, or none. Each gives its own AR, and AP uses the"
        " largest",
        "N,...",
    )
    keypoint_sigmas: tuple[float, ...] | None = option(
        None,
        options.several(options.number(0, above=True)),
        "the OKS sigma of each keypoint: its tolerance, relative to the object's size",
        "S,...",
    )
    boundary_ratio: float | None = option(
        None,
        options.number(0, 1, above=True),
        "the width of the band for Boundary IoU, as a fraction of the image's diagonal",
        "R",
    )
    recall_grid: str = option(
        "coco",
        options.one_of("coco", "torchmetrics"),
        "use the recall points and IoU thresholds of COCO, or those of torchmetrics, which rounds"
        " them to float32",
        "coco|torchmetrics",
    )
    only_classes: tuple[Id, ...] | None = option(
        None, _id_set, "score only these classes, by name or id", "CLASS,..."
    )
    class_agnostic: bool = option(False, options.switch, "treat all classes as one")
    invalid: str = option(
        "refuse",
        options.one_of("refuse", "false"),
        "what to do with a prediction that has a negative width or height, NaN or infinity."
        " refuse: stop with an error. false: count it as a false positive",
        "refuse|false",
    )
    headline: str = rule(
        "AP", "the name of the main metric in the reference implementation", "AP", "mAP", "mAP50-95"
    )
    box_iou: str = rule(
        "exact",
        "how boxes are measured. exact: the width is right minus left. inclusive: every width and"
        " height is one pixel longer, also in the intersection. float32: in single precision, with"
        " 1e-7 added to the union",
        *("exact", "inclusive", "float32"),
    )
    rotated_iou: str = rule(
        "polygon",
        "how rotated boxes are compared. polygon: by their exact IoU. probiou: by the similarity"
        " of two Gaussians that have the boxes' centres, sizes and angles",
        *("polygon", "probiou"),
    )
    second_choice: bool = rule(
        True,
        "whether a prediction may match its next best object when its best object is already"
        " matched. If not, it is a false positive",
    )
    equal_overlaps: str = rule(
        "later",
        "which object is matched when two have the same IoU, by their order in the file",
        "later",
        "earlier",
    )
    exempt: str = rule(
        "crowd",
        "the flag that marks objects to ignore. They need not be found, and any number of"
        " predictions on them are left out. group-of is the exception: the group counts as one"
        " object, and the first prediction on it is a true positive",
        *("crowd", "difficult", "ignore", "group-of", "none"),
    )
    cap_within: str = rule(
        "class and image",
        "the unit that the maximum number of detections applies to",
        "class and image",
        "image",
    )
    curve: str = rule(
        "101-point",
        "how AP is computed from the interpolated precision-recall curve. 101-point, 11-point: the"
        " mean precision at that many recall points. area: the exact area. trapezoid: trapezoids"
        " over 101 recall points, ending at a precision of 0, so a perfect model gets 0.995."
        " with-tail: the same, but the curve slopes from its last point to 0 at recall 1",
        *("101-point", "11-point", "area", "trapezoid", "with-tail"),
    )
    at_best_f1: bool = rule(
        False,
        "whether precision (P) and recall (R) are reported, at the score threshold with the"
        " best mean F1",
    )
    only_checked_classes: bool = rule(
        False,
        "whether a class is scored only in the images that have an object of it, or list it as"
        " absent",
    )
    only_verified_classes: bool = rule(
        False,
        "whether a prediction is scored only if it has an area, and its image has a box or an"
        " image-level label of its class",
    )
    excuse_partial_classes: bool = rule(
        False,
        "whether false predictions are left out where an image lists their class as not"
        " exhaustively labelled",
    )
    drop_empty_shapes: bool = rule(False, "whether shapes without area are dropped, on both sides")
    by_frequency: bool = rule(False, "whether rare, common and frequent classes each have an AP")
    repeated_lines: str = rule(
        "kept",
        "how a repeated line in a true YOLO file is read: as another object, or not at all",
        *("kept", "dropped"),
    )
    pose_area: float | None = rule(
        None, "a person's area is this fraction of the area of the true box"
    )
    crowding: tuple[float, ...] | None = rule(
        None,
        "the crowd indexes that divide images into easy, medium and hard. Poses without a"
        " confident keypoint are dropped",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.needs_coverage or self.only_verified_classes) and self.class_agnostic:
            raise NotApplicable(
                f"{self.name} checks each class separately in each image, so it needs the classes."
            )
        if self.has_groups and self.geometry != "box":
            raise NotApplicable(f"{self.name} scores only boxes.")
        if self.geometry == "keypoints" and self.exempt not in ("crowd", "none"):
            raise NotApplicable(f"{self.name} does not score keypoints.", "Use coco or crowdpose.")
        if self.geometry != "keypoints" and self.pose_area is not None:
            raise NotApplicable(f"{self.name} scores only keypoints.")
        for name, geometry in (("keypoint_sigmas", "keypoints"), ("boundary_ratio", "boundary")):
            if (getattr(self, name) is None) == (self.geometry == geometry):
                cause = f"{options.keyword_and_flag(name)} goes with the geometry {geometry}."
                raise InputError(cause, f"Add {options.option_flag('geometry', geometry)}.")
        if len(self.bands) * len(self.iou_thresholds) > MOST_LANES:
            raise InputError(
                "The number of size ranges times the number of IoU thresholds exceeds the limit of"
                f" {MOST_LANES:,}."
            )

    def implied_by(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        geometry = settings.get("geometry", self.geometry)
        if geometry == self.geometry:
            return {}
        if geometry == "keypoints" and self.is_ultralytics:
            return {"keypoint_sigmas": COCO_SIGMAS, "pose_area": 0.53}
        if geometry == "keypoints":
            bands = COCO_BANDS[1:]
            return {"keypoint_sigmas": COCO_SIGMAS, "max_detections": (20,), "size_bands": bands}
        return {"boundary_ratio": 0.02} if geometry == "boundary" else {}

    def described(self, name: str, *, brief: bool = False) -> str:
        if name == "iou_thresholds":
            return thresholds_text(self.iou_thresholds)
        if name == "cap_within" and brief:
            return self.cap_within.split()[0] if self.max_detections else "-"
        if name in ("size_bands", "keypoint_sigmas") and brief:
            return str(len(getattr(self, name) or ()) or "none")
        return super().described(name)

    @property
    def is_ultralytics(self) -> bool:
        """Whether it stands for a version of Ultralytics."""
        return self.name.startswith("ultralytics")

    @property
    def caps(self) -> tuple[int, ...]:
        """The caps, or one that never bites."""
        return self.max_detections or (NO_CAP,)

    @property
    def main_threshold(self) -> int:
        """The position of the IoU threshold at which errors are explained: 0.5, or the first."""
        return self.iou_thresholds.index(0.5) if 0.5 in self.iou_thresholds else 0

    @property
    def bands(self) -> tuple[Band, ...]:
        """Every size first, then the size bands."""
        return EVERY_SIZE, *self.size_bands

    @property
    def has_groups(self) -> bool:
        """Whether a box that is marked as a crowd is Open Images' group of objects."""
        return self.exempt == "group-of"

    @property
    def needs_coverage(self) -> bool:
        """Whether each image must say which classes it was checked for, as LVIS's do."""
        return self.only_checked_classes or self.excuse_partial_classes

    @property
    def needs_image_details(self) -> bool:
        """Whether each image must state its coverage or its crowd index."""
        return self.needs_coverage or bool(self.crowding)

    @property
    def shape(self) -> ShapeKind:
        """What must be read of each object."""
        return SHAPE_KINDS[self.geometry]

    @property
    def shape_rules(self) -> ShapeRules:
        """The rules that say how shapes overlap."""
        sigmas = self.keypoint_sigmas or ()
        return ShapeRules(
            self.shape,
            self.box_iou,
            self.boundary_ratio,
            sigmas,
            self.pose_area,
            rotated_iou=self.rotated_iou,
            unlabelled_poses_match=self.exempt != "none",
        )

    @property
    def screening_rules(self) -> ScreeningRules:
        """The rules that set objects and predictions aside before matching."""
        return ScreeningRules(
            image_cap=self.caps[-1] if self.cap_within == "image" else None,
            drop_empty_shapes=self.drop_empty_shapes,
            only_checked_classes=self.only_checked_classes,
            excuse_partial_classes=self.excuse_partial_classes,
        )

    @property
    def match_rules(self) -> MatchRules:
        """The rules by which a prediction chooses its object."""
        return MatchRules(
            second_choice=self.second_choice,
            later_wins=self.equal_overlaps == "later",
            ignored_are_reusable=self.exempt == "difficult",
            crowds_are_groups=self.has_groups,
        )

    @property
    def recalls(self) -> Floats:
        """The recall points, as NumPy's doubles: some lie just above their decimal."""
        if self.curve == "11-point":
            return np.arange(0, 1.1, 0.1)
        if self.recall_grid == "torchmetrics":
            return single_precision_range(0, 1, 101)
        return np.linspace(0, 1, 101)

    @property
    def matching_thresholds(self) -> list[float]:
        """The IoU thresholds in the precision in which the reference holds them."""
        if self.recall_grid == "torchmetrics" and self.iou_thresholds == COCO_THRESHOLDS:
            return [float(value) for value in single_precision_range(0.5, 0.95, 10)]
        if self.box_iou == "float32" and self.geometry == "box":
            return [float(np.float32(threshold)) for threshold in self.iou_thresholds]
        return list(self.iou_thresholds)

"""The rules of semantic scoring, and the named protocols that fix them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from snellen.core import options
from snellen.core.options import input_option, option, rule
from snellen.formats.class_names import read_class_names
from snellen.formats.label_maps.options import LabelOptions, LabelRules, ignored_label
from snellen.formats.source import FilePath

MOST_CLASSES = 65536
VOC_NAMES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair"),
    *("cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)


def _classes(value: int | FilePath | Sequence[str] | Mapping[int, str]) -> dict[int, str]:
    if str(value).isdecimal():
        count = options.whole_number(1, MOST_CLASSES)(value)
        return {label: str(label) for label in range(count)}
    given: Any = read_class_names(value) if isinstance(value, str | os.PathLike) else value
    names = given if isinstance(given, Mapping) else dict(enumerate(given))
    if not names:
        raise ValueError("Give at least one class.")
    return dict(sorted((options.whole(label), str(name)) for label, name in names.items()))


@dataclass(frozen=True, kw_only=True)
class SemanticProtocol(LabelRules):
    """Which pixels and classes are scored."""

    ignore: int | str = option(
        255,
        ignored_label,
        "leave out the pixels that have this label or class name in the ground truth. Give"
        " none to score every pixel",
        "LABEL|NAME|none",
    )
    average_over: str = option(
        "seen",
        options.one_of("seen", "truth", "all"),
        "the classes to average over. seen: those in the ground truth or the predictions. truth:"
        " those in the ground truth. all: every class, where an absent class counts as 0",
        "seen|truth|all",
    )
    labels: tuple[int, ...] | None = rule(None, "the classes; none means the labels that occur")
    cityscapes: bool = rule(False, "whether Cityscapes' labelIds, categories and iIoU apply")

    def described(self, name: str, *, brief: bool = False) -> str:
        if name == "labels" and self.labels:
            return f"{len(self.labels)} from {self.labels[0]} to {self.labels[-1]}"
        return super().described(name)


@dataclass(eq=False, repr=False, kw_only=True)
class SemanticOptions(LabelOptions):
    """What the labels mean."""

    classes: dict[int, str] | None = input_option(
        None,
        _classes,
        "the number of classes, or a file with one class name on each line. Labels count from 0",
        "N|FILE",
    )
    prediction_ids: str | None = input_option(
        None,
        options.one_of("label", "train"),
        "for cityscapes: whether the predictions hold labelIds or trainIds",
        "label|train",
        saved=True,
    )


_ALL = (
    SemanticProtocol(name="standard", about="mIoU from one confusion matrix over the data set"),
    SemanticProtocol(
        name="cityscapes", about="Cityscapes' 19 classes, 7 categories and iIoU", cityscapes=True
    ),
    SemanticProtocol(
        name="ade20k",
        about="SceneParse150: classes 1 to 150, all averaged",
        ignore=0,
        average_over="all",
        labels=tuple(range(1, 151)),
    ),
    SemanticProtocol(name="voc", about="PASCAL VOC's 21 classes", labels=tuple(range(21))),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

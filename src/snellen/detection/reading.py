"""The options that say what detection input means. None of them changes a scoring rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from snellen.core import options
from snellen.core.ids import Id, as_ids
from snellen.core.options import option
from snellen.detection.protocols import id_set
from snellen.formats.source import is_path
from snellen.formats.text import read_lines
from snellen.geometry.boxes import box_format_name


def _class_names(value: Any) -> dict[Id, str]:
    if is_path(value):
        value = read_lines(value)
    if not isinstance(value, Mapping):
        value = dict(enumerate(value))
    return dict(zip(as_ids(value), map(str, value.values()), strict=True))


def _image_ids(value: Any) -> tuple[Id, ...]:
    if isinstance(value, str) and value.startswith("@"):
        return id_set(read_lines(value[1:]))
    return id_set(read_lines(value) if is_path(value) and not isinstance(value, str) else value)


@dataclass(eq=False, repr=False, kw_only=True)
class Reading:
    """Where an option is None, the user has said nothing, and a likely slip is looked for."""

    box_format: str | None = option(
        None,
        box_format_name,
        "what the four numbers of a predicted box are (COCO files: xywh)",
        "xywh|xyxy|cxcywh",
    )
    normalized: bool | None = option(
        None, options.switch, "predicted boxes are fractions of the image, not pixels"
    )
    prediction_ids: str = option(
        "id",
        options.one_of("id", "index"),
        "predicted classes are the truth's category ids, or indexes into them in sorted order",
        "id|index",
    )
    classes: dict[Id, str] | None = option(
        None, _class_names, "names for class indexes, one on each line from index 0", "FILE"
    )
    only_images: tuple[Id, ...] | None = option(
        None, _image_ids, "score only these images; @FILE has one id on each line", "ID,...|@FILE"
    )

"""What a request asks for. The names are those in the page's address."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self, TypeVar

from snellen.core import options

T = TypeVar("T")

SLICE = "slice."  # starts the name of a filter on one attribute
# COCO's size ranges, in pixels of area.
SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, math.inf)}
ANY_NUMBER = options.number(-math.inf)


class Query(NamedTuple):
    """Which samples or errors to list, and in which order. None is no filter."""

    lists_errors: bool = False
    threshold: float | None = None
    sort: str | None = None

    class_name: str | None = None
    kind: str | None = None  # an outcome such as "FP", or one of its errors: "FP: duplicate"
    truth: str | None = None  # a row of the confusion matrix
    predicted: str | None = None  # a column of it
    min_score: float | None = None
    max_score: float | None = None
    size: str | None = None

    slices: tuple[tuple[str, str], ...] = ()  # attributes and their values
    search: str | None = None

    @classmethod
    def of(cls, parameters: Mapping[str, str]) -> Self:
        slices = sorted(item for item in parameters.items() if item[0].startswith(SLICE))
        return cls(
            lists_errors=parameters.get("view") == "errors",
            threshold=optional(parameters, "threshold", ANY_NUMBER),
            sort=parameters.get("sort"),
            class_name=parameters.get("class"),
            kind=parameters.get("kind"),
            truth=parameters.get("truth"),
            predicted=parameters.get("predicted"),
            min_score=optional(parameters, "min_score", ANY_NUMBER),
            max_score=optional(parameters, "max_score", ANY_NUMBER),
            size=optional(parameters, "size", options.one_of(*SIZES)),
            slices=tuple((name.removeprefix(SLICE), value) for name, value in slices),
            search=parameters.get("search"),
        )

    @property
    def names_cell(self) -> bool:
        return self.truth is not None or self.predicted is not None

    @property
    def filters_cases(self) -> bool:
        filters = (self.class_name, self.kind, self.min_score, self.max_score, self.size)
        return self.names_cell or any(each is not None for each in filters)


def optional(parameters: Mapping[str, str], name: str, convert: options.Converter[T]) -> T | None:
    """One parameter. An InputError says what is wrong with it."""
    return options.checked(name, parameters[name], convert) if name in parameters else None


def place_among(parameters: Mapping[str, str], name: str, count: int) -> int:
    """A parameter that must be a place in a list. It is 0 by default."""
    return options.checked(name, parameters.get(name, 0), options.whole_number(0, count - 1))

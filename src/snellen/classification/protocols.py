"""The rules of classification scoring."""

from dataclasses import dataclass
from typing import Any

from snellen.classification.labels import label_of
from snellen.core import options
from snellen.core.ids import Id
from snellen.core.options import option
from snellen.core.protocol import Protocol
from snellen.formats.class_names import class_names


def _label(value: Any) -> Id:
    if (label := label_of(value)) is None:
        raise ValueError("Give a whole number or a name.")
    return label


@dataclass(frozen=True, kw_only=True)
class ClassificationProtocol(Protocol):
    """Ties go to the earlier column, and what is undefined is left out of a mean."""

    threshold: float = option(
        0.5,
        options.number(-1e300, 1e300),
        "binary and multi-label scores from this up are positive",
        "T",
    )
    top: tuple[int, ...] = option(
        (1, 5), options.ascending(options.count), "the K of each top-K accuracy", "K,..."
    )
    positive: Id | None = option(
        None, _label, "the positive label of a binary problem, if it is not 1", "LABEL"
    )


@dataclass(eq=False, repr=False, kw_only=True)
class Reading:
    """What the columns of an array are called."""

    classes: dict[Id, str] | None = option(
        None, class_names, "names for class indexes: one on each line, or a data.yaml", "FILE"
    )


PROTOCOLS = {
    "standard": ClassificationProtocol(name="standard", about="scikit-learn's definitions")
}

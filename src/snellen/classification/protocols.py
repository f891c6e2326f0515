"""The rules of classification scoring."""

from dataclasses import dataclass

from snellen.classification.inputs.labels import label_of
from snellen.core import options
from snellen.core.ids import Id
from snellen.core.options import input_option, option
from snellen.core.protocol import Protocol
from snellen.formats.class_names import class_names
from snellen.formats.tables.column_choice import TableOptions

NO_LABEL = "none"  # as the value of ``ignore``, which then says that every label is a class


def _label(value: int | str) -> Id:
    label = label_of(value)
    if label is None:
        raise ValueError("Give a whole number or a name.")
    return label


@dataclass(frozen=True, kw_only=True)
class ClassificationProtocol(Protocol):
    """Ties go to the earlier column, and what is undefined is left out of a mean."""

    threshold: float = option(
        0.5,
        options.number(-1e300, 1e300),
        "in a binary or multi-label problem, a score at or above this is positive",
        "T",
    )
    top: tuple[int, ...] = option(
        (1, 5), options.ascending(options.count), "the values of K for top-K accuracy", "K,..."
    )
    positive: Id | None = option(
        None, _label, "the positive label of a binary problem, if it is not 1", "LABEL"
    )
    ignore: Id | None = option(
        None,
        _label,
        "leave out the rows that have this true label. Give none to score every row",
        "LABEL",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ClassificationOptions(TableOptions):
    """What the columns and the labels mean."""

    classes: dict[Id, str] | None = input_option(
        None,
        class_names,
        "the class names, in the order of their indexes: a text file with one name on each"
        " line, or a data.yaml",
        "FILE",
    )
    numerals: str | None = input_option(
        None,
        options.one_of("names", "indexes"),
        "if the class names are numbers, whether a label such as 10 is a class name or a class"
        " index",
        "names|indexes",
    )
    score_column: str | None = input_option(
        None,
        options.text,
        "the column that holds the confidence of each predicted label. ECE needs it",
        "TITLE",
    )
    multi_label: bool = input_option(
        False,
        options.switch,
        "score each column as a separate binary problem, even if the ground truth is one-hot",
        saved=True,
    )


PROTOCOLS = {
    "standard": ClassificationProtocol(name="standard", about="scikit-learn's definitions")
}

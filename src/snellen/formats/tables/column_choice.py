"""Which of a table's columns hold the ids, the truth and the predictions."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from snellen.core import options
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.options import flag, input_option, keyword_and_flag
from snellen.core.parallel.threads import Workers
from snellen.formats.pairing.subsets import PairingOptions
from snellen.formats.tables.csv_header import column_key, column_keys

OTHER_IDS = ("image_id", "sample", "image", "filename", "file_name", "image_name", "image_path")
_ID_WORDS = r"id|uid|idx|file|filename|fname|path|filepath|image|img"
_ROW_NAME = re.compile(rf"(.*_)?({_ID_WORDS})|(image|img|file|sample|patient)_?(id|name)")
_PREDICTION = re.compile(r"(.*_)?(y?(preds?|hat)|predictions?|predicted|argmax|estimated?)(_.*)?")
_TRUTH = re.compile(r"(.*_)?(y?true|truth|gt|actual|target)(_.*)?")
_CONFIDENCE = re.compile(
    r"(.*_)?(scores?|prob(a|s|ability|abilities)?|conf(idence)?|logits?)(_.*)?"
)
BOTH_COLUMN_OPTIONS = "truth_column (--truth-column) and prediction_column (--prediction-column)"
MOST_IN_ADVICE = 16  # titles


def _titles(value: str | Sequence[str]) -> tuple[str, ...]:
    titles = options.several(str)(value)
    if len(set(titles)) < len(titles):
        raise ValueError("Name each column once.")
    return titles


@dataclass(eq=False, repr=False, kw_only=True)
class TableOptions(PairingOptions):
    """How to read tables. None of these is a scoring rule."""

    id_column: str | None = input_option(
        None, options.text, "the column that holds the sample ids", "TITLE"
    )
    truth_column: tuple[str, ...] | None = input_option(
        None, _titles, "the column or columns that hold the ground truth", "TITLE,..."
    )
    prediction_column: tuple[str, ...] | None = input_option(
        None,
        _titles,
        "the column or columns that hold the predictions, in the same order as the true columns",
        "TITLE,...",
    )
    join_by: str | None = input_option(
        None,
        options.one_of("position", "id"),
        "how to pair rows if one input has no ids. position: its rows are in the same order as the"
        " other input's rows. id: they are in the order of the other input's sorted ids",
        "position|id",
    )
    decimal: str | None = input_option(
        None,
        options.one_of("point", "comma"),
        "the decimal mark in tables that are separated by semicolons",
        "point|comma",
    )


def id_column(keys: list[str]) -> int | None:
    """The column called id, or a first one whose name says that it is one."""
    if "id" in keys:
        return keys.index("id")
    first = next((key for key in keys if key), "")
    return keys.index(first) if first in OTHER_IDS or first.endswith("_id") else None


def _words_of(title: str) -> str:
    """``ImageId`` gives ``image_id``."""
    return column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", title))


def is_row_name(title: str) -> bool:
    """Whether a title, such as ``ImageId`` or ``path``, says that its column names the rows."""
    return bool(_ROW_NAME.fullmatch(_words_of(title)))


def is_confidence(title: str) -> bool:
    """Whether a title is like ``score`` or ``pred_prob``."""
    return bool(_CONFIDENCE.fullmatch(_words_of(title)))


def is_prediction(title: str) -> bool:
    """Whether a title is like ``pred`` or ``y_hat``."""
    return bool(_PREDICTION.fullmatch(_words_of(title))) and not is_confidence(title)


def column_option(name: str, *titles: str) -> str:
    """An option with its titles, as it is typed."""
    if len(titles) > MOST_IN_ADVICE:
        first = shlex.quote(",".join(titles[:3]))
        return f"{flag(name)} {first},... (all {len(titles):,}; {name}= in Python)"
    return f"{flag(name)} {shlex.quote(','.join(titles))} ({name}= in Python)"


def guessed_column_options(titles: Sequence[str]) -> list[str]:
    """A line of advice, if one title sounds like the truth and one like the predictions."""
    true = [title for title in titles if _TRUTH.fullmatch(_words_of(title))]
    predicted = [title for title in titles if is_prediction(title)]
    if len(true) != 1 or len(predicted) != 1 or true == predicted:
        return []
    true_title, predicted_title = shlex.quote(true[0]), shlex.quote(predicted[0])
    return [
        f"Perhaps: --truth-column {true_title} --prediction-column {predicted_title}"
        " (truth_column= and prediction_column= in Python)"
    ]


def label_and_confidence_options(label: str, confidence: str) -> str:
    """The two options that go together, as they are typed."""
    return (
        f"--prediction-column {shlex.quote(label)} --score-column {shlex.quote(confidence)}"
        " (prediction_column= and score_column= in Python)"
    )


def find_title(titles: Sequence[str], wanted: str) -> int | None:
    """The position of a title; failing that, of one that differs only in case or spacing."""
    if wanted in titles:
        return titles.index(wanted)
    keys = list(map(column_key, titles))
    key = column_key(wanted)
    return keys.index(key) if key and keys.count(key) == 1 else None


def unclear_table(cause: str, titles: Sequence[str], *advice: str) -> InputError:
    """An error that lists a table's titles, and offers the options that choose among them."""
    return InputError(
        *cause.split("\n  "),
        f"Its columns are {listed(filter(column_key, titles), MOST_IN_ADVICE)}.",
        *advice or [f"Choose among them with id_column (--id-column), {BOTH_COLUMN_OPTIONS}."],
    )


def missing_column(name: str, titles: Sequence[str], option_name: str, title: str) -> InputError:
    """The error for a title that an option names and a table lacks."""
    cause = f"{name} has no column {quote_for_message(title)}."
    return unclear_table(cause, titles, f"Give one of those to {keyword_and_flag(option_name)}.")


class ColumnChoice(NamedTuple):
    """Positions among a table's columns."""

    values: list[int]
    ids: int | None
    confidence: int | None


class WantedColumns(NamedTuple):
    """What one side takes from a table."""

    option: str  # that names its columns
    usual: Collection[str]  # the titles that are taken without it
    holds: Literal["labels", "numbers", "text"]
    named: Sequence[str] | None = None
    id_title: str | None = None
    confidence_title: str | None = None
    decimal: str | None = None
    other_titles: Sequence[str] = ()  # that the other side has
    workers: Workers | None = None  # that read a large file

    @property
    def landmarks(self) -> list[str]:
        """The titles by which a header is known."""
        named = [*(self.named or ()), self.id_title, self.confidence_title]
        named_keys = [column_key(title) for title in named if title]
        return ["id", *self.usual, *named_keys, *OTHER_IDS]

    def choose(self, name: str, titles: list[str]) -> ColumnChoice:
        """The columns that are named; or else the usual one, the other side's, or all."""
        keys = column_keys(titles)
        ids = find_title(titles, self.id_title) if self.id_title else None
        if ids is None:
            ids = id_column(keys)
        confidence = None
        if self.confidence_title:
            confidence = _position(name, titles, "score_column", self.confidence_title)
        if self.named:
            values = self._named_columns(name, titles, self.named)
            if ids in values and not self.id_title:  # such as class_id
                ids = None
        else:
            free = [at for at, key in enumerate(keys) if key and at not in (ids, confidence)]
            values = self._default_columns(name, titles, free, has_ids=ids is not None)
        uses = Counter(titles)
        for at in values if ids is None else [ids, *values]:
            if uses[titles[at]] > 1:
                cause = f"{name} has two columns called {quote_for_message(titles[at])}."
                raise InputError(cause, "Rename one.")
        return ColumnChoice(values, ids, confidence)

    def _named_columns(self, name: str, titles: list[str], named: Sequence[str]) -> list[int]:
        for separator in (",", ", "):  # one title may hold commas
            if separator.join(named) in titles:
                return [titles.index(separator.join(named))]
        return [_position(name, titles, self.option, title) for title in named]

    def _default_columns(
        self, name: str, titles: list[str], free: list[int], has_ids: bool
    ) -> list[int]:
        usual = [at for at in free if column_key(titles[at]) in self.usual]
        if len(usual) > 1:
            first, second = titles[usual[0]], titles[usual[1]]
            advice = [
                f"For {quote_for_message(t)}, give {column_option(self.option, t)}."
                for t in (first, second)
            ]
            if {column_key(first), column_key(second)} == {"label", "score"}:
                advice.append("score_column (--score-column) names a predicted label's confidence.")
            cause = (
                f"{name} has {quote_for_message(first)} and {quote_for_message(second)}. It is not"
                " clear which to score."
            )
            raise InputError(cause, *advice)
        if usual:
            return usual
        other_keys = set(map(column_key, self.other_titles))
        shared = [at for at in free if column_key(titles[at]) in other_keys]
        has_predictions = any(
            is_prediction(titles[at]) or is_confidence(titles[at]) for at in shared
        )
        if shared and len(shared) == len(self.other_titles) and not has_predictions:
            return shared
        if len(free) > 1 and not has_ids and is_row_name(titles[free[0]]):
            free = free[1:]
        if not free or self.holds == "text":
            raise unclear_table(f"{name} has no column {listed(self.usual)}.", titles)
        return self._without_predictions(name, titles, free)

    def _without_predictions(self, name: str, titles: list[str], columns: list[int]) -> list[int]:
        """A column such as ``y_pred`` among others is not one more class or output."""
        others = [at for at in columns if not is_prediction(titles[at])]
        if len(others) in (0, len(columns)):
            return columns
        is_classifier = self.holds == "labels" and self.option == "prediction_column"
        has_confidence = any(is_confidence(titles[at]) for at in others)
        if is_classifier and len(others) > 1 and not has_confidence:
            return others  # the scores that it was taken from
        cause = f"{name} has predictions beside other columns, so it is not clear which to score."
        if is_classifier and has_confidence:
            advice = (
                "Name the labels with prediction_column (--prediction-column), their confidence"
                " with score_column (--score-column), and the ground truth with truth_column"
                " (--truth-column)."
            )
            raise unclear_table(cause, titles, advice)
        raise unclear_table(cause, titles)


def _position(name: str, titles: list[str], option_name: str, title: str) -> int:
    at = find_title(titles, title)
    if at is None:
        raise missing_column(name, titles, option_name, title)
    return at

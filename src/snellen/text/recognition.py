"""Text recognition as a task.

The tally's ``rows`` has the normalised ``truth`` and ``read``, the ``lengths`` of both, the
``edits`` between them and the ``insertions`` among those, and the truth's ``words`` and their
``word_edits``.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from snellen.core import options
from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import display_option, rule
from snellen.core.protocol import Protocol
from snellen.core.results.spread import SampleValues
from snellen.core.signature import text_digests
from snellen.core.summary import Metric, Sheet, Summary, defined, ratios
from snellen.core.tallies.declarations import TEXT, Column, DeclaredTable
from snellen.core.tallies.sums import steady_sum
from snellen.core.tally import Table, Tally, one_each
from snellen.core.task import Demo
from snellen.core.task_bases.eager import NOTHING, Measured
from snellen.formats.pairing.subset_task import SubsetTask
from snellen.formats.tables.column_choice import TableOptions
from snellen.formats.tables.values import TableSide
from snellen.text.words import normalised, read_texts

METRICS = [
    Metric("word_accuracy", "word accuracy", "of whole rows"),
    Metric("CER", "character error rate", "edits over true characters").as_error(),
    Metric("WER", "word error rate", "edits over true words").as_error(),
    Metric("1-NED", "normalised similarity", "of each row, then averaged"),
]
TABLES = {
    "rows": DeclaredTable(
        {
            "truth": Column(TEXT),
            "read": Column(TEXT),
            "lengths": Column(np.int32, (2,)),
            "edits": Column(np.int32),
            "insertions": Column(np.int32),
            "words": Column(np.int32, optional=True),
            "word_edits": Column(np.int32, optional=True),
        },
        row_per_sample=True,
    )
}
LONGEST = 100_000  # characters in one text, since the work grows with their square


@dataclass(frozen=True, kw_only=True)
class RecognitionProtocol(Protocol):
    """Text is always in NFC, without outer white space."""

    ignores_case: bool = rule(False, "whether text is put in lower case")
    ignores_symbols: bool = rule(
        False, "whether only letters, digits and marks, of any script, are kept"
    )
    joins_spaces: bool = rule(False, "whether each run of white space becomes one space")


@dataclass(eq=False, repr=False, kw_only=True)
class RecognitionOptions(TableOptions):
    """Which columns to read, and what to show."""

    confusions: int | None = display_option(
        None, options.count, "list this many of the most common character edits", "N"
    )


_ALL = (
    RecognitionProtocol(name="exact", about="the text as it is"),
    RecognitionProtocol(name="ignore-case", about="in lower case", ignores_case=True),
    RecognitionProtocol(
        name="alphanumeric",
        about="lower-case letters and digits, as in scene-text papers",
        ignores_case=True,
        ignores_symbols=True,
    ),
    RecognitionProtocol(
        name="page", about="each run of white space is one space", joins_spaces=True
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}


class TextRecognition(SubsetTask[RecognitionProtocol, RecognitionOptions]):
    """Each row is a word, a line or a page."""

    name = "text-recognition"
    sample_noun = "sample"
    class_noun = ""
    truth_help = (
        "the true texts: a file with an id, a tab and a text on each line, a table with the"
        " columns id and text, or a folder of .txt files"
    )
    predictions_help = "the recognised texts, in any of those forms"
    protocols = PROTOCOLS
    reading_type = RecognitionOptions
    explainer = "snellen.text.explainer:RecognitionExplainer"
    tally_tables = TABLES

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        rows = read_texts(truth, predictions, ids, self.reading, self.selection)
        if not rows.ids:
            return NOTHING
        protocol = self.protocol
        rules = protocol.ignores_case, protocol.ignores_symbols, protocol.joins_spaces
        true, read = normalised(rows.truth, *rules), normalised(rows.predictions, *rules)
        table = {
            "truth": np.fromiter(true, object, len(true)),
            "read": np.fromiter(read, object, len(read)),
            "lengths": np.array([_lengths(true, rows.truth), _lengths(read, rows.predictions)]).T,
            "edits": _distances(true, read),
        }
        table["insertions"] = _insertions(table)
        if "WER" in self.metrics and not self.protocol.ignores_symbols:
            table |= _word_counts(true, read, table)
        digests = text_digests([text.encode("utf-8", "replace") for text in true])
        return Measured(
            rows.ids,
            rows.has_ids,
            Tally(rows.ids, digests, {"rows": one_each(table)}, inferred=rows.inferred),
        )

    def summarise(self, tally: Tally) -> Summary:
        rows = tally.tables["rows"]
        values = scores_of(steady_sum(terms_of(rows)))
        length, read_length = rows["lengths"].sum(axis=0).tolist()
        added = int(rows["insertions"].sum())
        dropped = added + length - read_length
        edits = {
            "substitutions": int(rows["edits"].sum()) - added - dropped,
            "insertions": added,
            "deletions": dropped,
        }
        sheets = {"edits": Sheet("edits of characters", [edits], 1)}
        if self.reading.confusions:
            sheets["confusions"] = confusions(rows, self.reading.confusions)
        metrics = {name: defined(float(values[name])) for name in self.metrics}
        why_undefined = dict.fromkeys(("CER", "WER"), "every true text is empty")
        if self.protocol.ignores_symbols:
            why_undefined["WER"] = "this protocol removes the spaces"
        counts = {"character": length}
        return Summary(metrics, {}, counts, sheets=sheets, why_undefined=why_undefined)

    def sample_scores(self, tally: Tally) -> SampleValues:
        if "1-NED" not in self.metrics:
            return {}
        return {"1-NED": similarities_of(tally.tables["rows"])}

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.text.demo import write_words

        return write_words(folder)


def similarities_of(rows: Table) -> Floats:
    """Each row's 1 - NED."""
    true_length, predicted_length = rows["lengths"].T
    longer: Floats = np.maximum(np.maximum(true_length, predicted_length), 1)
    return 1 - rows["edits"] / longer


def terms_of(rows: Table) -> Floats:
    """What is summed over the rows, in the order in which ``scores_of`` names it."""
    edits, length, similarity = rows["edits"], rows["lengths"][:, 0], similarities_of(rows)
    words = [rows.get(key, np.zeros(len(edits))) for key in ("word_edits", "words")]
    return np.array([np.ones(len(edits)), edits == 0, similarity, edits, length, *words])


def scores_of(totals: Floats) -> dict[str, Floats]:
    """Every metric, of one column of ``terms_of`` or of several."""
    rows, equal, similarity, edits, characters, word_edits, words = totals
    return {
        "word_accuracy": equal / rows,
        "CER": ratios(edits, characters),
        "WER": ratios(word_edits, words),
        "1-NED": similarity / rows,
    }


def confusions(rows: Table, most: int) -> Sheet:
    """The commonest edits. An insertion has no true character, and a deletion no read one."""
    counts: Counter[tuple[str, str]] = Counter()
    is_wrong = rows["edits"] > 0
    for true, read in zip(rows["truth"][is_wrong], rows["read"][is_wrong], strict=True):
        for kind, at, read_at, *_ in Levenshtein.editops(true, read).as_list():
            true_character = "" if kind == "insert" else true[at]
            read_character = "" if kind == "delete" else read[read_at]
            counts[true_character, read_character] += 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most]
    listing = [{"truth": true, "read": read, "count": count} for (true, read), count in ranked]
    return Sheet("commonest edits", listing, most)


def _lengths(texts: list[str], side: TableSide) -> Array:
    lengths = np.fromiter(map(len, texts), np.int32, len(texts))
    if lengths.max() > LONGEST:
        place = side.place(int(lengths.argmax()))
        raise InputError(f"{place}: its text is over the limit of {LONGEST:,} characters.")
    return lengths


def _distances(truth: Sequence[Sequence[str]], read: Sequence[Sequence[str]]) -> Array:
    return cpdist(truth, read, scorer=Levenshtein.distance, dtype=np.int32)


def _insertions(rows: Table) -> Array:
    """Insertions minus deletions is the change in length. That settles all but the worst rows."""
    growth = rows["lengths"][:, 1] - rows["lengths"][:, 0]
    added: Array = np.maximum(growth, 0)
    open_rows = np.flatnonzero(rows["edits"] - abs(growth) > 1)
    scripts = map(Levenshtein.editops, rows["truth"][open_rows], rows["read"][open_rows])
    added[open_rows] = [
        [kind for kind, *_ in script.as_list()].count("insert") for script in scripts
    ]
    return added


def _word_counts(truth: list[str], read: list[str], rows: Table) -> Table:
    """Most rows are one word, and need no splitting."""
    words, edits = np.minimum(rows["lengths"][:, 0], 1), np.minimum(rows["edits"], 1)
    spaced: set[int] = set()
    for side in (truth, read):
        whole = "\0".join(side)
        if " " in whole or len(whole.split(None, 1)) > 1:
            spaced.update(
                row for row, text in enumerate(side) if " " in text or not text.isprintable()
            )
    if spaced:
        chosen = sorted(spaced)
        true_words = [truth[row].split() for row in chosen]
        read_words = [read[row].split() for row in chosen]
        words[chosen] = list(map(len, true_words))
        edits[chosen] = _distances(true_words, read_words)
    return {"words": words, "word_edits": edits}

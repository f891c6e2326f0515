"""What only the whole set can settle: one-hot truth, spellings, and labels that are no class."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from snellen.classification.inputs.labels import UNLABELLED, spelling_key
from snellen.classification.measuring import multi_class_tables
from snellen.classification.protocols import ClassificationProtocol
from snellen.classification.tables import AS_MULTI_LABEL, AVERAGED, ONE_HOT
from snellen.core.arrays import Rows
from snellen.core.errors import InputError, choices_hint, listed, quote_for_message
from snellen.core.ids import Id, moves
from snellen.core.options import option_flag
from snellen.core.tally import Tally, one_each

FEWEST_TO_SHIFT = 10  # samples, among which another numbering of the labels is no accident
ONE_HOT_LINE = (
    "The ground truth is one-hot, so it was scored as multi-class. If it is multi-label, give"
    f" {option_flag('multi_label')}."
)


def settled(tally: Tally) -> Tally:
    """The tally as it is scored and saved."""
    if ONE_HOT in tally.tables:
        return _settle_one_hot(tally)
    if tally.facts["kind"] != "labels":
        return tally
    return _with_averaging(_with_true_spellings(tally))


def _with_averaging(tally: Tally) -> Tally:
    """A truth that uses only the first two of several named classes is not binary."""
    facts = {name: value for name, value in tally.facts.items() if name != AVERAGED}
    has_more_classes = AVERAGED in tally.facts
    if has_more_classes and set(compress(tally.classes, _supports(tally, "rows"))) <= {0, 1}:
        facts[AVERAGED] = "classes"
    return replace(tally, facts=facts)


def logits_error() -> InputError:
    """For one-hot rows that turn out to be part of a multi-label set."""
    return InputError(
        "The ground truth is multi-label, and some scores lie outside 0 to 1.",
        f"State the threshold. For logits, give {option_flag('threshold', 0)}.",
    )


def _settle_one_hot(tally: Tally) -> Tally:
    """Flags are multi-class only if every row of every batch has exactly one."""
    one_hot, rows = tally.tables[ONE_HOT], tally.tables["rows"]
    if len(one_hot["sample"]) < len(tally):
        if one_hot["needs_threshold"].any():
            raise logits_error()
        return replace(tally, tables={"rows": rows})
    cause = "The ground truth is one-hot, which means multi-class"
    advice = f"To score each column on its own, give {option_flag('multi_label')}."
    if one_hot["has_threshold"].any():
        raise InputError(
            f"{cause}. Multi-class scoring uses no threshold.",
            advice,
            "Or leave out threshold (--threshold).",
        )
    if one_hot["is_flags"].all() and (rows["marked"].sum(axis=1) != 1).any():
        raise InputError(f"{cause}, but some predicted rows have no 1, or several.", advice)

    evidence = ("digest", "needs_threshold", "has_threshold", "is_flags")
    ranked = {name: column for name, column in one_hot.items() if name not in evidence}
    if "scores" in rows:
        ranked["scores"] = rows["scores"]
    other_reading = {
        "marked": rows["marked"],
        "digest": tally.digests,
        "needs_threshold": one_hot["needs_threshold"],
    }
    return replace(
        tally,
        digests=one_hot["digest"],
        tables=multi_class_tables(ranked) | {AS_MULTI_LABEL: one_each(other_reading)},
        facts=tally.facts | {"kind": "multi-class"},
        inferred=(*tally.inferred, ONE_HOT_LINE),
    )


def _supports(tally: Tally, table: str) -> Rows:
    return np.bincount(tally.tables[table]["class"], None, len(tally.classes))


def _with_true_spellings(tally: Tally) -> Tally:
    """A predicted ``Cat``, which the truth never has, is the truth's ``cat``."""
    if not any(isinstance(key, str) for key in tally.classes):
        return tally
    true = dict(compress(tally.classes.items(), _supports(tally, "rows")))
    spellings: dict[str, list[Id]] = {}
    for key, name in true.items():
        spellings.setdefault(spelling_key(name), []).append(key)
    twins: dict[Id, Id] = {
        key: spellings[spelling_key(name)][0]
        for key, name in tally.classes.items()
        if isinstance(key, str)
        and key not in true
        and len(spellings.get(spelling_key(name), ())) == 1
    }
    if not twins:
        return tally
    classes = {key: name for key, name in tally.classes.items() if key not in twins}
    places = moves([twins.get(key, key) for key in tally.classes], classes)
    tables = {
        name: table | {"class": places[table["class"]]} if "class" in table else table
        for name, table in tally.tables.items()
    }
    meant = listed((classes[key] for key in twins.values()), 4)
    line = f"The predicted {listed(twins, 4)} was read as the ground truth's {meant}."
    return replace(tally, classes=classes, tables=tables, inferred=(*tally.inferred, line))


def review(tally: Tally, protocol: ClassificationProtocol) -> Iterator[str]:
    """Refuse what would give a wrong number, and note what is only odd."""
    kind, positive = tally.facts["kind"], protocol.positive
    if positive is not None and positive not in tally.classes and len(tally.classes) > 1:
        cause = f"positive (--positive): there is no label {quote_for_message(positive)}."
        raise InputError(cause, choices_hint(positive, map(str, tally.classes)))
    if kind in ("labels", "multi-class") and protocol.threshold != 0.5:
        raise InputError(
            f"threshold (--threshold) does not apply to {kind} predictions. Leave it out.",
            "Integer predictions are read as labels. If they are scores, give them as floats."
            if kind == "labels"
            else "To apply it to one class's scores, name that class with positive (--positive).",
        )
    if kind == "multi-class":
        _require_one_label_a_column(tally)
    if kind == "multi-label":
        return
    true = list(compress(tally.classes, _supports(tally, "rows")))
    if kind != "multi-class" and protocol.ignore is None:
        _refuse_unlabelled(true)
    if kind == "labels":
        _refuse_other_naming(tally, true)
    elif kind == "multi-class" and "predicted" in tally.tables:
        _refuse_truth_from_one(tally, true)
    if kind != "multi-class":
        _refuse_near_spellings([key for key in true if isinstance(key, str)])
    if "predicted" in tally.tables and len(true) > 1:
        strays = np.where(_supports(tally, "rows") == 0, _supports(tally, "predicted"), 0)
        if strays.sum() > 0.9 * len(tally):
            names = listed(compress(tally.classes.values(), strays), 4)
            yield (
                f"Nearly every prediction is {names}, which the ground truth never has. Do the"
                " ground truth and the predictions use the same class names?"
            )


def _require_one_label_a_column(tally: Tally) -> None:
    """A sample's digest is that of its label, so it shows parts whose columns differ."""
    rows = tally.tables["rows"]
    digests = tally.digests[rows["sample"]]
    by_class = np.zeros(len(tally.classes), np.uint64)
    by_class[rows["class"]] = digests
    used = by_class[by_class != 0].tolist()
    if (by_class[rows["class"]] != digests).any() or len(set(used)) < len(used):
        raise InputError(
            "A score column stands for different labels in different batches or shards.",
            "Score every batch or shard with the same columns. classes (--classes) maps names to"
            " indexes.",
        )


def _refuse_unlabelled(true: list[Id]) -> None:
    for key in true:
        if key in UNLABELLED or (key == -1 and 0 in true):
            raise InputError(
                f"The true label {quote_for_message(key)} may mark rows that have no label.",
                f"To leave out those rows, give {option_flag('ignore', key)}.",
                f"If it is a class, give {option_flag('ignore', 'none')}.",
            )


def _refuse_other_naming(tally: Tally, true: list[Id]) -> None:
    """Names against indexes, or labels from 0 against labels from 1."""
    predicted = list(compress(tally.classes, _supports(tally, "predicted")))
    true_types, predicted_types = set(map(type, true)), set(map(type, predicted))
    if true_types.isdisjoint(predicted_types):
        raise InputError(
            f"The true labels are {listed(true, 4)}, but the predicted ones are"
            f" {listed(predicted, 4)}.",
            "List the names, in the order of their indexes, with classes (--classes).",
        )
    if {tuple(true), tuple(predicted)} == {(0, 1), (-1, 1)} and len(tally) >= FEWEST_TO_SHIFT:
        raise InputError(
            f"The negative label is {true[0]} in the ground truth, but {predicted[0]} in the"
            " predictions.",
            "Use the same label in both.",
        )
    if {tuple(true), tuple(predicted)} == {(0, 1), (0, 255)} and len(tally) >= FEWEST_TO_SHIFT:
        raise InputError(
            f"The positive label is {true[1]} in the ground truth, but {predicted[1]} in the"
            " predictions.",
            "Use the same label in both.",
        )
    shift = _shift_of(tally, true, predicted) if true_types | predicted_types == {int} else 0
    if shift:
        raise InputError(
            f"The true labels count from {true[0]}, but the predicted ones from {predicted[0]}.",
            f"{'Subtract 1 from' if shift > 0 else 'Add 1 to'} each predicted label.",
        )


def _refuse_truth_from_one(tally: Tally, true: list[Id]) -> None:
    """With a spare last column, labels from 1 all have a column, but the wrong one."""
    if true[0] != 1 or any(name != str(key) for key, name in tally.classes.items()):
        return
    predicted = list(compress(tally.classes, _supports(tally, "predicted")))
    if _shift_of(tally, true, predicted) == -1:
        raise InputError(
            "The true labels count from 1, but the columns of scores seem to count from 0: the"
            " highest score is mostly one column before the true label.",
            "Labels count from 0: subtract 1 from each true label.",
        )


def _shift_of(tally: Tally, true: list[Id], predicted: list[Id]) -> int:
    """1 or -1 if most predicted numbers, and their range, are off by that. Otherwise 0."""
    if len(tally) < FEWEST_TO_SHIFT or len(true) < 2:
        return 0
    shift = int(predicted[0]) - int(true[0])
    if abs(shift) != 1 or int(predicted[-1]) - int(true[-1]) != shift:
        return 0
    labels = np.array(list(tally.classes))
    gaps = labels[tally.tables["predicted"]["class"]] - labels[tally.tables["rows"]["class"]]
    return shift if (gaps == shift).mean() > 0.5 else 0


def _refuse_near_spellings(names: list[str]) -> None:
    """Names that a class list has are known by their indexes, and so are not among these."""
    by_spelling: dict[str, list[str]] = {}
    for name in names:
        by_spelling.setdefault(spelling_key(name), []).append(name)
    twins = [name for group in by_spelling.values() if len(group) > 1 for name in group]
    if twins:
        raise InputError(
            f"The ground truth has {listed(twins, 4)}, whose spellings are almost the same.",
            "Spell each class in one way. If they are separate classes, list them in classes"
            " (--classes).",
        )

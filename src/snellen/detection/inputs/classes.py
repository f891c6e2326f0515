"""Find the truth's class for each class that predictions name or number."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.options import option_flag
from snellen.detection.inputs.scenes import Truth
from snellen.detection.options import Reading
from snellen.formats.objects.annotations import RawAnnotations

T = TypeVar("T")
# COCO numbered 91 classes, then labelled 80 of them.
COCO_IDS = [key for key in range(1, 91) if key not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
LAST_PLAIN_COCO_ID = 11  # up to here, an id is its index plus 1
ID_OFFSETS = {"id": 0, "id+1": 1, "id-1": -1}
INDEX_OFFSETS = {"index": 0, "index+1": 1, "index-1": -1}


class TrueClasses(NamedTuple):
    """How a listing's classes were read."""

    keys: list[Id]  # the truth's id for each. A name that it lacks is its own id
    meaning: str  # of the listing's classes, as ``prediction_ids`` would say it
    inferred: tuple[str, ...] = ()


def true_classes(listing: RawAnnotations, truth: Truth, reading: Reading) -> TrueClasses:
    """Pair the classes of predictions with the truth's."""
    used, catalog = listing.classes.values, truth.catalog
    if not used:
        return TrueClasses([], "")
    is_numbered = all(type(key) is int for key in used)
    if listing.class_kind == "id" and listing.class_names is not None:
        return _by_name(listing, truth, _named(listing, used, listing.class_names, "categories"))
    if reading.prediction_ids == "name" or (
        listing.class_kind == "name" and (not is_numbered or _are_names(listing, truth, reading))
    ):
        return _by_name(listing, truth, [str(key) for key in used])
    meaning = reading.prediction_ids or _meaning(listing, truth, reading)
    if meaning in ID_OFFSETS or not is_numbered:
        ids = [key - ID_OFFSETS.get(meaning, 0) if isinstance(key, int) else key for key in used]
        _require_known(listing, truth, ids)
        return TrueClasses(ids, "id")
    indexes = _indexes(listing, meaning)
    true_names = set(catalog.classes.values())
    both_name_classes = catalog.lists_all_classes or (
        catalog.numerals_are_names and true_names <= set((listing.class_names or {}).values())
    )
    own_names = listing.class_names if both_name_classes and not reading.classes else None
    is_bare_labels = catalog.class_kind == "label" and not catalog.lists_all_classes
    if (is_bare_labels and meaning != "index") or (
        catalog.class_kind == "index" and own_names in (None, catalog.classes)
    ):
        _require_known(listing, truth, indexes)
        return TrueClasses(indexes, meaning)
    names = reading.classes or listing.class_names
    if names is not None and catalog.class_kind != "label":
        found = _by_name(listing, truth, _named(listing, indexes, names, "class names"))
        return found._replace(meaning=meaning)
    ids = list(catalog.classes)
    counts_from_one = meaning == "index+1" and ids == list(range(1, len(ids) + 1))
    if catalog.lists_all_classes and (reading.prediction_ids or counts_from_one):
        keys = _named(listing, indexes, dict(enumerate(ids)), f"categories of {catalog.source}")
        return TrueClasses(keys, "id" if counts_from_one else meaning)
    advice = ["Name them with --classes FILE (classes= in Python), from index 0."]
    if catalog.lists_all_classes:
        advice += _ways_to_count(used, catalog.classes)
    elif is_bare_labels:
        advice = [f"If they are the truth's own labels, use {option_flag('prediction_ids', 'id')}."]
    raise InputError(
        f"{listing.source} numbers its classes, and which each is cannot be told.", *advice
    )


def numerals_are_names(listing: RawAnnotations, names: Mapping[Id, str], option: str) -> bool:
    """Whether classes such as 10 are some of these names, and not their indexes."""
    used = listing.classes.values
    are_listed = {str(key) for key in used} <= set(names.values())
    if not are_listed or all(names.get(key) == str(key) for key in used):
        return False
    if listing.numerals is not None:
        return listing.numerals == "name"
    if not all(key in names for key in used):
        return True
    key = next(key for key in used if names[key] != str(key))
    raise InputError(
        f"{listing.source} has the class {key}, which may be the name"
        f" {quote_for_message(str(key))} or the"
        f" index of {quote_for_message(names[key])}.",
        f"Say which, with {option_flag(option, 'name')} or {option_flag(option, 'index')}.",
    )


def _are_names(listing: RawAnnotations, truth: Truth, reading: Reading) -> bool:
    """The same for predictions, whose names may be the truth's own."""
    if reading.prediction_ids is not None:
        return False
    catalog = truth.catalog
    names = reading.classes or listing.class_names
    if names is None and catalog.class_kind in ("name", "id"):  # there is nothing to index
        return {str(key) for key in listing.classes.values} <= set(catalog.classes.values())
    return numerals_are_names(listing, names or catalog.classes, "prediction_ids")


def _ways_to_count(used: list[Id], classes: Mapping[Id, str]) -> list[str]:
    """A line for each meaning that fits the numbers. If none is 0, they may well count from 1."""
    ids = list(classes)
    numbers = [key for key in used if isinstance(key, int)]
    if len(numbers) < len(used):
        return []
    lowest = min(numbers)
    ways: dict[str, Id] = {}
    if all(number in classes for number in numbers):
        ways["id"] = lowest
    for meaning, first in (("index+1", 1), ("index", 0)):
        if lowest >= first and max(numbers) < len(ids) + first:
            ways[meaning] = ids[lowest - first]
    return [
        f"If {lowest} stands for {quote_for_message(classes[key])}, use"
        f" {option_flag('prediction_ids', meaning)}."
        for meaning, key in ways.items()
    ]


def classes_called(key: Id, classes: Mapping[Id, str]) -> set[Id]:
    """The classes that a user means by a name or, failing that, an id."""
    named = {other for other, name in classes.items() if as_id(name) == key}
    return named or {key} & classes.keys()


def folded(name: str) -> str:
    """A name without its differences of letter case, spacing and character width."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def joined_up(name: str) -> str:
    """The same without separators or a full stop. ``1-1`` and ``11`` stay apart."""
    spaced = re.sub(r"(?<=[^\W_])[-_ ]+(?=[^\W_])", " ", folded(name))
    if len(spaced) > 2:
        spaced = spaced.removesuffix(".")
    return re.sub(r"(?<=\D) | (?=\D)", "", spaced)


def two_spellings(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that look like one. Characters that differ in case are classes in earnest."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(joined_up(name), name)
        if other != name and len(name) > 2:
            return other, name
    return None


def _meaning(listing: RawAnnotations, truth: Truth, reading: Reading) -> str:
    """What the predictions' numbers are, by the custom of the two formats."""
    kind, true_kind = listing.class_kind, truth.catalog.class_kind
    if kind == "label":
        return "index" if true_kind == "name" or (true_kind == "id" and reading.classes) else "id"
    if kind != "id":
        return "index"
    if not listing.may_be_ultralytics and true_kind != "id":
        return "index" if true_kind == "name" else "id"
    is_ultralytics = listing.may_be_ultralytics and listing.by_stem
    if true_kind == "label" or (true_kind == "id" and not is_ultralytics):
        if true_kind == "id" and reading.classes is not None:
            cause = "--classes (classes=) has no use here: the predictions have category ids."
            raise InputError(
                cause, "If they are indexes into those names, add --prediction-ids index."
            )
        return "id"
    used = set(listing.classes.values)  # Ultralytics' predictions.json
    most = len(reading.classes or ()) or max(map(_number, truth.catalog.classes), default=0) + 1
    has_shown = max(map(_number, used)) > 80 or truth.catalog.guesses.get("classes") == "coco"
    is_on_coco = true_kind != "id" and most <= 80 and used <= set(COCO_IDS) and has_shown
    if (
        true_kind != "id"
        and 0 < min(map(_number, used)) <= max(map(_number, used)) <= LAST_PLAIN_COCO_ID
    ):
        return "index+1"
    options = (option_flag("prediction_ids", meaning) for meaning in ("index+1", "coco"))
    advice = f"Say which, with {' or '.join(options)}."
    return truth.catalog.settle("classes", "coco" if is_on_coco else "index+1", advice)


def _number(key: Id) -> int:
    return key if isinstance(key, int) else 0


def _indexes(listing: RawAnnotations, meaning: str) -> list[Id]:
    used = listing.classes.values
    if meaning == "coco":
        return _named(
            listing, used, {key: index for index, key in enumerate(COCO_IDS)}, "ids of COCO"
        )
    if meaning == "index+1" and 0 in used:
        cause = "its class is 0, but Ultralytics writes the index plus 1."
        option = option_flag("prediction_ids", "index")
        advice = f"If they count from 0, as older versions wrote them, use {option}."
        raise listing.fault(listing.classes.codes == used.index(0), cause, advice)
    return [_number(key) - INDEX_OFFSETS[meaning] for key in used]


def _named(listing: RawAnnotations, keys: list[Id], names: Mapping[Any, T], what: str) -> list[T]:
    if (rows := np.array([key not in names for key in keys])[listing.classes.codes]).any():
        wrong = quote_for_message(listing.classes.at(int(np.argmax(rows))))
        raise listing.fault(rows, f"class {wrong} is not among the {len(names):,} {what}.")
    return [names[key] for key in keys]


def _by_name(listing: RawAnnotations, truth: Truth, names: list[str]) -> TrueClasses:
    """A name matches as written or, failing that, in any letter case, then with any separators."""
    classes = truth.catalog.classes
    only_numbers = all(name == str(key) and type(key) is int for key, name in classes.items())
    if classes and only_numbers and not all(type(as_id(name)) is int for name in names):
        cause = f"{listing.source} names its classes, but {truth.catalog.source} only numbers them."
        raise InputError(cause, "Give the truth's names with --classes FILE (classes= in Python).")
    by_spelling: dict[Callable[[str], str], dict[str, list[Id]]] = {}
    for spell in (str, folded, joined_up):
        for key, name in classes.items():
            by_spelling.setdefault(spell, {}).setdefault(spell(name), []).append(key)
    found: list[Id] = []
    inferred = []
    for name in names:
        matches = (keys.get(spell(name)) for spell, keys in by_spelling.items())
        candidates = next(filter(None, matches), [])
        if len(candidates) > 1:  # exports often repeat a name for an unused parent category
            ids = list(classes)
            present = {ids[label] for label in set(truth.objects.label.tolist())}
            candidates = [key for key in candidates if key in present] or candidates[:1]
        if len(candidates) > 1:
            cause = f"{truth.catalog.source} has several classes called {quote_for_message(name)}."
            raise InputError(cause, "Give each its own name, or use predictions that have ids.")
        if candidates and folded(classes[candidates[0]]) != folded(name):
            inferred.append(
                f"Read the class {quote_for_message(name)} as"
                f" {quote_for_message(classes[candidates[0]])}."
            )
        found.append(candidates[0] if candidates else name)
    return TrueClasses(found, "name", tuple(inferred))


def _require_known(listing: RawAnnotations, truth: Truth, keys: list[Id]) -> None:
    catalog = truth.catalog
    is_open = not catalog.lists_all_classes and catalog.class_kind != "name"
    if is_open or all(key in catalog.classes for key in keys):
        return
    rows = np.array([key not in catalog.classes for key in keys])[listing.classes.codes]
    wrong = quote_for_message(listing.classes.at(int(np.argmax(rows))))
    ids, used = list(catalog.classes), listing.classes.values
    advice = _ways_to_count(used, catalog.classes)
    advice = advice or ["Use the truth's own ids, or add the missing categories there."]
    cause = f"category {wrong} is not among the categories of {catalog.source}."
    raise listing.fault(
        rows, cause, f"Theirs are {_extent(used)}; the truth's are {_extent(ids)}.", *advice
    )


def _extent(ids: list[Id]) -> str:
    if len(ids) > 3 and all(isinstance(key, int) for key in ids):
        return f"{counted(len(ids), 'id')} from {min(ids)} to {max(ids)}"
    return listed(ids, 4) or "none"

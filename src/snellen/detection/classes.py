"""Find the truth's class for each class that predictions name or number."""

import unicodedata
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from snellen.core.errors import InputError, counted, listed, shown
from snellen.core.ids import Id, as_id
from snellen.core.options import spelt
from snellen.detection.reading import Reading
from snellen.detection.scenes import Truth
from snellen.formats.listing import Listing

T = TypeVar("T")
# COCO numbered 91 classes, then labelled 80 of them.
COCO_IDS = [key for key in range(1, 91) if key not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


def true_classes(listing: Listing, truth: Truth, reading: Reading) -> list[Id]:
    """The truth's id for each of the listing's classes. A name that it lacks is its own id."""
    used, catalog = listing.classes.values, truth.catalog
    if not used:
        return []
    is_numbered = all(type(key) is int for key in used)
    if listing.class_kind == "name" and not is_numbered:
        return _by_name(listing, truth, [str(key) for key in used])
    if listing.class_kind == "id" and listing.class_names is not None:
        return _by_name(listing, truth, _named(listing, used, listing.class_names, "categories"))
    meaning = reading.prediction_ids or _meaning(listing, truth, reading)
    if meaning == "id" or not is_numbered:
        _require_known(listing, truth, used)
        return used
    indexes = _indexes(listing, meaning)
    own_names = None if reading.classes or not catalog.lists_all_classes else listing.class_names
    if catalog.class_kind == "index" and own_names in (None, catalog.classes):
        _require_known(listing, truth, indexes)
        return indexes
    names = reading.classes or listing.class_names
    if names is not None and catalog.class_kind != "label":
        return _by_name(listing, truth, _named(listing, indexes, names, "class names"))
    ids = list(catalog.classes)
    counts_from_one = meaning == "index+1" and ids == list(range(1, len(ids) + 1))
    if catalog.lists_all_classes and (reading.prediction_ids or counts_from_one):
        return _named(listing, indexes, dict(enumerate(ids)), f"categories of {catalog.source}")
    advice = ["Name them with --classes FILE (classes= in Python), from index 0."]
    if catalog.lists_all_classes:
        advice.append(
            "Or say how they count the truth's categories: --prediction-ids index, or id."
        )
    raise InputError(
        f"{listing.source} numbers its classes, and which each is cannot be told.", *advice
    )


def classes_called(key: Id, classes: Mapping[Id, str]) -> set[Id]:
    """The classes that a user means by a name or, failing that, an id."""
    named = {other for other, name in classes.items() if as_id(name) == key}
    return named or {key} & classes.keys()


def folded(name: str) -> str:
    """A name without its differences of letter case, spacing and character width."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _meaning(listing: Listing, truth: Truth, reading: Reading) -> str:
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
    advice = "Say which with prediction_ids."
    return truth.catalog.settle("classes", "coco" if is_on_coco else "index+1", advice)


def _number(key: Id) -> int:
    return key if isinstance(key, int) else 0


def _indexes(listing: Listing, meaning: str) -> list[Id]:
    used = listing.classes.values
    if meaning == "coco":
        return _named(
            listing, used, {key: index for index, key in enumerate(COCO_IDS)}, "ids of COCO"
        )
    if meaning == "index+1" and 0 in used:
        cause = "its class is 0, but Ultralytics writes the index plus 1."
        option = spelt("prediction_ids", "index")
        advice = f"If they count from 0, as older versions wrote them, use {option}."
        raise listing.fault(listing.classes.codes == used.index(0), cause, advice)
    return [_number(key) - (meaning == "index+1") for key in used]


def _named(listing: Listing, keys: list[Id], names: Mapping[Any, T], what: str) -> list[T]:
    if (rows := np.array([key not in names for key in keys])[listing.classes.codes]).any():
        wrong = shown(listing.classes.at(int(np.argmax(rows))))
        raise listing.fault(rows, f"class {wrong} is not among the {len(names):,} {what}.")
    return [names[key] for key in keys]


def _by_name(listing: Listing, truth: Truth, names: list[str]) -> list[Id]:
    """A name matches as written or, failing that, in any letter case."""
    classes = truth.catalog.classes
    if classes and all(name == str(key) and type(key) is int for key, name in classes.items()):
        cause = f"{listing.source} names its classes, but {truth.catalog.source} only numbers them."
        raise InputError(cause, "Give the truth's names with --classes FILE (classes= in Python).")
    exact: dict[str, list[Id]] = {}
    loose: dict[str, list[Id]] = {}
    for key, name in classes.items():
        exact.setdefault(name, []).append(key)
        loose.setdefault(folded(name), []).append(key)
    found: list[Id] = []
    for name in names:
        candidates = exact.get(name) or loose.get(folded(name)) or [name]
        if len(candidates) > 1:  # exports often repeat a name for an unused parent category
            ids = list(classes)
            present = {ids[label] for label in set(truth.objects.label.tolist())}
            candidates = [key for key in candidates if key in present] or candidates[:1]
        if len(candidates) > 1:
            cause = f"{truth.catalog.source} has several classes called {shown(name)}."
            raise InputError(cause, "Give each its own name, or use predictions that have ids.")
        found += candidates
    return found


def _require_known(listing: Listing, truth: Truth, keys: list[Id]) -> None:
    catalog = truth.catalog
    is_open = not catalog.lists_all_classes and catalog.class_kind != "name"
    if is_open or all(key in catalog.classes for key in keys):
        return
    rows = np.array([key not in catalog.classes for key in keys])[listing.classes.codes]
    wrong = shown(listing.classes.at(int(np.argmax(rows))))
    ids, used = list(catalog.classes), listing.classes.values
    advice = "Use the truth's own ids, or add the missing categories there."
    if all(type(key) is int and 0 <= key < len(ids) for key in used):
        example = f"0 as {shown(ids[0])}, {shown(catalog.classes[ids[0]])}"
        advice = (
            f"These look like class indexes. {spelt('prediction_ids', 'index')} reads {example}."
        )
    cause = f"category {wrong} is not among the categories of {catalog.source}."
    raise listing.fault(
        rows, cause, f"Theirs are {_extent(used)}; the truth's are {_extent(ids)}.", advice
    )


def _extent(ids: list[Id]) -> str:
    if len(ids) > 3 and all(isinstance(key, int) for key in ids):
        return f"{counted(len(ids), 'id')} from {min(ids)} to {max(ids)}"
    return listed(ids, 4) or "none"

"""Find the truth's class for each class that predictions name or number."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from snellen.core.arrays import Codes
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.options import option_flag
from snellen.detection.options import DetectionOptions
from snellen.formats.class_names import folded
from snellen.formats.objects.annotations import Catalog, RawAnnotations

T = TypeVar("T")
# COCO numbered 91 classes, then labelled 80 of them.
COCO_IDS = [key for key in range(1, 91) if key not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
LAST_PLAIN_COCO_ID = 11  # up to here, an id is its index plus 1
ID_OFFSETS = {"id": 0, "id+1": 1, "id-1": -1}
INDEX_OFFSETS = {"index": 0, "index+1": 1, "index-1": -1}


class PairedClasses(NamedTuple):
    """How the predictions' classes were read."""

    ids: list[Id]  # the truth's id for each. A name that it lacks is its own id
    meaning: str  # of the predictions' classes, as ``prediction_ids`` would say it
    inferred: tuple[str, ...] = ()


def pair_classes(
    annotations: RawAnnotations, catalog: Catalog, true_labels: Codes, options: DetectionOptions
) -> PairedClasses:
    """The predictions' classes are names, ids or indexes.

    ``true_labels`` are the objects' positions among the catalog's classes.
    """
    used = annotations.classes.values
    if not used:
        return PairedClasses([], "")
    names = _stated_names(annotations, catalog, options)
    if names is not None:
        return _by_name(annotations, catalog, true_labels, names)
    meaning = options.prediction_ids or _customary_meaning(annotations, catalog, options)
    if meaning in ID_OFFSETS or not _are_numbers(used):
        offset = ID_OFFSETS.get(meaning, 0)
        ids = [key - offset if isinstance(key, int) else key for key in used] if offset else used
        _require_known(annotations, catalog, ids)
        return PairedClasses(ids, "id")
    return _by_index(annotations, catalog, true_labels, options, meaning)


def _are_numbers(keys: list[Id]) -> bool:
    return all(type(key) is int for key in keys)


def _stated_names(
    annotations: RawAnnotations, catalog: Catalog, options: DetectionOptions
) -> list[str] | None:
    """The name of each predicted class; None if they are numbers."""
    used, kind = annotations.classes.values, annotations.class_kind
    if kind == "id" and annotations.class_names is not None:
        return _look_up(annotations, used, annotations.class_names, "categories")
    are_names = options.prediction_ids == "name"
    if kind == "name" and not are_names:
        are_names = not _are_numbers(used) or _are_names(annotations, catalog, options)
    return [str(key) for key in used] if are_names else None


def _by_index(
    annotations: RawAnnotations,
    catalog: Catalog,
    true_labels: Codes,
    options: DetectionOptions,
    meaning: str,
) -> PairedClasses:
    """An index is the truth's own, or one into a list of names, or one into the truth's ids."""
    indexes = _indexes(annotations, meaning)
    if _truth_has_same_indexes(annotations, catalog, options, meaning):
        _require_known(annotations, catalog, indexes)
        return PairedClasses(indexes, meaning)
    names = options.classes or annotations.class_names
    if names is not None and catalog.class_kind != "label":
        predicted_names = _look_up(annotations, indexes, names, "class names")
        return _by_name(annotations, catalog, true_labels, predicted_names)._replace(
            meaning=meaning
        )
    true_ids = list(catalog.classes)
    counts_from_one = meaning == "index+1" and true_ids == list(range(1, len(true_ids) + 1))
    if catalog.lists_all_classes and (options.prediction_ids or counts_from_one):
        what = f"categories of {catalog.source}"
        ids = _look_up(annotations, indexes, dict(enumerate(true_ids)), what)
        return PairedClasses(ids, "id" if counts_from_one else meaning)
    raise _unclear_numbers(annotations, catalog)


def _truth_has_same_indexes(
    annotations: RawAnnotations, catalog: Catalog, options: DetectionOptions, meaning: str
) -> bool:
    if catalog.class_kind == "label":
        return not catalog.lists_all_classes and meaning != "index"
    if catalog.class_kind != "index":
        return False
    predicted_names = annotations.class_names
    if options.classes or predicted_names in (None, catalog.classes):
        return True
    assert predicted_names is not None
    true_numerals_are_listed = set(catalog.classes.values()) <= set(predicted_names.values())
    truth_names_classes = catalog.lists_all_classes or (
        catalog.numerals_are_names and true_numerals_are_listed
    )
    return not truth_names_classes


def _unclear_numbers(annotations: RawAnnotations, catalog: Catalog) -> InputError:
    advice = ["Name them with --classes FILE (classes= in Python), from index 0."]
    if catalog.lists_all_classes:
        advice += _ways_to_count(annotations.classes.values, catalog.classes)
    elif catalog.class_kind == "label":
        advice = [
            (
                "If they are the ground truth's own labels, use"
                f" {option_flag('prediction_ids', 'id')}."
            )
        ]
    cause = f"{annotations.source} gives its classes as numbers, and their meaning is unknown."
    return InputError(cause, *advice)


def numerals_are_names(annotations: RawAnnotations, names: Mapping[Id, str], option: str) -> bool:
    """Whether classes such as 10 are some of these names, and not their indexes."""
    used = annotations.classes.values
    are_listed = {str(key) for key in used} <= set(names.values())
    if not are_listed or all(names.get(key) == str(key) for key in used):
        return False
    if annotations.numerals is not None:
        return annotations.numerals == "name"
    if not all(key in names for key in used):
        return True
    key = next(key for key in used if names[key] != str(key))
    raise InputError(
        f"{annotations.source} has the class {key}, which may be the name"
        f" {quote_for_message(str(key))} or the"
        f" index of {quote_for_message(names[key])}.",
        f"Say which, with {option_flag(option, 'name')} or {option_flag(option, 'index')}.",
    )


def _are_names(annotations: RawAnnotations, catalog: Catalog, options: DetectionOptions) -> bool:
    """The same for predictions, whose names may be the truth's own."""
    if options.prediction_ids is not None:
        return False
    names = options.classes or annotations.class_names
    if names is None and catalog.class_kind in ("name", "id"):  # there is nothing to index
        return {str(key) for key in annotations.classes.values} <= set(catalog.classes.values())
    return numerals_are_names(annotations, names or catalog.classes, "prediction_ids")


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


def _customary_meaning(
    annotations: RawAnnotations, catalog: Catalog, options: DetectionOptions
) -> str:
    """What the predictions' numbers are, by the custom of the two formats."""
    kind, true_kind = annotations.class_kind, catalog.class_kind
    if kind == "label":
        return "index" if true_kind == "name" or (true_kind == "id" and options.classes) else "id"
    if kind != "id":
        return "index"
    if not annotations.may_be_ultralytics and true_kind != "id":
        return "index" if true_kind == "name" else "id"
    is_ultralytics = annotations.may_be_ultralytics and annotations.by_stem
    if true_kind == "label" or (true_kind == "id" and not is_ultralytics):
        if true_kind == "id" and options.classes is not None:
            raise InputError(
                "classes (--classes) does not apply here: the predictions have category ids.",
                "If they are indexes into those names, add"
                f" {option_flag('prediction_ids', 'index')}.",
            )
        return "id"
    return _ultralytics_meaning(annotations.classes.values, catalog, options)


def _ultralytics_meaning(used: list[Id], catalog: Catalog, options: DetectionOptions) -> str:
    """Its predictions.json has the index plus 1, but COCO's ids on COCO itself."""
    numbers = list(map(_number, used))
    may_be_coco = catalog.class_kind != "id"
    if may_be_coco and min(numbers) > 0 and max(numbers) <= LAST_PLAIN_COCO_ID:
        return "index+1"  # both agree, so this batch settles nothing
    class_count = len(options.classes or ()) or max(map(_number, catalog.classes), default=0) + 1
    fits_coco = may_be_coco and class_count <= len(COCO_IDS) and set(used) <= set(COCO_IDS)
    has_shown_coco = max(numbers) > len(COCO_IDS) or catalog.settled.get("classes") == "coco"
    flags = " or ".join(option_flag("prediction_ids", meaning) for meaning in ("index+1", "coco"))
    meaning = "coco" if fits_coco and has_shown_coco else "index+1"
    return catalog.settle("classes", meaning, f"Say which, with {flags}.")


def _number(key: Id) -> int:
    return key if isinstance(key, int) else 0


def _indexes(annotations: RawAnnotations, meaning: str) -> list[Id]:
    used = annotations.classes.values
    if meaning == "coco":
        return _look_up(
            annotations, used, {key: index for index, key in enumerate(COCO_IDS)}, "ids of COCO"
        )
    if meaning == "index+1" and 0 in used:
        cause = "its class is 0, but Ultralytics writes the index plus 1."
        option = option_flag("prediction_ids", "index")
        advice = f"If they count from 0, as older versions wrote them, use {option}."
        raise annotations.fault(annotations.classes.codes == used.index(0), cause, advice)
    return [_number(key) - INDEX_OFFSETS[meaning] for key in used]


def _look_up(
    annotations: RawAnnotations, keys: list[Id], names: Mapping[Any, T], what: str
) -> list[T]:
    rows = np.array([key not in names for key in keys])[annotations.classes.codes]
    if rows.any():
        wrong = quote_for_message(annotations.classes.at(int(np.argmax(rows))))
        raise annotations.fault(rows, f"class {wrong} is not among the {len(names):,} {what}.")
    return [names[key] for key in keys]


def _by_name(
    annotations: RawAnnotations, catalog: Catalog, true_labels: Codes, names: list[str]
) -> PairedClasses:
    classes = catalog.classes
    only_numbers = all(name == str(key) and type(key) is int for key, name in classes.items())
    if classes and only_numbers and not all(type(as_id(name)) is int for name in names):
        cause = f"{annotations.source} names its classes, but {catalog.source} only numbers them."
        raise InputError(
            cause, "Give the ground truth's names with --classes FILE (classes= in Python)."
        )
    found: list[Id] = []
    inferred = []
    for name in names:
        candidates = catalog.class_finder.find(name)
        if len(candidates) > 1:  # exports often repeat a name for an unused parent category
            ids = list(classes)
            present = {ids[label] for label in set(true_labels.tolist())}
            candidates = [key for key in candidates if key in present] or candidates[:1]
        if len(candidates) > 1:
            cause = f"{catalog.source} has several classes called {quote_for_message(name)}."
            raise InputError(cause, "Give each its own name, or use predictions that have ids.")
        if candidates and folded(classes[candidates[0]]) != folded(name):
            inferred.append(
                f"The class {quote_for_message(name)} was read as"
                f" {quote_for_message(classes[candidates[0]])}."
            )
        found.append(candidates[0] if candidates else name)
    return PairedClasses(found, "name", tuple(inferred))


def _require_known(annotations: RawAnnotations, catalog: Catalog, keys: list[Id]) -> None:
    is_open = not catalog.lists_all_classes and catalog.class_kind != "name"
    if is_open or catalog.classes.keys() >= set(keys):
        return
    rows = np.array([key not in catalog.classes for key in keys])[annotations.classes.codes]
    wrong = quote_for_message(annotations.classes.at(int(np.argmax(rows))))
    ids, used = list(catalog.classes), annotations.classes.values
    advice = _ways_to_count(used, catalog.classes)
    advice = advice or ["Use the ground truth's own ids, or add the missing categories there."]
    cause = f"category {wrong} is not among the categories of {catalog.source}."
    raise annotations.fault(
        rows,
        cause,
        f"The predictions have {_extent(used)}; the ground truth has {_extent(ids)}.",
        *advice,
    )


def _extent(ids: list[Id]) -> str:
    if len(ids) > 3 and all(isinstance(key, int) for key in ids):
        return f"{counted(len(ids), 'id')} from {min(ids)} to {max(ids)}"
    return listed(ids, 4) or "none"

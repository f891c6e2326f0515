"""Whether the labels of arrays are read as names or as numbers, which all batches must share."""

from collections.abc import Iterator, Mapping

import numpy as np

from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id, positions_of
from snellen.formats.class_names import ClassFinder, two_spellings
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations
from snellen.formats.objects.dict_columns import ImageDicts
from snellen.formats.objects.field_names import plain_name
from snellen.formats.objects.in_memory.converted_images import ConvertedImage

ADVICE = (
    "Give the names of the ground truth's classes with classes=, in the order of their numbers."
)


def are_converted(images: ImageDicts) -> bool:
    """Whether they came from another library's objects."""
    return bool(images) and isinstance(images[0], ConvertedImage)


def with_names_as_labels(images: ImageDicts) -> ImageDicts:
    """Objects such as Ultralytics' ``Results`` have both."""
    if not are_converted(images):
        return images
    return [
        image.with_names_as_labels() if isinstance(image, ConvertedImage) else image
        for image in images
    ]


def has_class_names(catalog: Catalog) -> bool:
    """Whether a truth does more than number its classes."""
    return any(name != str(key) or type(key) is str for key, name in catalog.classes.items())


def number_by_classes(truth: RawAnnotations, classes: Mapping[Id, str]) -> None:
    """Give true names their ids in the option ``classes``."""
    finder = ClassFinder(classes)
    ids = []
    for code, name in enumerate(truth.classes.values):
        found = finder.find(str(name))
        if len(found) != 1:
            cause = f"label {quote_for_message(name)} is not one of the {len(classes):,} classes."
            raise truth.fault(truth.classes.codes == code, cause)
        ids.append(found[0])
    positions = positions_of(list(dict.fromkeys(ids)))
    codes = np.array([positions[key] for key in ids], np.int32)
    truth.classes, truth.class_kind = Keys(list(positions), codes[truth.classes.codes]), "label"


class LabelHistory:
    """What the labels of the batches so far have been."""

    def __init__(self) -> None:
        self.kind = ""  # "name" or "label", once there has been an object
        self._names: set[str] = set()
        self._numbered_names: set[tuple[Id, str]] = set()

    def add_batch(self, *sides: RawAnnotations, checks_spelling: bool = False) -> None:
        """Refuse names beside numbers. Nothing is recorded of a batch that is refused."""
        kind, names = self.kind, self._names
        for side in sides:
            if not len(side):
                continue
            if kind and side.class_kind != kind:
                here, others = ("numbers", "names") if kind == "name" else ("names", "numbers")
                cause = f"The labels of {side.source} are {here}, but other labels are {others}."
                raise InputError(cause, "Use names or numbers throughout.", ADVICE)
            kind = side.class_kind
            if kind == "name" and checks_spelling:
                names = names | set(map(str, side.classes.values))
        spellings = two_spellings(sorted(names)) if len(names) > len(self._names) else None
        if spellings is not None:
            first, second = map(quote_for_message, spellings)
            cause = f"The labels have both {first} and {second}."
            raise InputError(cause, "If they are one class, use one spelling.", ADVICE)
        self.kind, self._names = kind, names

    def require_same_numbering(self, truth: ImageDicts, predictions: ImageDicts) -> None:
        """Where objects number and name their classes, both sides must do so alike."""
        pairs = self._numbered_names | {*_numbered_names(truth), *_numbered_names(predictions)}
        if len(pairs) == len(self._numbered_names):
            return
        by_number: dict[Id, tuple[Id, str]] = {}
        by_name: dict[str, tuple[Id, str]] = {}
        for number, name in sorted(pairs, key=str):
            pair = number, name
            for other in by_number.setdefault(number, pair), by_name.setdefault(name, pair):
                if other != pair:
                    raise InputError(
                        f"The classes are numbered in two ways: {number} is"
                        f" {quote_for_message(name)}, and {other[0]} is"
                        f" {quote_for_message(other[1])}.",
                        f"{ADVICE} Labels then pair by name.",
                        'To pair the numbers as they are, use prediction_ids="id".',
                    )
        self._numbered_names = pairs


def _numbered_names(images: ImageDicts) -> Iterator[tuple[Id, str]]:
    for image in images:
        if isinstance(image, ConvertedImage) and image.label_names is not None:
            numbers = np.asarray(image["labels"]).tolist()
            yield from zip(numbers, map(plain_name, image.label_names), strict=False)

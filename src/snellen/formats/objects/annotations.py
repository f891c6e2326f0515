"""What every detection reader returns: a source's objects, in its own terms."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.ids import Id, positions_of
from snellen.core.kernels.grouping_kernel import distinct, look_up
from snellen.formats.class_names import ClassFinder
from snellen.formats.objects.field_names import respellings, respelt
from snellen.formats.pairing.image_names import SampleNames, image_path
from snellen.geometry.masks.encoded import Masks
from snellen.geometry.masks.outlines import Outlines

ShapeKind = Literal["box", "mask", "keypoints", "rotated"]  # what a reader is asked to bring

# What a class's key is: a category's id, an array's label, a position in a list, or a name.
ClassKind = Literal["id", "label", "index", "name"]

ROW_BYTES = 48  # of a box, a score, an image and a class


class Keys(NamedTuple):
    """A column of ids: row ``i`` has the id ``values[codes[i]]``."""

    values: list[Id]
    codes: Codes

    @classmethod
    def of(cls, numbers: Rows) -> Self:
        """From a column of whole numbers."""
        values, codes = distinct(numbers)
        return cls(values.tolist(), codes)

    @classmethod
    def of_texts(cls, texts: list[str], convert: Callable[[str], Id]) -> Self:
        """From a column of text, converting each spelling once."""
        positions: dict[Id, int] = {}
        codes = {
            text: positions.setdefault(convert(text), len(positions))
            for text in dict.fromkeys(texts)
        }
        return cls(
            list(positions), np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts))
        )

    def at(self, row: int) -> Id:
        """One row's id."""
        return self.values[int(self.codes[row])]

    def positions_in(self, positions: Mapping[Id, int]) -> Codes:
        """The position of each row's id; -1 where it has none."""
        found = map(positions.get, self.values, repeat(-1))
        by_code = np.fromiter(found, np.int32, len(self.values))
        return np.asarray(look_up(by_code, self.codes))


class LabellingProject(NamedTuple):
    """An export that lists every image, and whose class names were chosen from a list."""

    file_names: list[str]  # of each image, as they are written
    unlabelled: frozenset[Id] = frozenset()  # images that nobody has looked at yet
    has_upload_prefixes: bool = False


@dataclass(eq=False, repr=False)
class Catalog:
    """The images and classes that a truth declares."""

    source: str
    image_ids: list[Id]
    sizes: Floats  # width and height; NaN where unknown
    classes: dict[Id, str]
    lists_all_classes: bool = True  # otherwise predictions may bring more
    class_kind: ClassKind = "id"
    class_groups: dict[Id, str] = field(default_factory=dict)  # LVIS's frequencies
    omits_empty_images: bool = False
    project: LabellingProject | None = None
    details: list[Any] = field(default_factory=list)  # each image's Coverage or crowd index
    settled: dict[str, str] = field(default_factory=dict)  # see settle; the parts share it
    entries: Callable[[], list[dict[str, Any]]] = list  # loads COCO's own, one for each image
    names: bytes = b""  # JSON: a list with each image's "id" and "file_name"
    numerals_are_names: bool = False  # by the format, though they may serve as indexes
    is_folder: bool = False  # the ids are paths within the folder that the user gave
    keypoint_shape: tuple[int, int] | None = None  # of YOLO's poses: points, and numbers for each
    # Of a data.yaml: each id by its name in a run's labels, and each image's file.
    saved_names: dict[Id, Id] | None = None
    image_files: list[str] | None = None
    check_sizes: Callable[[], object] = tuple  # to be called before fractions are scaled
    inferred: tuple[str, ...] = ()

    @cached_property
    def positions(self) -> dict[Id, int]:
        """Each image's position."""
        return positions_of(self.image_ids)

    @cached_property
    def image_names(self) -> SampleNames:
        """Each image's file, or its id if it names none."""
        paths = list(self.image_ids)
        entries = self.entries()
        new_names = respellings(set().union(*entries), ["file_name"])
        for position, entry in enumerate(entries):
            fields = respelt(entry, new_names) if new_names else entry
            name = fields.get("file_name") or fields.get("coco_url")
            if isinstance(name, str):
                paths[position] = image_path(name)
        if not self.is_folder and not entries:
            paths = [image_path(path) if isinstance(path, str) else path for path in paths]
        return SampleNames(self.source, paths, "folder" if self.is_folder else "written")

    @cached_property
    def class_finder(self) -> ClassFinder:
        """Finds the classes by name."""
        return ClassFinder(self.classes)

    def of_images(self, positions: Rows) -> Self:
        """Some of the images, with all of the classes."""
        chosen = positions.tolist()
        return replace(
            self,
            image_ids=[self.image_ids[position] for position in chosen],
            sizes=self.sizes[positions],
            details=[self.details[position] for position in chosen] if self.details else [],
            entries=list,
            image_files=None,
        )

    def settle(self, subject: str, meaning: str, advice: str) -> str:
        """Record how a batch's ``subject`` is read. All batches must be read alike."""
        earlier = self.settled.setdefault(subject, meaning)
        if earlier != meaning:
            cause = (
                f'The {subject} of this batch were read as "{meaning}", but those of earlier'
                f' batches were read as "{earlier}".'
            )
            raise InputError(cause, advice)
        return meaning


@dataclass(eq=False, repr=False, slots=True)
class RawAnnotations:
    """One side as it was read, with a row for each object. What a source lacks is None."""

    source: str
    noun: str  # what a row is called in messages
    images: Keys
    classes: Keys
    _: KW_ONLY
    catalog: Catalog | None = None  # where the source lists its images and classes, as COCO does

    # How the images are named.
    by_stem: bool = False  # their keys are paths or stems of files, not ids
    paired_by: str = ""  # "id" or "name", where the keys could have been either
    is_open_images: bool = False  # a table in that data set's format
    file_names: Keys | None = None  # that COCO results give beside their ids
    files: list[Id] | None = None  # of a folder with a file for each image, the empty ones too
    omits_empty_images: bool = False  # of such a folder: those images may have no file
    project: LabellingProject | None = None
    image_sizes: Floats | None = None  # width and height for each of ``image_ids``, or NaN

    # How the classes are named.
    class_kind: ClassKind = "id"
    numerals: ClassKind | None = None  # what a class such as 10 is, if the format says
    class_names: dict[Id, str] | None = None  # where the source has its own
    may_be_ultralytics: bool = False  # COCO results, whose form Ultralytics borrows

    # What the coordinates mean.
    box_format: str = "xywh"  # the source's custom
    format_is_fixed: bool = False  # otherwise the user may state another
    is_coco_truth: bool = False  # only an option for the truth alone changes its box format
    fractions: bool | None = None  # whether they are; None leaves it to the user

    # The columns.
    boxes: Floats | None = None
    boxless: Flags | None = None  # rows whose box is to come from their mask or pose
    scores: Floats | None = None
    areas: Floats | None = None  # NaN where not given
    crowd: Flags | None = None
    ignore: Flags | None = None
    difficult: Flags | None = None
    repeats: Flags | None = None  # rows that say again what an earlier one of their file says
    corners: Floats | None = None  # of quadrilaterals
    masks: Masks | Outlines | None = None
    poses: Floats | None = None
    keypoint_shape: tuple[int, int] | None = None  # see ``Catalog``
    labelled_points: Floats | None = None  # as true poses declare; NaN where they do not

    locate: Callable[[int], str] | None = None  # a row's place, if it is not just numbered
    inferred: tuple[str, ...] = ()  # what the reader skipped or inferred
    notes: tuple[str, ...] = ()  # what the user is warned of

    def __len__(self) -> int:
        return len(self.images.codes)

    @property
    def image_ids(self) -> list[Id]:
        """Every image that the source names, with or without objects."""
        return self.images.values if self.files is None else self.files

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        total = ROW_BYTES * len(self.images.codes)
        if self.poses is not None:
            total += self.poses.nbytes
        if isinstance(self.masks, Masks):
            total += self.masks.text.nbytes
        return total

    def stated_sizes(self) -> Floats:
        """``image_sizes``, or NaN for every image."""
        if self.image_sizes is None:
            return np.full((len(self.image_ids), 2), np.nan)
        return self.image_sizes

    def set_corners(self, corners: Floats) -> None:
        """Hold quadrilaterals, whose format is then not open to choice."""
        self.corners, self.format_is_fixed = np.array(corners, np.float64, order="C"), True

    def flags(self, values: Floats, name: str) -> Flags:
        """A column that must hold only 0 and 1."""
        flags: Flags = values == 1
        if np.count_nonzero(flags) != np.count_nonzero(values):
            wrong = ~flags & (values != 0)
            raise self.fault(wrong, f'"{name}" is {values[wrong][0]:g}, but must be 0 or 1.')
        return flags

    def fault(self, rows: int | np.bool_ | Flags, cause: str, *advice: str) -> InputError:
        """An error at a row, or at the first of those marked, saying how many there are."""
        row = int(np.argmax(rows) if isinstance(rows, np.ndarray) else rows)
        extent = extent_of(rows, self.noun) if isinstance(rows, np.ndarray) else ""
        place = self.locate(row) if self.locate else f"{self.source}, {self.noun} {row + 1:,}"
        return InputError(
            f"{place} (image {quote_for_message(self.images.at(row))}): {cause}", extent, *advice
        )


def known_sizes(sizes: Floats) -> Floats:
    """Widths and heights, with NaN for any that cannot be an image's."""
    return np.where(((sizes > 0) & np.isfinite(sizes)).all(axis=1, keepdims=True), sizes, np.nan)


def extent_of(marked: Flags, noun: str) -> str:
    """How widespread a fault is."""
    count = int(np.count_nonzero(marked))
    return (
        f"This is the case for {count:,} of {counted(len(marked), noun)}."
        if len(marked) > 1
        else ""
    )

"""Regions of text: ICDAR's folders and zips, PaddleOCR's files, and what a program holds."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows, as_array, offsets_of
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.core.options import option_flag
from snellen.formats.folders import LITTER, Folder, ending_of, stem_id
from snellen.formats.objects.field_names import respellings, respelt
from snellen.formats.objects.other_annotations import naming_other_formats
from snellen.formats.pairing.image_names import Origin, image_path, shortest_ids
from snellen.formats.pairing.patterns import list_files, names_many_files
from snellen.formats.source import is_path
from snellen.formats.text_files import is_number, not_utf8, numbers_of, read_text
from snellen.geometry.polygons import Polygons

IGNORED = "###"
MOST_POINTS = 5000  # of one region
FARTHEST = 1e9
PREFIX = re.compile(r"^(gt|poly_gt|res)_", re.IGNORECASE)
SUPPORTED = "a folder or .zip with a .txt of points for each image, and PaddleOCR's label files"
FIELDS = ("points", "transcription", "text")
MORE_NUMBERS = re.compile(r"(\s*-?\d+(\.\d*)?\s*(,|$)){4}")


class Regions(NamedTuple):
    """All the regions of one side, image by image."""

    name: str
    images: list[Id] | None  # None where they go by position
    counts: list[int]  # of each image's regions
    polygons: Polygons
    texts: list[str]
    place: Callable[[int], str]
    origin: Origin = "ids"  # of the images' names; those in a zip are "written"
    inferred: tuple[str, ...] = ()


class RegionFormat(NamedTuple):
    """What is asked of one side."""

    is_truth: bool
    needs_text: bool
    any_polygons: bool


def read_regions(given: Any, name: str, rules: RegionFormat) -> Regions:
    """Text is in NFC, and every point is checked."""
    if is_path(given):
        with naming_other_formats(given, SUPPORTED):
            regions = _of_path(os.fspath(given), rules)
    elif isinstance(given, Mapping):
        regions = _of_objects(name, as_ids(given), given.values(), rules)
    else:
        regions = _of_objects(name, None, given, rules)
    points, offsets = regions.polygons
    sizes = np.diff(offsets)
    has_wrong_size = (sizes < 3) | (sizes > MOST_POINTS)
    if has_wrong_size.any():
        row = int(has_wrong_size.argmax())
        cause = f"it has {sizes[row]:,} points, but a region has from 3 to {MOST_POINTS:,}."
        raise InputError(f"{regions.place(row)}: {cause}")
    is_near = (abs(points) <= FARTHEST).all(axis=1)
    if not is_near.all():
        place = regions.place(_owner_of(int(is_near.argmin()), offsets))
        raise InputError(f"{place}: a coordinate is NaN, or beyond the limit of {FARTHEST:g}.")
    return regions


def _owner_of(position: int, offsets: Rows) -> int:
    """Which of the runs that start at these offsets holds a position."""
    return int(offsets.searchsorted(position, "right")) - 1


def _of_one_file(name: str, rules: RegionFormat) -> Regions:
    """PaddleOCR's list of images, or one image's lines."""
    text = read_text(name)
    if re.search(r"\t\s*\[|\A\s*\Z", text):
        return _of_paddle(name, text, rules)
    stem = os.path.splitext(os.path.basename(name))[0]
    return _of_files(name, [(name, text)], [stem], rules)


def _of_path(name: str, rules: RegionFormat) -> Regions:
    others: list[str] = []
    if names_many_files(name):
        folder = list_files(name, [".txt"])
        files = [(path, read_text(path)) for path in folder.paths.values()]
        paths, others = list(folder.paths), folder.others
        regions = _of_files(name, files, paths, rules)._replace(origin="folder")
    elif ending_of(name) == ".zip":
        files, paths, others = _zipped(name)
        regions = _of_files(name, files, paths, rules)
    else:
        regions = _of_one_file(name, rules)
    if others and not regions.images:
        raise InputError(f"{name} has no .txt files, only {listed(others, 3)}.", "Check the path.")
    if others:
        regions = regions._replace(inferred=(Folder(name, {}, others).skipped_line(),))
    if rules.is_truth and regions.origin == "written" and regions.images:
        regions = regions._replace(images=shortest_ids(regions.images))
    return regions


def _zipped(name: str) -> tuple[list[tuple[str, str]], list[Id], list[str]]:
    """Each text file's place and content, their paths without extensions, and the other files."""
    from snellen.formats.archives import Archive

    files, paths, others = [], list[Id](), []
    with Archive(name) as archive:
        for member in archive.names:
            path = member.replace("\\", "/").removeprefix("./")
            parts = path.lower().split("/")
            if not parts[-1] or parts[-1].startswith(".") or not LITTER.isdisjoint(parts):
                continue
            if ending_of(path) != ".txt":
                others.append(f"{name}/{path}")
                continue
            try:
                text = archive.read(member).decode().removeprefix("\ufeff")
            except UnicodeError:
                raise not_utf8(f"{name}/{path}") from None
            files.append((f"{name}/{path}", text.replace("\r\n", "\n").replace("\r", "\n")))
            paths.append(os.path.splitext(path)[0])
    return files, paths, others


def _images(paths: list[Id], places: list[str]) -> list[Id]:
    images: dict[Id, str] = {}
    for path, place in zip(paths, places, strict=True):
        folder, slash, stem = str(path).rpartition("/")
        key = stem_id(folder + slash + PREFIX.sub("", stem))
        if key in images:
            cause = f"The image {quote_for_message(key)} is in {images[key]} and again in {place}."
            raise InputError(cause, "Keep one.")
        images[key] = place
    return list(images)


def _of_files(
    name: str, files: list[tuple[str, str]], paths: list[Id], rules: RegionFormat
) -> Regions:
    each = [unicodedata.normalize("NFC", text).split("\n") for _, text in files]
    filled = [[line for line in lines if line and not line.isspace()] for lines in each]
    lines = [line for part in filled for line in part]
    counts = list(map(len, filled))

    def place(row: int) -> str:
        starts = offsets_of(counts)
        file = _owner_of(row, starts)
        numbers = [number for number, line in enumerate(each[file], 1) if line.strip()]
        return f"{files[file][0]}, line {numbers[row - starts[file]]:,}"

    if rules.any_polygons and rules.is_truth and lines and all(map(_is_bare, lines)):
        cause = f"No line of {name} has a text after its points, but true polygons need one."
        raise InputError(cause, "End each line with a comma and its text, or with a comma alone.")
    sizes = [_numbers_in(line, rules) for line in lines] if rules.any_polygons else [8] * len(lines)
    fields, texts = _fields_and_texts(lines, sizes, rules.needs_text, place)
    if not rules.any_polygons:
        _refuse_longer_polygons(name, texts)
    ends = offsets_of(sizes)
    points = numbers_of(fields, lambda at: place(_owner_of(at, ends)))
    images = _images(paths, [place for place, _ in files])
    texts = [unquoted(text) for text in texts]
    return Regions(
        name, images, counts, Polygons(points.reshape(-1, 2), ends // 2), texts, place, "written"
    )


def _fields_and_texts(
    lines: list[str], sizes: list[int], needs_text: bool, place: Callable[[int], str]
) -> tuple[list[str], list[str]]:
    """All lines' coordinates, end to end, and each line's text."""
    fields, texts = [], []
    text_count = 1 if needs_text else 0
    for row, (line, size) in enumerate(zip(lines, sizes, strict=True)):
        parts = line.split(",", size)
        if len(parts) < size + text_count:
            corners = "x1,y1,x2,y2,x3,y3,x4,y4"
            raise InputError(
                f"{place(row)}: {quote_for_message(line)} has {len(parts)} fields.",
                f"A line is {corners},text." if needs_text else f"A line is {corners}.",
            )
        texts.append(parts.pop().strip() if len(parts) > size else "")
        fields += parts
    return fields, texts


def _refuse_longer_polygons(name: str, texts: list[str]) -> None:
    numeric = [text for text in texts if "," in text and MORE_NUMBERS.match(text)]
    if 2 * len(numeric) > len(texts):
        cause = f"Most lines of {name} have more numbers after their four points."
        raise InputError(cause, f"If they are polygons, give {option_flag('polygons')}.")


def _is_bare(line: str) -> bool:
    return line.count(",") % 2 == 1 and all(map(is_number, line.split(",")))


def _numbers_in(line: str, rules: RegionFormat) -> int:
    """The longest even run of leading numbers that leaves a field for any text that is needed."""
    fields = line.split(",")
    if rules.is_truth or rules.needs_text:
        fields.pop()
    count = next((at for at, field in enumerate(fields) if not is_number(field)), len(fields))
    return count - count % 2


def unquoted(text: str) -> str:
    """A text without the double quotes around it, if it has them."""
    if text[:1] != '"' or len(text) < 2 or text[-1] != '"':
        return text
    return re.sub(r'\\(["\\])', r"\1", text[1:-1])


def _of_paddle(name: str, text: str, rules: RegionFormat) -> Regions:
    stems, places, images = [], [], []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            path, _, listing = line.partition("\t")
            places.append(f"{name}, line {number:,}")
            stems.append(image_path(path.strip()))
            try:
                images.append(json.loads(listing))
            except (RecursionError, ValueError) as error:
                cause = f"{places[-1]}: it is not a path, a tab and a JSON list: {error}."
                raise InputError(cause) from None
    regions = _of_objects(name, _images(stems, places), images, rules)
    return regions._replace(
        origin="written",
        texts=[IGNORED if rules.is_truth and text == "*" else text for text in regions.texts],
    )


def _of_objects(name: str, ids: list[Id] | None, images: Any, rules: RegionFormat) -> Regions:
    outlines: list[Floats] = [np.empty((0, 2))]
    counts, texts, places = list[int](), list[str](), list[tuple[int, int]]()

    def place(row: int) -> str:
        image, number = places[row]
        return f"{name}, image {quote_for_message(ids[image] if ids else image)}, region {number:,}"

    try:
        for image, regions in enumerate(images):
            if isinstance(regions, str | Mapping):
                raise TypeError
            counts.append(len(regions))
            for number, region in enumerate(regions, 1):
                places.append((image, number))
                points, text = _region(region, place(len(texts)), rules)
                outlines.append(points)
                texts.append(text)
    except TypeError:
        advice = 'Give a list of regions for each image: points, or {"points": ..., "text": ...}.'
        raise InputError(f"{name} does not hold regions.", advice) from None
    offsets = offsets_of([len(each) for each in outlines[1:]])
    return Regions(name, ids, counts, Polygons(np.concatenate(outlines), offsets), texts, place)


def _region(region: Any, place: str, rules: RegionFormat) -> tuple[Array, str]:
    text = None
    if isinstance(region, Mapping):
        if "points" not in region or not ("transcription" in region or "text" in region):
            region = respelt(region, respellings(region, FIELDS))
        region, text = region.get("points"), region.get("transcription", region.get("text"))
    points = as_array(region, f"{place}: the points")
    if points.shape[1:] not in ((), (2,), (1, 2)) or points.size % 2:
        raise InputError(f"{place}: its points have the shape {list(points.shape)}, not K x 2.")
    if not isinstance(text, str) and (text is not None or rules.needs_text):
        raise InputError(f'{place}: it has no "transcription" or "text" that is a string.')
    return points.reshape(-1, 2), unicodedata.normalize("NFC", text or "").strip()

"""PASCAL VOC folders: an XML file for each image."""

import contextlib
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.workers import Workers
from snellen.formats.folders import stem_id
from snellen.formats.listing import Keys, Listing, Shape, Side
from snellen.formats.source import unreadable
from snellen.formats.text import is_number, numbers_of

CORNERS = ("xmin", "ymin", "xmax", "ymax")
ROTATION = "attributes/attribute[name='rotation']/value"  # as CVAT writes it
FLAG_WORDS = {"": "0", "false": "0", "true": "1", "unspecified": "0"}


def read_voc(
    source: str, paths: dict[Id, str], predicted: bool, shape: Shape, workers: Workers
) -> Side:
    """Only an annotation's own objects are read, not their parts."""
    if shape not in ("box", "rotated"):
        raise InputError(f"{source} holds boxes, so it has no {shape} to score.")
    files = list(paths.values())
    sizes = np.full((len(files), 2), np.nan)
    owners: list[tuple[int, int]] = []  # each row's file, and its position among the objects there
    names: list[str] = []
    fields: list[Any] = []

    def place(row: int) -> str:
        return _place(files[owners[row][0]], owners[row][1])

    for file, root in enumerate(
        Workers(1, workers.progress).each(_parse, files, f"reading {source}")
    ):
        sides = [root.findtext(f"size/{side}", "") for side in ("width", "height")]
        if all(map(is_number, sides)):
            sizes[file] = [float(side) for side in sides]
        for position, element in enumerate(root.findall("object")):
            owners.append((file, position))
            box, name = element.find("bndbox"), element.findtext("name", "").strip()
            last = (
                _score(element) if predicted else element.findtext("difficult", "").strip().lower()
            )
            own = [None] if box is None else [box.findtext(corner) for corner in CORNERS]
            if not name or None in own or last is None:
                lacking = "<name>" if not name else "whole <bndbox>" if None in own else "<score>"
                raise InputError(f"{place(len(names))}: the object has no {lacking}.")
            if shape == "rotated" and element.findtext(ROTATION, "").strip().strip("0."):
                advice = "Export rotated boxes as DOTA or YOLO corners."
                raise InputError(f"{place(len(names))}: its rotation is not read.", advice)
            names.append(name)
            fields += [*own, last if predicted else FLAG_WORDS.get(last, last)]
    numbers = numbers_of(fields, lambda at: place(at // 5)).reshape(-1, 5)
    stems = list(paths)
    used = Keys.of(np.array([file for file, _ in owners], np.int64))
    listing = Listing(
        source,
        "prediction" if predicted else "object",
        Keys([stems[int(file)] for file in used.values], used.codes),
        Keys.of_texts(names, stem_id),
        by_stem=True,
        class_kind="name",
        box_format="xyxy",
        format_is_fixed=True,
        fractions=False,
        boxes=np.ascontiguousarray(numbers[:, :4]),
        locate=place,
    )
    if predicted:
        listing.scores = numbers[:, 4].copy()
    else:
        listing.difficult = listing.flags(numbers[:, 4], "difficult")
    return Side(listing, stems, sizes)


def _score(element: ElementTree.Element) -> str | None:
    return element.findtext("score") or element.findtext("confidence")


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read().lstrip(b" \t\r\n")
    except OSError as error:
        raise unreadable(path, error) from None


def _parse(path: str) -> ElementTree.Element:
    content = _content(path)
    if b"<!ENTITY" in content.replace(b"\0", b""):  # without the zeros, this finds UTF-16 too
        raise InputError(
            f"{path} declares XML entities, which are refused.", "Remove its <!DOCTYPE>."
        )
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None
    if root.tag != "annotation":
        raise InputError(f"{path} is not VOC XML: its root is <{root.tag}>, not <annotation>.")
    return root


def _place(path: str, position: int) -> str:
    """An object's file and line. ElementTree keeps no lines, so the file is parsed again."""
    parser, lines, open_tags = expat.ParserCreate(), [], []

    def start(tag: str, _: object) -> None:
        open_tags.append(tag)
        if tag == "object" and len(open_tags) == 2:
            lines.append(parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open_tags.pop()
    with contextlib.suppress(expat.ExpatError):
        parser.Parse(_content(path), True)
    return f"{path}, line {lines[position]:,}"

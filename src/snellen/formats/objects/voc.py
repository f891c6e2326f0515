"""PASCAL VOC folders: an XML file for each image."""

import contextlib
import re
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind, Side
from snellen.formats.objects.field_names import plain_name, respellings
from snellen.formats.source import unreadable
from snellen.formats.text_files import is_number, numbers_of

CORNERS = ("xmin", "ymin", "xmax", "ymax")
ROTATION = "attributes/attribute[name='rotation']/value"  # as CVAT writes it
FLAG_WORDS = {"": "0", "false": "0", "true": "1", "no": "0", "yes": "1", "unspecified": "0"}
TAGS = frozenset(
    {"annotation", "size", "width", "height", "object", "name", "bndbox", *CORNERS}
    | {"difficult", "score", "confidence"}
)
# The standard's other tags, which need no second look.
PLAIN_TAGS = TAGS | {"folder", "filename", "path", "source", "database", "image", "depth"}
PLAIN_TAGS |= {"segmented", "pose", "truncated", "occluded", "part"}
DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,80}encoding\s*=\s*["']([\w.-]{1,40})["']""")
EXPAT_ENCODINGS = ("utf-8", "utf-16", "iso-8859-1", "us-ascii")


def read_voc(
    source: str, paths: dict[Id, str], predicted: bool, shape: ShapeKind, workers: Workers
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
    listing = RawAnnotations(
        source,
        "prediction" if predicted else "object",
        Keys([stems[int(file)] for file in used.values], used.codes),
        Keys.of_texts(names, stem_id),
        by_stem=True,
        class_kind="name",
        numerals="name",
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
    """The parser reads few encodings, so a file that declares another is put in UTF-8."""
    try:
        with open(path, "rb") as file:
            content = file.read().lstrip(b" \t\r\n")
    except OSError as error:
        raise unreadable(path, error) from None
    declared = DECLARED_ENCODING.match(content)
    if declared is None or declared[1].decode().lower() in EXPAT_ENCODINGS:
        return content
    encoding = declared[1].decode()
    try:
        return content.decode(encoding).replace(encoding, "utf-8", 1).encode()
    except (LookupError, ValueError):
        raise InputError(
            f'{path} declares the encoding "{encoding}", but cannot be read in it.',
            "Declare the encoding that it was saved in.",
        ) from None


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
    other_tags = {element.tag for element in root.iter()} - PLAIN_TAGS
    if other_tags and (new_names := respellings(other_tags, TAGS)):
        for element in root.iter():
            element.tag = new_names.get(element.tag, element.tag)
    if root.tag != "annotation":
        raise InputError(f"{path} is not VOC XML: its root is <{root.tag}>, not <annotation>.")
    if root.find("object") is None and root.find("*//bndbox") is not None:
        raise InputError(
            f"{path} has boxes, but no <object> directly within <annotation>.",
            "Write each as <annotation><object><name> and <bndbox>.",
        )
    return root


def _place(path: str, position: int) -> str:
    """An object's file and line. ElementTree keeps no lines, so the file is parsed again."""
    parser, lines, open_tags = expat.ParserCreate(), [], []

    def start(tag: str, _: object) -> None:
        open_tags.append(tag)
        if plain_name(tag) == "object" and len(open_tags) == 2:
            lines.append(parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open_tags.pop()
    with contextlib.suppress(expat.ExpatError):
        parser.Parse(_content(path), True)
    return f"{path}, line {lines[position]:,}"

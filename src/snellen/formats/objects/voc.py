"""PASCAL VOC folders: an XML file for each image."""

import contextlib
from functools import partial
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from snellen.core.errors import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.field_names import plain_name, respellings
from snellen.formats.objects.request import ReadRequest
from snellen.formats.objects.xml_files import parse_xml, xml_bytes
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


def read_voc(request: ReadRequest) -> RawAnnotations:
    """Only an annotation's own objects are read, not their parts."""
    request.require_boxes()
    paths, stems = list(request.folder.paths.values()), list(request.folder.paths)
    sizes = np.full((len(paths), 2), np.nan)
    owners: list[tuple[int, int]] = []  # each row's file, and its position among the objects there
    names: list[str] = []
    fields: list[str] = []  # five for each row
    one_thread = Workers(1, request.workers.progress)
    for file, root in enumerate(one_thread.each(_parse, paths, f"reading {request.source}")):
        sides = [root.findtext(f"size/{side}", "") for side in ("width", "height")]
        if all(map(is_number, sides)):
            sizes[file] = [float(side) for side in sides]
        for position, element in enumerate(root.findall("object")):
            try:
                name, row = _name_and_fields(element, request)
            except _ObjectError as error:
                cause, *advice = error.args
                raise InputError(f"{_place(paths[file], position)}: {cause}", *advice) from None
            owners.append((file, position))
            names.append(name)
            fields += row

    place = partial(_place_of_row, paths, owners)
    numbers = numbers_of(fields, lambda at: place(at // 5)).reshape(-1, 5)
    used_files = Keys.of(np.array([file for file, _ in owners], np.int64))
    annotations = RawAnnotations(
        request.source,
        request.noun,
        Keys([stems[int(file)] for file in used_files.values], used_files.codes),
        Keys.of_texts(names, stem_id),
        by_stem=True,
        files=stems,
        image_sizes=sizes,
        class_kind="name",
        numerals="name",
        box_format="xyxy",
        format_is_fixed=True,
        fractions=False,
        boxes=np.ascontiguousarray(numbers[:, :4]),
        locate=place,
    )
    if request.is_prediction:
        annotations.scores = numbers[:, 4].copy()
    else:
        annotations.difficult = annotations.flags(numbers[:, 4], "difficult")
    return annotations


class _ObjectError(Exception):
    """A cause and any advice, to which the caller adds the object's place."""


def _name_and_fields(element: ElementTree.Element, request: ReadRequest) -> tuple[str, list[str]]:
    """An object's class, and the text of its box and then of its score or its flag."""
    name = element.findtext("name", "").strip()
    if not name:
        raise _ObjectError("the object has no <name>.")
    box = element.find("bndbox")
    found = [] if box is None else [box.findtext(corner) for corner in CORNERS]
    fields = [text for text in found if text is not None]
    if len(fields) < len(CORNERS):
        raise _ObjectError("the object needs a <bndbox> with <xmin>, <ymin>, <xmax> and <ymax>.")
    if request.is_prediction:
        score = element.findtext("score") or element.findtext("confidence")
        if score is None:
            raise _ObjectError("the object has no <score>.")
        fields.append(score)
    else:
        flag = element.findtext("difficult", "").strip().lower()
        fields.append(FLAG_WORDS.get(flag, flag))
    if request.shape == "rotated" and element.findtext(ROTATION, "").strip().strip("0."):
        advice = "Export rotated boxes as DOTA or YOLO corners."
        raise _ObjectError("its rotation is not read.", advice)
    return name, fields


def _parse(path: str) -> ElementTree.Element:
    root = parse_xml(path)
    other_tags = {element.tag for element in root.iter()} - PLAIN_TAGS
    new_names = respellings(other_tags, TAGS) if other_tags else {}
    if new_names:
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


def _place_of_row(paths: list[str], owners: list[tuple[int, int]], row: int) -> str:
    file, position = owners[row]
    return _place(paths[file], position)


def _place(path: str, position: int) -> str:
    """An object's file and line. ElementTree keeps no lines, so the file is parsed again."""
    parser = expat.ParserCreate()
    lines: list[int] = []
    open_tags: list[str] = []

    def start(tag: str, _: object) -> None:
        open_tags.append(tag)
        if plain_name(tag) == "object" and len(open_tags) == 2:
            lines.append(parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_tags.pop()
    with contextlib.suppress(expat.ExpatError):
        parser.Parse(xml_bytes(path), True)
    return f"{path}, line {lines[position]:,}"

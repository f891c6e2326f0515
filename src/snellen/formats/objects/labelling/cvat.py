"""CVAT's export for images: one XML file."""

from xml.etree.ElementTree import Element

import numpy as np

from snellen.core.errors import InputError, counted, quote_for_message
from snellen.formats.images.decoded import MOST_PIXELS
from snellen.formats.objects.annotations import LabellingProject, RawAnnotations
from snellen.formats.objects.labelling.drawn_objects import (
    DrawnObjects,
    faults_at,
    image_ids_of,
    unread_shape,
)
from snellen.formats.objects.labelling.drawn_shapes import (
    DrawingError,
    DrawnShape,
    drawn_box,
    finite_number,
    points_of,
    size_of,
)
from snellen.formats.objects.request import ReadRequest
from snellen.formats.objects.xml_files import parse_xml

SKIPPED = ("polyline", "points", "tag", "cuboid", "skeleton")


def read_cvat(request: ReadRequest) -> RawAnnotations:
    """Images without objects count. An image's ``id`` is only its frame number."""
    source = request.source
    objects = DrawnObjects(request)
    file_names = []
    grouped_count = 0
    for number, image in enumerate(_images_in(source), 1):
        name = image.get("name", "").strip()
        if not name:
            raise InputError(f'{source}, image {number:,}: it has no "name".')
        file_names.append(name)
        objects.start_image(size_of(image.get("width"), image.get("height")))
        for position, element in enumerate(image, 1):
            if element.tag in SKIPPED:
                objects.skip(element.tag)
                continue
            place = f"{source}, shape {position:,} of {quote_for_message(name)}"
            with faults_at(place):
                objects.add(element.get("label"), [_shape_of(element)], place, element.get("score"))
            if element.get("group_id", "0") != "0":
                grouped_count += 1
    annotations = objects.annotations(image_ids_of(file_names, source))
    annotations.project = LabellingProject(file_names)
    if grouped_count:
        shapes = counted(grouped_count, "grouped shape")
        annotations.inferred += (f"Read each of {shapes} in {source} as an object of its own.",)
    return annotations


def _images_in(source: str) -> list[Element]:
    root = parse_xml(source)
    if root.tag != "annotations":
        raise InputError(f"{source} is not CVAT XML: its root is <{root.tag}>, not <annotations>.")
    if root.find("track") is not None:
        raise InputError(
            f"{source} is CVAT's export for video, whose tracks are not read.",
            'Export the task as "CVAT for images".',
        )
    images = root.findall("image")
    if not images:
        raise InputError(f"{source} has no <image>.", 'Export the task as "CVAT for images".')
    return images


def _numbers(element: Element, *names: str) -> list[float]:
    return [finite_number(element.get(name), name) for name in names]


def _shape_of(element: Element) -> DrawnShape:
    if element.tag == "box":
        left, top, right, bottom = _numbers(element, "xtl", "ytl", "xbr", "ybr")
        if right < left or bottom < top:
            raise DrawingError("the box has a negative width or height.")
        degrees = finite_number(element.get("rotation", 0), "rotation")
        centre = (left + right) / 2, (top + bottom) / 2
        return drawn_box((left, top), (right, bottom), degrees, centre)
    if element.tag == "polygon":
        pairs = element.get("points", "").strip().rstrip(";").split(";")
        return DrawnShape("polygon", points_of([pair.split(",") for pair in pairs]))
    if element.tag == "mask":
        return _mask_of(element)
    raise unread_shape(element.tag, "a box, a polygon or a mask")


def _mask_of(element: Element) -> DrawnShape:
    """The runs go along the rows of a patch, and start with background."""
    left, top, width, height = map(round, _numbers(element, "left", "top", "width", "height"))
    if min(width, height) < 1 or width * height > MOST_PIXELS:
        raise DrawingError(f"a mask must have from 1 to {MOST_PIXELS:,} pixels.")
    try:
        lengths = [int(length) for length in element.get("rle", "").split(",")]
    except ValueError:
        raise DrawingError('"rle" is not a list of whole numbers.') from None
    if min(lengths) < 0 or sum(lengths) != width * height:
        raise DrawingError(f'"rle" does not describe a mask of {width:,} x {height:,} pixels.')
    is_foreground = np.arange(len(lengths)) % 2 == 1
    return DrawnShape("mask", [(left, top)], is_foreground.repeat(lengths).reshape(height, width))

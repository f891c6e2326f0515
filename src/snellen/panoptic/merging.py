"""Make a panoptic result of overlapping instances and a semantic result."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from snellen.core import options
from snellen.core.arrays import Rows, spread
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.parallel.threads import Workers
from snellen.formats.folders import ending_of
from snellen.formats.images.pixel_values import MOST_PIXELS, write_png
from snellen.formats.panoptic import Categories, read_categories, read_json
from snellen.formats.source import FilePath


class Piece(NamedTuple):
    """One mask of a list of COCO results."""

    label: Id
    score: float
    mask: Any  # ``Masks`` of one


def merge(
    instances: Any,
    semantic: Any = None,
    *,
    images: Any,
    output: FilePath,
    min_score: float = 0.5,
    max_overlap: float = 0.5,
    min_stuff_area: int = 4096,
    threads: int | None = None,
) -> dict[str, Any]:
    """Write ``output``, a COCO panoptic JSON file, and its folder of PNGs. Return its content.

    ``instances`` and ``semantic`` are lists of COCO results with masks, or their paths.
    ``images`` has the ``images`` and ``categories``, as the truth does. Instances are placed by
    falling score, and dropped if more than ``max_overlap`` of them is taken. Stuff fills the rest.
    """
    min_score = options.converted("min_score", min_score, options.number(-np.inf))
    max_overlap = options.converted("max_overlap", max_overlap, options.number(0, 1))
    least = max(1, options.converted("min_stuff_area", min_stuff_area, options.number(0)))
    workers = Workers(
        None if threads is None else options.converted("threads", threads, options.count)
    )
    output = os.fspath(output)
    folder = os.path.splitext(output)[0]
    if ending_of(output) != ".json" or os.path.lexists(output) or os.path.lexists(folder):
        raise InputError(f"The output must be a new .json file, and {folder} a new folder.")
    name, content = read_json(images, "images")
    sizes, categories = _sizes(name, content), read_categories(content, name)
    things = _pieces(instances, True, sizes, categories, workers)
    stuff = {} if semantic is None else _pieces(semantic, False, sizes, categories, workers)

    def write(item: tuple[int, Id]) -> dict[str, Any]:
        number, key = item
        canvas = _Canvas(*sizes[key])
        for piece in sorted(things.get(key, ()), key=lambda piece: -piece.score):
            pixels = _pixels(piece) if piece.score >= min_score else ()
            if (
                len(pixels)
                and (len(pixels) - len(free := canvas.free(pixels))) / len(pixels) <= max_overlap
            ):
                canvas.paint(free, piece.label, 1)
        for label in dict.fromkeys(piece.label for piece in stuff.get(key, ())):
            if categories.groups[label] == "stuff":
                parts = [_pixels(piece) for piece in stuff[key] if piece.label == label]
                pixels = parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))
                canvas.paint(canvas.free(pixels), label, least)
        file_name = f"{key:012d}.png" if isinstance(key, int) else f"image-{number}.png"
        write_png(os.path.join(draft, file_name), canvas.ids.reshape(sizes[key][::-1]).T)
        return {"image_id": key, "file_name": file_name, "segments_info": canvas.segments}

    os.makedirs(home := os.path.dirname(os.path.abspath(output)), exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:  # a failure leaves nothing half written
        os.mkdir(draft := os.path.join(scratch, "images"))
        merged = {key: content[key] for key in ("images", "categories")}
        merged["annotations"] = workers.map(write, list(enumerate(sizes)))
        shutil.move(draft, folder)
    with open(output, "x", encoding="utf-8") as file:
        json.dump(merged, file)
    return merged


class _Canvas:
    """An image's segment ids, down each column in turn."""

    def __init__(self, height: int, width: int) -> None:
        self.ids = np.zeros(height * width, np.int32)
        self.segments: list[dict[str, Any]] = []
        self._height = height

    def free(self, pixels: Any) -> Rows:
        free: Rows = pixels[self.ids[pixels] == 0]
        return free

    def paint(self, pixels: Rows, label: Id, least: float) -> None:
        if len(pixels) >= least:
            key = (
                (len(self.segments) + 1) * 0x9E3779 % 0x1000000
            )  # distinct, and easy to tell apart
            self.ids[pixels] = key
            x, y = np.divmod(pixels, self._height)
            box = [int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1]
            segment = {"id": key, "category_id": label, "area": len(pixels), "bbox": box}
            self.segments.append(segment | {"iscrowd": 0})


def _pixels(piece: Piece) -> Rows:
    edges = piece.mask.runs().edges
    return spread(edges[::2], edges[1::2])[1]


def _sizes(name: str, content: Any) -> dict[Id, tuple[int, int]]:
    entries = content.get("images") if isinstance(content, Mapping) else None
    sizes: dict[Any, tuple[int, int]] = {}
    try:
        for entry in entries or ():
            sizes[as_id(entry["id"])] = (
                options.count(entry["height"]),
                options.count(entry["width"]),
            )
    except (KeyError, TypeError, ValueError):
        sizes = {}
    if not sizes or None in sizes or max(h * w for h, w in sizes.values()) > MOST_PIXELS:
        cause = f'{name} needs "images", each with an "id", a "height" and a "width".'
        raise InputError(cause, f"An image may have {MOST_PIXELS:,} pixels.")
    return sizes


def _pieces(
    given: Any, scored: bool, sizes: Mapping[Id, Any], categories: Categories, workers: Workers
) -> dict[Id, list[Piece]]:
    """Each image's masks, in the file's order. Only instances need scores."""
    from snellen.formats.objects.coco.reader import read_masks
    from snellen.geometry.masks import MaskError

    title = "the instances" if scored else "the semantic result"
    listing = read_masks(given, title, workers, scored=scored)
    for keys, known, noun in (
        (listing.images, sizes, "image"),
        (listing.classes, categories.names, "category"),
    ):
        if (unknown := np.array([key not in known for key in keys.values], bool)[keys.codes]).any():
            raise listing.fault(
                unknown,
                f"its {noun}, {quote_for_message(keys.at(int(unknown.argmax())))}, is not in"
                " --images.",
            )
    outlines: Any = listing.masks
    scores = np.zeros(len(listing)) if listing.scores is None else listing.scores
    own = np.array([sizes[key] for key in listing.images.values], np.int32).reshape(-1, 2)
    own = own[listing.images.codes]
    if (wrong := (abs(outlines.sizes - own) > 0).any(axis=1)).any():
        raise listing.fault(wrong, "the mask's size is not its image's.")
    if np.isnan(scores).any():
        raise listing.fault(np.isnan(scores), "the score is NaN.")
    try:
        masks = outlines.drawn(own, workers)
        masks.survey(workers)
    except MaskError as error:
        raise listing.fault(error.row, str(error)) from None
    pieces: dict[Id, list[Piece]] = {}
    for row, score in enumerate(scores.tolist()):
        piece = Piece(listing.classes.at(row), score, masks.take(slice(row, row + 1)))
        pieces.setdefault(listing.images.at(row), []).append(piece)
    return pieces

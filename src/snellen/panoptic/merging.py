"""Make a panoptic result of overlapping instances and a semantic result."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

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

if TYPE_CHECKING:
    from snellen.geometry.masks.encoded import Masks

Results = FilePath | Sequence[Mapping[str, Any]]  # in COCO's form, with masks
ID_STEP = 0x9E3779  # its multiples in 24 bits are distinct colours, and easy to tell apart


class ScoredMask(NamedTuple):
    """One mask of a list of COCO results."""

    label: Id
    score: float
    mask: "Masks"  # of one


class MergeRules(NamedTuple):
    """The options of ``merge`` that decide what is painted."""

    min_score: float
    max_overlap: float
    min_stuff_area: float


def merge(
    instances: Results,
    semantic: Results | None = None,
    *,
    images: FilePath | Mapping[str, Any],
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
    rules = MergeRules(
        options.converted("min_score", min_score, options.number(-np.inf)),
        options.converted("max_overlap", max_overlap, options.number(0, 1)),
        options.converted("min_stuff_area", min_stuff_area, options.number(0)),
    )
    if threads is not None:
        threads = options.converted("threads", threads, options.count)
    workers = Workers(threads)
    output = os.fspath(output)
    folder = os.path.splitext(output)[0]
    if ending_of(output) != ".json" or os.path.lexists(output) or os.path.lexists(folder):
        raise InputError(f"The output must be a new .json file, and {folder} a new folder.")
    name, content = read_json(images, "images")
    sizes, categories = _image_sizes(name, content), read_categories(content, name)
    things = _masks_by_image(instances, sizes, categories, workers, has_scores=True)
    stuff = {}
    if semantic is not None:
        stuff = _masks_by_image(semantic, sizes, categories, workers, has_scores=False)

    def write_image(item: tuple[int, Id]) -> dict[str, Any]:
        number, key = item
        canvas = _Canvas(*sizes[key])
        canvas.paint_instances(things.get(key, []), rules)
        canvas.paint_stuff(stuff.get(key, []), categories, rules)
        file_name = f"{key:012d}.png" if isinstance(key, int) else f"image-{number}.png"
        write_png(os.path.join(draft, file_name), canvas.ids.reshape(sizes[key][::-1]).T)
        return {"image_id": key, "file_name": file_name, "segments_info": canvas.segments}

    parent = os.path.dirname(os.path.abspath(output))
    os.makedirs(parent, exist_ok=True)
    # In a scratch folder, a failure leaves nothing half written.
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        draft = os.path.join(scratch, "images")
        os.mkdir(draft)
        merged = {key: content[key] for key in ("images", "categories")}
        merged["annotations"] = workers.map(write_image, list(enumerate(sizes)))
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

    def paint_instances(self, masks: list[ScoredMask], rules: MergeRules) -> None:
        confident = [mask for mask in masks if mask.score >= rules.min_score]
        for mask in sorted(confident, key=lambda mask: -mask.score):
            pixels = _pixels_of(mask)
            free = self._free_among(pixels)
            if len(free) and (len(pixels) - len(free)) / len(pixels) <= rules.max_overlap:
                self._paint(free, mask.label)

    def paint_stuff(
        self, masks: list[ScoredMask], categories: Categories, rules: MergeRules
    ) -> None:
        for label in dict.fromkeys(mask.label for mask in masks):
            if categories.groups[label] != "stuff":
                continue
            parts = [_pixels_of(mask) for mask in masks if mask.label == label]
            pixels = parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))
            free = self._free_among(pixels)
            if len(free) >= max(rules.min_stuff_area, 1):
                self._paint(free, label)

    def _free_among(self, pixels: Rows) -> Rows:
        free: Rows = pixels[self.ids[pixels] == 0]
        return free

    def _paint(self, pixels: Rows, label: Id) -> None:
        key = (len(self.segments) + 1) * ID_STEP % 0x1000000
        self.ids[pixels] = key
        x, y = np.divmod(pixels, self._height)
        box = [int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1]
        self.segments.append(
            {"id": key, "category_id": label, "area": len(pixels), "bbox": box, "iscrowd": 0}
        )


def _pixels_of(mask: ScoredMask) -> Rows:
    edges = mask.mask.runs().edges
    return spread(edges[::2], edges[1::2])[1]


def _image_sizes(name: str, content: object) -> dict[Id, tuple[int, int]]:
    """Each image's height and width."""
    entries = content.get("images") if isinstance(content, Mapping) else None
    sizes: dict[Any, tuple[int, int]] = {}
    try:
        for entry in entries or ():
            height, width = options.count(entry["height"]), options.count(entry["width"])
            sizes[as_id(entry["id"])] = height, width
    except (KeyError, TypeError, ValueError):
        sizes = {}
    is_too_large = any(height * width > MOST_PIXELS for height, width in sizes.values())
    if not sizes or None in sizes or is_too_large:
        cause = f'{name} needs "images", each with an "id", a "height" and a "width".'
        raise InputError(cause, f"An image may have {MOST_PIXELS:,} pixels.")
    return sizes


def _masks_by_image(
    results: Results,
    sizes: Mapping[Id, tuple[int, int]],
    categories: Categories,
    workers: Workers,
    *,
    has_scores: bool,
) -> dict[Id, list[ScoredMask]]:
    """Each image's masks, in the file's order. Only instances need scores."""
    from snellen.formats.objects.coco.reader import read_masks
    from snellen.geometry.masks.encoded import MaskError
    from snellen.geometry.masks.outlines import Outlines

    title = "the instances" if has_scores else "the semantic result"
    listing = read_masks(results, title, workers, scored=has_scores)
    for keys, known, noun in (
        (listing.images, sizes, "image"),
        (listing.classes, categories.names, "category"),
    ):
        is_unknown = np.array([key not in known for key in keys.values], bool)[keys.codes]
        if is_unknown.any():
            key = quote_for_message(keys.at(int(is_unknown.argmax())))
            raise listing.fault(is_unknown, f"its {noun}, {key}, is not in images (--images).")
    outlines = listing.masks
    assert isinstance(outlines, Outlines)
    scores = np.zeros(len(listing)) if listing.scores is None else listing.scores
    image_sizes = np.array([sizes[key] for key in listing.images.values], np.int32).reshape(-1, 2)
    mask_sizes = image_sizes[listing.images.codes]
    has_wrong_size = (abs(outlines.sizes - mask_sizes) > 0).any(axis=1)  # a polygon's is NaN
    if has_wrong_size.any():
        raise listing.fault(has_wrong_size, "the mask's size is not its image's.")
    if np.isnan(scores).any():
        raise listing.fault(np.isnan(scores), "the score is NaN.")
    try:
        masks = outlines.drawn(mask_sizes, workers)
        masks.survey(workers)
    except MaskError as error:
        raise listing.fault(error.row, str(error)) from None
    by_image: dict[Id, list[ScoredMask]] = {}
    for row, score in enumerate(scores.tolist()):
        mask = ScoredMask(listing.classes.at(row), score, masks.take(slice(row, row + 1)))
        by_image.setdefault(listing.images.at(row), []).append(mask)
    return by_image

# cython: boundscheck=True
# Callers' own lists are indexed here, so every index is checked.
"""The ``mask`` functions of COCO's libraries: Python objects in and out of the geometry kernels.

Callers work one mask at a time, where allocating arrays would cost more than the work. So each
call borrows a ``Scratch`` of arrays that are already there.
"""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar, ulonglong

from snellen.core.arrays import words_at_every_byte
from snellen.core.parallel.threads import Workers
from snellen.geometry.masks import outlines, raster_kernel, runs_kernel

if cython.compiled:
    from cython.cimports.snellen.geometry.boxes_kernel import intersect, ratio, set_corners
    from cython.cimports.snellen.geometry.masks.pixels_kernel import by_columns, paint
    from cython.cimports.snellen.geometry.masks.raster_kernel import count_flips, fill
    from cython.cimports.snellen.geometry.masks.rle_kernel import compress, expand
    from cython.cimports.snellen.geometry.masks.runs_kernel import area_of, enclose, in_both
else:
    from snellen.geometry.boxes_kernel import intersect, ratio, set_corners
    from snellen.geometry.masks.pixels_kernel import by_columns, paint
    from snellen.geometry.masks.raster_kernel import count_flips, fill
    from snellen.geometry.masks.rle_kernel import compress, expand
    from snellen.geometry.masks.runs_kernel import area_of, enclose, in_both

MAX_SIDE = cython.declare(longlong, outlines.MAX_SIDE)
MAX_PIXELS = cython.declare(longlong, outlines.MAX_PIXELS)
MAX_FLIPS = cython.declare(longlong, 2 * outlines.MAX_TRAVEL)
MAX_COORDINATE = cython.declare(double, raster_kernel.MAX_COORDINATE)
MOST_KEPT = cython.declare(longlong, 1 << 20)  # scratch that has grown past this is let go
PORTION = 1 << 22  # pixels that a thread encodes at a time

_idle = cython.declare(list, [])
_zeros = cython.declare(object, np.zeros)
_uint32 = cython.declare(object, np.uint32)
_BYTES = cython.declare(object, np.dtype(np.uint8))


@cython.cfunc
@cython.exceptval(-1)
def _pixel_count(height: longlong, width: longlong) -> longlong:
    if not (0 <= height <= MAX_SIDE and 0 <= width <= MAX_SIDE and height * width <= MAX_PIXELS):
        raise ValueError(f"A mask's size cannot be [{height}, {width}].")
    return height * width


@cython.cfunc
def _counts_text(rle: Any) -> bytes:
    counts = rle["counts"]
    if not isinstance(counts, (bytes, str)):
        raise TypeError("Expected compressed counts. frPyObjects compresses a list of them.")
    return counts.encode() if isinstance(counts, str) else counts


@cython.final
@cython.cclass
class Scratch:
    """Arrays that grow to fit. Mask ``i`` has the edges from ``ends[i]`` to ``ends[i + 1]``."""

    edges: longlong[::1]
    text: uchar[::1]
    buffer: Any  # the same memory as text
    numbers: double[::1]
    slots: longlong[::1]
    ends: longlong[::1]
    sizes: longlong[:, ::1]
    areas: double[::1]
    boxes: double[:, ::1]
    corners: double[:, ::1]
    shared: double[::1]
    crowd: uchar[::1]

    def __init__(self) -> None:
        self.edges = self.slots = self.ends = np.zeros(0, np.int64)
        self.numbers = self.areas = np.zeros(0)
        self.sizes = np.zeros((0, 2), np.int64)
        self.reserve(1024)
        self.reserve_rows(16)

    @cython.cfunc
    def reserve(self, edges: longlong) -> None:
        if edges > self.edges.shape[0]:
            self.edges = np.concatenate([self.edges, np.empty(edges, np.int64)])
            self.text = self.buffer = np.empty(7 * self.edges.shape[0] + 7, np.uint8).data

    @cython.cfunc
    def reserve_rows(self, rows: longlong) -> None:
        if rows > self.areas.shape[0]:
            self.ends = np.concatenate([self.ends, np.zeros(rows + 1, np.int64)])
            self.sizes = np.concatenate([self.sizes, np.zeros((rows, 2), np.int64)])
            self.areas, self.shared = np.empty((2, rows))
            self.boxes, self.corners = np.empty((rows, 4)), np.empty((4, rows))
            self.crowd = np.empty(rows, np.uint8)

    @cython.cfunc
    @cython.exceptval(-1)
    @cython.boundscheck(False)
    def load(self, rles: Any, row: longlong) -> longlong:
        """Decode masks into the rows from ``row``, and return the row after them."""
        self.reserve_rows(row + len(rles))
        i: longlong
        for rle in rles:
            text: bytes = _counts_text(rle)
            length: longlong = len(text)
            self.reserve(self.ends[row] + length)
            for i in range(length):
                self.text[i] = text[i]
            self.sizes[row, 0], self.sizes[row, 1] = rle["size"]
            size: longlong = _pixel_count(self.sizes[row, 0], self.sizes[row, 1])
            self.ends[row + 1] = expand(self.text, 0, length, size, self.edges, self.ends[row])
            row += 1
            if self.ends[row] < 0:
                raise ValueError("Invalid RLE mask representation")
        return row

    @cython.cfunc
    def load_boxes(self, boxes: Any, row: longlong) -> None:
        given: cython.const[double][:, :]
        i: longlong
        side: longlong
        if type(boxes) is np.ndarray:
            given = boxes if boxes.dtype.char == "d" else boxes.astype(np.float64)
            if given.shape[1] != 4:
                raise ValueError(f"An array holds N x 4 boxes, not {boxes.shape}.")
            for i in range(given.shape[0]):
                for side in range(4):
                    self.boxes[row + i, side] = given[i, side]
        else:
            for i in range(row, row + len(boxes)):
                box = boxes[i - row]
                self.boxes[i, 0], self.boxes[i, 1], self.boxes[i, 2], self.boxes[i, 3] = box
        for i in range(row, row + len(boxes)):
            self.areas[i] = self.boxes[i, 2] * self.boxes[i, 3]

    @cython.cfunc
    @cython.exceptval(check=False)
    def have_one_size(self, count: longlong) -> bint:
        row: longlong
        for row in range(count):
            if self.sizes[row, 0] != self.sizes[0, 0] or self.sizes[row, 1] != self.sizes[0, 1]:
                return False
        return True

    @cython.cfunc
    @cython.exceptval(check=False)
    def shared_pixels(self, i: longlong, j: longlong) -> longlong:
        """-1 for masks of different sizes."""
        if self.sizes[i, 0] != self.sizes[j, 0] or self.sizes[i, 1] != self.sizes[j, 1]:
            return -1
        start: longlong = self.ends[j]
        stop: longlong = self.ends[j + 1]
        return in_both(self.edges, self.ends[i], self.ends[i + 1], self.edges, start, stop)

    @cython.cfunc
    def make_rle(
        self, start: longlong, end: longlong, height: longlong, width: longlong, size: longlong
    ) -> dict[str, Any]:
        """The RLE of the edges from ``start`` to ``end``."""
        length: longlong = compress(self.edges, start, end, size, self.text, 0)
        return {"size": [height, width], "counts": self.buffer[:length].tobytes()}

    @cython.cfunc
    def compress_counts(self, rle: Any) -> dict[str, Any]:
        """Empty runs are kept, as the reference keeps them."""
        counts = rle["counts"]
        if isinstance(counts, (bytes, str)):
            raise ValueError("These counts are compressed already.")
        height, width = rle["size"]
        self.reserve(len(counts))
        position: longlong = 0
        i: longlong
        for i in range(len(counts)):
            count: longlong = int(counts[i])
            if not 0 <= count <= MAX_PIXELS:
                raise ValueError(f"A run cannot have {count} pixels.")
            position += count
            self.edges[i] = position
        return self.make_rle(0, len(counts), height, width, position)

    @cython.cfunc
    def draw_polygon(self, polygon: Any, height: longlong, width: longlong) -> dict[str, Any]:
        size: longlong = _pixel_count(height, width)
        points: list[Any] = polygon if type(polygon) is list else np.ravel(polygon).tolist()
        count: longlong = len(points)
        i: longlong
        if count >= self.numbers.shape[0]:
            self.numbers = np.empty(2 * count + 1)
        if width + 2 > self.slots.shape[0]:
            self.slots = np.zeros(width + 2, np.int64)
        self.numbers[0] = count
        for i in range(count):
            self.numbers[i + 1] = points[i]
            if not abs(self.numbers[i + 1]) <= MAX_COORDINATE:
                raise ValueError(f"A polygon cannot have the coordinate {points[i]}.")
        flips: longlong = count_flips(self.numbers, 0, width)
        if flips > MAX_FLIPS:
            raise ValueError("A polygon is longer than the limit.")
        self.reserve(flips)
        end: longlong = fill(self.numbers, 0, height, width, self.slots, self.edges, 0)
        return self.make_rle(0, end, height, width, size)


@cython.cfunc
def _borrow() -> Scratch:
    return _idle.pop() if _idle else Scratch()


@cython.cfunc
def _give_back(scratch: Scratch) -> None:
    if scratch.edges.shape[0] + scratch.numbers.shape[0] + scratch.areas.shape[0] <= MOST_KEPT:
        _idle.append(scratch)


def encode(bimask: Any) -> Any:
    """Compress H x W pixels to an RLE, or H x W x N to a list. They must be in Fortran order."""
    shape = bimask.shape
    has_byte_pixels: bint = bimask.dtype is _BYTES or bimask.dtype in ("u1", "?")
    if not 2 <= len(shape) <= 3 or not has_byte_pixels:
        raise ValueError(f"Masks are H x W (x N) of uint8 or bool, not {shape} of {bimask.dtype}.")
    if not bimask.flags.f_contiguous:
        raise ValueError("ndarray is not Fortran contiguous. Use numpy.asfortranarray.")
    if len(shape) == 3 and bimask.size > 2 * PORTION and shape[2] > 1:
        parts = np.array_split(bimask, min(shape[2], bimask.size // PORTION), axis=2)
        return [rle for rles in Workers().map(_encode_masks, parts) for rle in rles]
    rles = _encode_masks(bimask)
    return rles if len(shape) == 3 else rles[0]


def _encode_masks(bimask: Any) -> list[Any]:
    shape = bimask.shape
    flat = bimask.ravel("F")
    pixels: cython.const[uchar][::1] = flat if flat.dtype is _BYTES else flat.view(_BYTES)
    height: longlong = shape[0]
    width: longlong = shape[1]
    size: longlong = _pixel_count(height, width)
    words: cython.const[ulonglong][:] = words_at_every_byte(flat)
    count: longlong = shape[2] if len(shape) == 3 else 1
    scratch: Scratch = _borrow()
    scratch.reserve_rows(count)
    mask: longlong = 0
    end: longlong
    while mask < count:
        with cython.nogil:
            while mask < count:
                end = by_columns(
                    pixels, words, mask * size, size, scratch.edges, scratch.ends[mask]
                )
                if end < 0:
                    break
                mask += 1
                scratch.ends[mask] = end
        if mask < count:
            scratch.reserve(scratch.edges.shape[0] + 1)
    rles = []
    for mask in range(count):
        rles.append(
            scratch.make_rle(scratch.ends[mask], scratch.ends[mask + 1], height, width, size)
        )
    _give_back(scratch)
    return rles


def decode(rleObjs: Any) -> Any:
    """The pixels of an RLE (H x W) or of a list (H x W x N), as uint8 in Fortran order."""
    is_list: bint = isinstance(rleObjs, list)
    scratch: Scratch = _borrow()
    count: longlong = scratch.load(rleObjs if is_list else [rleObjs], 0)
    if count == 0 or not scratch.have_one_size(count):
        raise ValueError("decode needs one or more masks, all of one size.")
    height: longlong = scratch.sizes[0, 0]
    width: longlong = scratch.sizes[0, 1]
    shape = [height, width, count] if is_list else [height, width]
    result = _zeros(shape, _BYTES, "F")
    pixels: uchar[::1] = result.ravel("F")
    mask: longlong
    for mask in range(count):
        paint(
            scratch.edges, scratch.ends[mask], scratch.ends[mask + 1], pixels, mask * height * width
        )
    _give_back(scratch)
    return result


def area(rleObjs: Any) -> Any:
    """The pixels in an RLE, or in each of a list."""
    is_list: bint = isinstance(rleObjs, list)
    scratch: Scratch = _borrow()
    areas = []
    for rle in rleObjs if is_list else (rleObjs,):
        scratch.load([rle], 0)
        areas.append(area_of(scratch.edges, 0, scratch.ends[1]))
    _give_back(scratch)
    return np.array(areas, np.uint32) if is_list else _uint32(areas[0])


def toBbox(rleObjs: Any) -> Any:
    """The ``x, y, width, height`` around an RLE, or around each of a list."""
    is_list: bint = isinstance(rleObjs, list)
    result = _zeros((len(rleObjs) if is_list else 1, 4))
    boxes: double[:, ::1] = result
    scratch: Scratch = _borrow()
    row: longlong
    for row in range(boxes.shape[0]):
        scratch.load([rleObjs[row] if is_list else rleObjs], 0)
        enclose(scratch.edges, 0, scratch.ends[1], scratch.sizes[0, 0], boxes, row)
    _give_back(scratch)
    return result if is_list else result[0]


def merge(rleObjs: Any, intersect: Any = 0) -> dict[str, Any]:
    """The union or intersection of masks. Masks of different sizes give one of size 0 x 0."""
    if len(rleObjs) == 1:
        return {
            "size": [int(side) for side in rleObjs[0]["size"]],
            "counts": _counts_text(rleObjs[0]),
        }
    scratch: Scratch = _borrow()
    count: longlong = scratch.load(rleObjs, 0)
    if count == 0 or not scratch.have_one_size(count):
        return {"size": [0, 0], "counts": b""}
    group = np.array([0, count], np.int64)
    edges = runs_kernel.merged(
        scratch.edges[: scratch.ends[count]], scratch.ends, group, intersect
    )[0]
    np.asarray(scratch.edges)[: len(edges)] = edges
    height: longlong = scratch.sizes[0, 0]
    width: longlong = scratch.sizes[0, 1]
    rle = scratch.make_rle(0, len(edges), height, width, height * width)
    _give_back(scratch)
    return rle


def iou(dt: Any, gt: Any, pyiscrowd: Any) -> Any:
    """The D x G overlaps of two lists of RLEs or of boxes; ``[]`` if either is empty.

    Against a crowd the divisor is the detection's own area. Masks of different sizes give -1.
    """
    rows: longlong = len(dt)
    columns: longlong = len(gt)
    if len(pyiscrowd) != columns:
        raise AssertionError("iou(iscrowd=) must have the same length as gt")
    if rows == 0 or columns == 0:
        return []
    of_masks: bint = type(dt) is not np.ndarray and isinstance(dt[0], dict)
    if of_masks != (type(gt) is not np.ndarray and isinstance(gt[0], dict)):
        raise TypeError("dt and gt must both be RLEs, or both be boxes.")
    scratch: Scratch = _borrow()
    scratch.reserve_rows(rows + columns)
    i: longlong
    j: longlong
    if of_masks:
        scratch.load(gt, scratch.load(dt, 0))
        for i in range(rows + columns):
            start: longlong = scratch.ends[i]
            enclose(
                scratch.edges, start, scratch.ends[i + 1], scratch.sizes[i, 0], scratch.boxes, i
            )
            scratch.areas[i] = area_of(scratch.edges, start, scratch.ends[i + 1])
    else:
        scratch.load_boxes(dt, 0)
        scratch.load_boxes(gt, rows)
    for j in range(rows, rows + columns):
        set_corners(scratch.boxes, j, scratch.corners, j)
        scratch.crowd[j] = bool(pyiscrowd[j - rows])
    result = _zeros((rows, columns))
    overlaps: double[:, ::1] = result
    for i in range(rows):
        intersect(scratch.boxes, i, 0, scratch.corners, rows, rows + columns, scratch.shared)
        for j in range(rows, rows + columns):
            shared: double = scratch.shared[j]
            if not shared > 0:
                continue
            if of_masks:
                shared = scratch.shared_pixels(i, j)
            if shared < 0:
                overlaps[i, j - rows] = -1
            else:
                overlaps[i, j - rows] = ratio(
                    shared, scratch.areas[i], scratch.areas[j], scratch.crowd[j]
                )
    _give_back(scratch)
    return result


def frPyObjects(pyobj: Any, h: longlong, w: longlong) -> Any:
    """RLEs of polygons, of an N x 4 array of boxes, or of plain run lengths.

    A list gives a list. One flat polygon or one dictionary gives one RLE.
    """
    if isinstance(pyobj, np.ndarray):
        if pyobj.ndim != 2 or pyobj.shape[1] != 4:
            raise ValueError(f"An array holds N x 4 boxes, not {pyobj.shape}.")
        pyobj = [
            [x, y, x, y + height, x + width, y + height, x + width, y]
            for x, y, width, height in pyobj.tolist()
        ]
    elif isinstance(pyobj, dict) or not (type(pyobj[0]) is list or np.iterable(pyobj[0])):
        return frPyObjects([pyobj], h, w)[0]
    scratch: Scratch = _borrow()
    rles = []
    for item in pyobj:
        if isinstance(item, dict):
            rles.append(scratch.compress_counts(item))
        else:
            rles.append(scratch.draw_polygon(item, h, w))
    _give_back(scratch)
    return rles

"""Fuzz the readers that walk raw input: make fuzz ONLY=json SECONDS=60

Each harness checks its answer against a reference, so a misreading is a finding as a crash is.
"""

import json
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from pycocotools import mask as reference

from snellen import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.images.maps import DAMAGE
from snellen.formats.images.png.chunks import BANDS, PNG_START
from snellen.formats.images.png.decoding import decode_png
from snellen.formats.images.png.runs_kernel import unfiltered_runs
from snellen.formats.objects.coco.records import Records
from snellen.geometry.labels.label_runs import RunLayout
from snellen.geometry.masks.encoded import MaskError
from tests.decoding.written_pngs import (
    KINDS,
    NONE,
    PAETH,
    SUB,
    UP,
    assert_same_as_pillow,
    chunk,
    png_of,
    rows_of,
    samples_of,
)
from tests.detection.generated import random_coco
from tests.formats.test_coco_scanner import assert_agrees, scan
from tests.geometry.test_masks import from_outlines, texts


def check_json(data):
    """The first byte sets the size of the blocks that threads take."""
    block, text = 16 + 4 * sum(data[:1]), data[1:]
    try:
        parsed = json.loads(text.decode("utf-8-sig"), object_pairs_hook=_unless_repeated)
    except (KeyError, RecursionError, UnicodeError):  # which the two may take differently
        parsed = NotImplemented
    except ValueError:
        parsed = InputError
    try:
        found = scan(text, block, threads=1 + block % 8 // 4)
    except InputError:
        assert not _are_records(parsed) or text.count(b"[") + text.count(b"{") > 200
        return
    assert parsed is not InputError
    if isinstance(found, Records) and _are_records(parsed):
        assert_agrees(found, parsed)


def _unless_repeated(pairs):
    if len(dict(pairs)) < len(pairs):
        raise KeyError
    return dict(pairs)


def _are_records(parsed):
    """With only ids and numbers that a double holds, as the test of agreement assumes."""
    if not isinstance(parsed, list) or not all(isinstance(each, dict) for each in parsed):
        return False
    ids = [each.get(key, 0) for each in parsed for key in ("image_id", "category_id")]
    text = json.dumps(parsed)
    return (
        all(type(key) is int and abs(key) < 2**53 for key in ids)
        and "\\ud" not in text
        and not any(len(word) > 300 for word in text.split())
    )


def check_rle(data):
    """Two bytes give the size. What is accepted must be the mask that pycocotools decodes."""
    height, width, text = 1 + sum(data[:1]) % 40, 1 + sum(data[1:2]) % 40, data[2:]
    if not text:
        return
    try:
        masks = from_outlines(height, width, text=text)
        area = masks.survey(Workers(1))[0][0]
    except MaskError:
        return
    runs, row = masks.runs(), np.zeros(1, np.int64)
    pixels = runs.edges.searchsorted(np.arange(height * width), "right") % 2
    expected = reference.decode({"size": [height, width], "counts": text})
    assert (expected == pixels.reshape(width, height).T).all() and area == expected.sum()
    assert masks.iou(row, masks, row, np.zeros(1, bool), 0.02)[0] == (area > 0)
    assert (masks.boxes(Workers(1))[0] == reference.toBbox(reference.encode(expected))).all()


def check_polygons(data):
    """Three bytes give the size and the form: doubles of any kind, or eighths of a pixel."""
    height, width, is_raw = 1 + sum(data[:1]), 1 + sum(data[1:2]), sum(data[2:3]) % 2
    body = data[3 : 3 + (len(data) - 3) // 16 * 16][:1024]
    points = (np.frombuffer(body, "<f8") if is_raw else np.frombuffer(body, "<i2") / 8).tolist()
    polygons = [each for each in (points[:12], points[12:]) if len(each) >= 6]
    if not polygons:
        return
    try:
        masks = from_outlines(
            height, width, [x for each in polygons for x in (len(each), *each)], polygons=True
        )
    except MaskError:
        assert not all(abs(x) < 1e5 for each in polygons for x in each)
        return
    masks.survey(Workers(1))
    if max(abs(x) for each in polygons for x in each) < 1e4:  # the reference's memory grows with it
        expected = reference.merge(reference.frPyObjects(polygons, height, width))
        assert (
            reference.decode({**expected, "counts": texts(masks)[0]}) == reference.decode(expected)
        ).all()


def check_png(data):
    """Three bytes give the kind, the width and what the rest is: rows, a stream or chunks.

    The checksums around the rest are right, or nothing would get past them.
    """
    if len(data) < 4:
        return
    (kind, bits), width, body = KINDS[data[0] % len(KINDS)], 1 + data[1], data[3:]
    row_length = 1 + (width * bits * BANDS[kind] + 7) // 8
    height = max(len(body) // row_length, 1)
    rows = body.ljust(row_length, b"\0")[: height * row_length]
    form = data[2] % 8
    if form == 7:
        pieces = [piece for piece in body.split(b"|") if len(piece) >= 4]
        content = PNG_START + b"".join(chunk(piece[:4], piece[4:]) for piece in pieces)
    elif form == 6:
        content = png_of((1 + data[2] // 8, width), body, kind, bits, interlaced=data[0] > 200)
    else:
        content = png_of((height, width), zlib.compress(rows), kind, bits)
    is_sound = form < 6 and max(rows[::row_length]) <= PAETH
    try:
        pixels, runs = (decode_png(content, "a.png", as_runs) for as_runs in (False, True))
    except (InputError, *DAMAGE):
        assert not is_sound
        return
    assert np.array_equal(samples_of(pixels), samples_of(runs))
    if form < 6:
        assert is_sound
        assert_same_as_pillow(pixels, content)
        # These limits let short runs through too, which ``decode_png`` would read as pixels.
        step = bits * BANDS[kind] // 8
        found = 1 <= step <= 4 and unfiltered_runs(
            np.frombuffer(rows, np.uint8), height, step, height * width
        )
        if found:
            painted = RunLayout(height, width, found[1]).painted(found[0][0])
            assert np.array_equal(painted.view(f">u{bits // 8}"), samples_of(pixels))


def png_seeds():
    rng = np.random.default_rng(0)
    for number, (kind, bits) in enumerate(KINDS):
        values = rng.integers(0, 2**bits, (3, 2, BANDS[kind])).repeat(2, 0).repeat([15, 25], 1)
        rows = rows_of(values, bits, [PAETH, UP, NONE, SUB, PAETH, number % 5])
        stream = zlib.compress(rows)
        header = struct.pack(">IIBBBBB", 40, 6, bits, kind, 0, 0, 0)
        yield bytes([number, 39, 0]) + rows
        yield bytes([number, 39, 8 * 5 + 6]) + stream
        yield bytes([number, 39, 7]) + b"IHDR%b|PLTEabcdef|tRNSab|IDAT%b|IEND" % (header, stream)


def seeds(name):
    """Valid input to start from, made here."""
    if name == "png":
        yield from png_seeds()
        return
    for seed, geometry in enumerate(("box", "mask", "keypoints", "mask")):
        truth, results = random_coco(seed, geometry, images=1, most=2)
        mask = np.random.default_rng(seed).random((9 + seed, 7)) < 0.4
        yield from {
            "json": [
                bytes([seed]) + json.dumps(each).encode()
                for each in (truth, results[:2], truth["annotations"][:2])
            ],
            "rle": [
                bytes([8 + seed, 6]) + reference.encode(np.asfortranarray(mask, np.uint8))["counts"]
            ],
            "polygons": [
                bytes([60, 70, 1]) + struct.pack("<8d", 1, 2, 50, seed, 44.5, 80, -3, 30),
                bytes([9, 99, 0, *range(seed, 99)]),
            ],
        }[name]


HARNESSES = {"json": check_json, "rle": check_rle, "polygons": check_polygons, "png": check_png}

if __name__ == "__main__":
    import atheris

    name, *flags = sys.argv[1:]
    (corpus := Path("build", "fuzz", name)).mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(seeds(name)):
        (corpus / str(number)).write_bytes(content)
    atheris.Setup(
        [name, str(corpus), "-timeout=20", f"-artifact_prefix={corpus}-", *flags], HARNESSES[name]
    )
    atheris.Fuzz()

"""PNGs of every kind give their stored values, and damaged ones are refused."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from snellen import InputError
from snellen.formats.images import png
from snellen.formats.images.maps import picture_of, stored_picture
from snellen.formats.images.pixel_values import colours_of, ids_of

KINDS = [(kind, bits) for kind in png.BANDS for bits in png.DEPTHS.get(kind, (8, 16))]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def rows_of(values, bits):
    """Each row with the filter Sub, which depends on the size of a pixel."""
    step = max(values.shape[2] * bits // 8, 1)
    rows = b""
    for row in values if values.size else []:
        if bits < 8:
            stored = np.packbits(np.unpackbits(row.astype(np.uint8), axis=1)[:, -bits:])
        else:
            stored = np.frombuffer(row.astype(f">u{bits // 8}").tobytes(), np.uint8)
        filtered = stored.copy()
        filtered[step:] -= stored[:-step]
        rows += b"\1" + filtered.tobytes()
    return rows


def png_of(size, stream, kind=png.GREY, bits=8, interlaced=False):
    header = struct.pack(">IIBBBBB", size[1], size[0], bits, kind, 0, 0, interlaced)
    palette = chunk(b"PLTE", bytes(range(256)) * 3) if kind == png.PALETTE else b""
    pieces = b"".join(chunk(b"IDAT", stream[at : at + 50]) for at in range(0, len(stream), 50))
    return png.PNG_START + chunk(b"IHDR", header) + palette + pieces + chunk(b"IEND", b"")


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (3, 2), (13, 11)])
@pytest.mark.parametrize(("kind", "bits"), KINDS)
def test_every_colour_type_and_depth_gives_its_samples(kind, bits, size, interlaced):
    values = np.random.default_rng(0).integers(0, 2**bits, (*size, png.BANDS[kind]))
    passes = png.ADAM7_PASSES if interlaced else [(0, 0, 1, 1)]
    rows = b"".join(rows_of(values[y::down, x::across], bits) for x, y, across, down in passes)
    content = png_of(size, zlib.compress(rows), kind, bits, interlaced)
    assert np.array_equal(np.atleast_3d(png.decode_png(content, "a.png").values), values)


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "I;16", "RGB", "RGBA"])
def test_ordinary_files_are_inflated_only_once(mode, tmp_path, monkeypatch):
    monkeypatch.delattr(png, "_verify_stream")
    Image.new(mode, (9, 7)).save(tmp_path / "a.png")
    assert stored_picture(str(tmp_path / "a.png"), "").values.shape == (7, 9)


def test_a_last_row_that_looks_unwritten_is_read():
    values = np.full((4, 5, 1), png.UNWRITTEN)
    content = png_of((4, 5), zlib.compress(rows_of(values, 8)))
    assert np.array_equal(png.decode_png(content, "a.png").values, values[:, :, 0])


@pytest.mark.parametrize("mends_chunks", [False, True])
def test_no_flipped_bit_changes_the_values(mends_chunks, tmp_path):
    values = np.random.default_rng(0).integers(0, 3, (12, 10, 1))
    stream = zlib.compress(rows_of(values, 8))
    sound = stream if mends_chunks else png_of((12, 10), stream)
    refused = 0
    for bit in range(8 * len(sound)):
        damaged = bytearray(sound)
        damaged[bit // 8] ^= 1 << bit % 8
        (tmp_path / "a.png").write_bytes(png_of((12, 10), damaged) if mends_chunks else damaged)
        try:
            found = picture_of(str(tmp_path / "a.png"), "").values
        except InputError:
            refused += 1
        else:
            assert np.array_equal(found, values[:, :, 0])
    assert refused > 7 * len(sound)


@pytest.mark.parametrize("claimed", [(5, 5), (13_000, 13_000)])
def test_missing_rows_are_refused(claimed):
    stream = zlib.compress(rows_of(np.ones((4, 5, 1), int), 8))
    with pytest.raises(ValueError, match="too short"):
        png.decode_png(png_of(claimed, stream), "a.png")


def test_a_transparent_grey_keeps_its_label(tmp_path):
    labels = np.array([[0, 1, 255]], np.uint8)
    Image.fromarray(labels).save(tmp_path / "a.png", transparency=255)
    assert np.array_equal(picture_of(str(tmp_path / "a.png"), "").values, labels)


def test_deep_grey_with_alpha_is_its_grey(tmp_path):
    values = np.array([[[300, 65535], [7, 65535]]])
    content = png_of((1, 2), zlib.compress(rows_of(values, 16)), png.GREY_ALPHA, 16)
    (tmp_path / "a.png").write_bytes(content)
    assert picture_of(str(tmp_path / "a.png"), "").values.tolist() == [[300, 7]]
    assert picture_of(str(tmp_path / "a.png"), "", colours_of).values.tolist() == [[300, 7]]


@pytest.mark.parametrize("mode", ["P", "RGB", "RGBA"])
def test_ids_are_made_of_the_colours(mode, tmp_path):
    colours = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)
    image = Image.fromarray(colours).convert(mode)
    image.save(tmp_path / "a.png")
    expected = np.asarray(image.convert("RGBA"))[:, :, :3] @ np.array([1, 256, 65536])
    assert np.array_equal(picture_of(str(tmp_path / "a.png"), "", ids_of).values, expected)

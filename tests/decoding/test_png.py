"""PNGs of every kind give their stored values, and damaged ones are refused."""

import os
import threading
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from snellen import InputError
from snellen.formats.images.maps import picture_of, stored_picture
from snellen.formats.images.pixel_values import colours_of, ids_of
from snellen.formats.images.png import by_pillow
from snellen.formats.images.png.chunks import BANDS, GREY, GREY_ALPHA, PALETTE, RGB
from snellen.formats.images.png.decoding import decode_png
from snellen.geometry.labels.label_runs import LabelRuns
from tests.decoding.written_pngs import (
    COLOURS,
    FILTERS,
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

pytestmark = pytest.mark.kernels


def patches(rng, shape, bits, noise):
    """Overlapping rectangles in a few colours that share some bytes, and specks."""
    levels = rng.integers(0, 2**bits, 3)
    values = np.full(shape, rng.choice([0, *levels]))
    for _ in range(rng.integers(8)):
        (top, bottom), (left, right) = (np.sort(rng.integers(0, side + 1, 2)) for side in shape[:2])
        values[top:bottom, left:right] = rng.choice(levels, shape[2])
    return np.where(rng.random(shape) < noise, rng.integers(0, 2**bits, shape), values)


@pytest.mark.parametrize(("kind", "bits"), KINDS)
@settings(max_examples=settings.default.max_examples // 2)
@given(
    seed=st.integers(0, 2**32),
    noise=st.sampled_from([0, 0.005, 0.1, 1]),
    filters=st.lists(st.sampled_from(FILTERS), min_size=1, max_size=4),
    cuts=st.lists(st.integers(0, 200), max_size=4),
    interlaced=st.sampled_from([False, False, False, True]),
    is_transparent=st.booleans(),
)
def test_every_kind_of_file_is_read_as_by_pillow(
    kind, bits, seed, noise, filters, cuts, interlaced, is_transparent
):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 20), rng.integers(1, rng.choice([9, 300]))
    values = patches(rng, (*size, BANDS[kind]), bits, noise)
    transparency = None
    if is_transparent and kind in (GREY, RGB):
        transparency = values[0, 0].astype(">u2").tobytes()
    if is_transparent and kind == PALETTE:
        transparency = rng.integers(1, 255, rng.integers(1, 2**bits + 1), np.uint8).tobytes()
    stream = zlib.compress(rows_of(values, bits, filters, interlaced))
    content = png_of(size, stream, kind, bits, interlaced, cuts, transparency)
    for as_runs in (False, True):
        decoded = decode_png(content, "a.png", as_runs)
        assert np.array_equal(samples_of(decoded), values)
        image = assert_same_as_pillow(decoded, content)
        if kind == PALETTE:
            alpha = [] if decoded.palette_alpha is None else list(decoded.palette_alpha)
            colours = np.column_stack([decoded.palette, [*alpha, *[255] * 256][: 2**bits]])
            assert np.array_equal(colours[values[:, :, 0]], image.convert("RGBA"))
        else:
            assert ("transparency" in image.info) == (transparency is not None)
            assert decoded.transparent == (None if transparency is None else tuple(values[0, 0]))


@pytest.mark.parametrize("filters", [[NONE], [SUB], [UP], [PAETH], [PAETH, NONE, UP, SUB, UP]])
@pytest.mark.parametrize(
    ("kind", "bits"), [each for each in KINDS if each[1] >= 8 and each[1] * BANDS[each[0]] <= 32]
)
def test_label_maps_come_as_their_runs(kind, bits, filters):
    rng = np.random.default_rng(bits + kind)
    for _ in range(5):
        values = patches(rng, (40, 531, BANDS[kind]), bits, noise=0.001)
        stream = zlib.compress(rows_of(values, bits, filters))
        decoded = decode_png(png_of((40, 531), stream, kind, bits), "a.png", as_runs=True)
        changes = np.count_nonzero((values[:, 1:] != values[:, :-1]).any(axis=2))
        assert len(decoded.runs.ends) == 40 + changes
        assert np.array_equal(samples_of(decoded), values)


def test_paeth_chooses_as_the_standard_says():
    """For every left and upper neighbour, with a few corners."""
    corner, above, left = np.meshgrid([0, 85, 128, 255], np.arange(256), np.arange(256))
    values = np.array([[corner, above], [left, left]]).reshape(2, 2, -1).transpose(0, 2, 1)
    values = values.reshape(2, -1, 1)
    content = png_of(values.shape[:2], zlib.compress(rows_of(values, 8, [NONE, PAETH]), 1))
    assert np.array_equal(samples_of(decode_png(content, "a.png")), values)


def test_stripes_have_too_many_runs_and_come_as_pixels():
    values = np.indices((50, 400, 1))[1] % 2
    content = png_of((50, 400), zlib.compress(rows_of(values, 8, [UP])))
    assert np.array_equal(decode_png(content, "a.png", as_runs=True).values, values[:, :, 0])


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "I;16", "RGB", "RGBA"])
def test_ordinary_files_do_not_need_pillow(mode, tmp_path, monkeypatch):
    monkeypatch.delattr(by_pillow, "pixel_bytes_by_pillow")
    Image.new(mode, (9, 7)).save(tmp_path / "a.png")
    assert stored_picture(str(tmp_path / "a.png"), "").values.shape == (7, 9)


def test_numpy_takes_runs_for_their_map(tmp_path):
    labels = patches(np.random.default_rng(3), (30, 200, 1), 16, 0)[:, :, 0].astype(np.uint16)
    Image.fromarray(labels).save(tmp_path / "a.png")
    runs = picture_of(str(tmp_path / "a.png"), "", as_runs=True).values
    assert isinstance(runs, LabelRuns)
    np.testing.assert_array_equal(np.asarray(runs), labels, strict=True)
    assert np.array_equal(runs == labels[0, 0], labels == labels[0, 0])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    content = png_of((4, 5), zlib.compress(rows_of(np.ones((4, 5, 1), int), 8)))
    threading.Thread(target=(tmp_path / "a.png").write_bytes, args=[content], daemon=True).start()
    assert picture_of(str(tmp_path / "a.png"), "").values.sum() == 20


def test_a_little_spare_data_is_allowed():
    values = np.ones((4, 5, 1), int)
    content = png_of((4, 5), zlib.compress(rows_of(values, 8) + bytes(100)))
    assert np.array_equal(samples_of(decode_png(content, "a.png")), values)


@pytest.mark.parametrize("as_runs", [False, True])
def test_an_unknown_filter_is_refused(as_runs, tmp_path):
    (tmp_path / "a.png").write_bytes(
        png_of((2, 500), zlib.compress(bytes(501) + b"\5" + bytes(500)))
    )
    with pytest.raises(InputError, match=r"a\.png cannot be read"):
        picture_of(str(tmp_path / "a.png"), "", as_runs=as_runs)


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
        decode_png(png_of(claimed, stream), "a.png")


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("claimed", [(13_100, 13_100), (1, 2**32 - 1), (2**32 - 1, 2**32 - 1)])
def test_a_huge_stated_size_is_refused_before_inflating(claimed, interlaced):
    with pytest.raises(InputError, match="more pixels than the limit"):
        decode_png(png_of(claimed, b"not deflate", interlaced=interlaced), "a.png")


def test_much_spare_data_is_refused():
    stream = zlib.compress(bytes(2 * by_pillow.MOST_SPARE_BYTES))
    with pytest.raises(ValueError, match="does not end where it should"):
        decode_png(png_of((4, 5), stream), "a.png")


def test_a_colour_that_is_cut_short_is_dropped():
    whole = png_of((1, 2), zlib.compress(b"\0\0\1"), PALETTE)
    content = whole.replace(chunk(b"PLTE", COLOURS), chunk(b"PLTE", COLOURS[:7]))
    assert decode_png(content, "a.png").palette.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_transparent_grey_keeps_its_label(tmp_path):
    labels = np.array([[0, 1, 255]], np.uint8)
    Image.fromarray(labels).save(tmp_path / "a.png", transparency=255)
    assert np.array_equal(picture_of(str(tmp_path / "a.png"), "").values, labels)


def test_deep_grey_with_alpha_is_its_grey(tmp_path):
    values = np.array([[[300, 65535], [7, 65535]]])
    content = png_of((1, 2), zlib.compress(rows_of(values, 16)), GREY_ALPHA, 16)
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

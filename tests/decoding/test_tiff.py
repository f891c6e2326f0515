"""TIFFs give their stored values, as images and as volumes."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from snellen import InputError
from snellen.formats.images.maps import picture_of, stored_picture
from snellen.formats.images.pixel_values import colours_of

LABELS = np.random.default_rng(0).integers(0, 5, (6, 16, 24), np.uint8)


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "a.tif")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", ["bool", "i1", "u2", "i2", "u4", "i8", "f2", "f4", "f8"])
def test_an_array_saved_by_tifffile_comes_back(dtype, byte_order, compression, path):
    for labels in (LABELS[0].astype(dtype), LABELS.astype(dtype)):
        try:
            tifffile.imwrite(path, labels, byteorder=byte_order, compression=compression)
        except NotImplementedError:
            pytest.skip("this release of tifffile cannot compress a bilevel image")
        found = picture_of(path, "").values
        assert found.dtype == labels.dtype and np.array_equal(found, labels)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate"])
@pytest.mark.parametrize("dtype", ["bool", "u1", "u2", "i4", "f4"])
def test_pages_saved_by_pillow_come_back(dtype, compression, path):
    first, *others = map(Image.fromarray, LABELS.astype(dtype))
    first.save(path, compression=compression, save_all=True, append_images=others)
    assert np.array_equal(picture_of(path, "").values, LABELS.astype(dtype))


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"truncate": True}])
def test_the_stacks_of_microscopy_are_volumes(options, path):
    tifffile.imwrite(path, LABELS, **options)
    assert np.array_equal(picture_of(path, "").values, LABELS)


@pytest.mark.parametrize("slices", [3, 4])
def test_a_thin_volume_that_tifffile_took_for_rgb_is_a_volume(slices, path):
    tifffile.imwrite(path, LABELS[:slices], photometric="rgb", planarconfig="separate")
    assert np.array_equal(picture_of(path, "").values, LABELS[:slices])


def test_pages_over_two_axes_are_not_one_stack(path):
    tifffile.imwrite(path, LABELS.reshape(3, 2, 16, 24), imagej=True)
    assert stored_picture(path, "").values.shape == (3, 2, 16, 24)


def test_an_overview_is_left_out(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(LABELS[0], tile=(16, 16))
        writer.write(LABELS[0, ::2, ::2], subfiletype=1)
    assert np.array_equal(picture_of(path, "").values, LABELS[0])
    assert np.array_equal(picture_of(path, "", colours_of).values, LABELS[0])


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_white_is_zero_inverts_a_photograph_but_not_labels(compression, path):
    Image.fromarray(LABELS[0]).save(path, compression=compression, tiffinfo={262: 0})
    shown = np.asarray(Image.open(path))
    assert np.array_equal(picture_of(path, "", colours_of).values, shown)
    assert np.array_equal(picture_of(path, "").values, 255 - shown)


@pytest.mark.parametrize("photometric", [0, 1])
def test_a_fax_is_true_where_it_is_white(photometric, path):
    Image.fromarray(LABELS[0] > 2).save(path, compression="group4", tiffinfo={262: photometric})
    assert np.array_equal(
        picture_of(path, "").values, np.asarray(Image.open(path).convert("L")) > 0
    )


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_orientation_is_reported_and_not_applied(orientation, compression, path):
    Image.fromarray(LABELS[0]).save(path, compression=compression, tiffinfo={274: orientation})
    picture = picture_of(path, "")
    assert picture.orientation == orientation and np.array_equal(picture.values, LABELS[0])


def test_a_stack_that_was_cut_off_is_refused(path, tmp_path):
    first, *others = map(Image.fromarray, LABELS)
    first.save(path, save_all=True, append_images=others)
    content = (tmp_path / "a.tif").read_bytes()
    for length in range(8, len(content) - 20, 37):
        (tmp_path / "a.tif").write_bytes(content[:length])
        with pytest.raises(InputError):
            stored_picture(path, "")


def test_a_size_that_the_file_cannot_hold_is_refused(path):
    tifffile.imwrite(path, LABELS[0], compression="zlib", metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages.first.tags[tag].overwrite(13_000)
    with pytest.raises(InputError, match="too short"):
        stored_picture(path, "")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_damaged_tag_gives_a_message_and_no_traceback(compression, path, tmp_path):
    Image.fromarray(LABELS[0]).convert("RGB").save(path, compression=compression)
    content = (tmp_path / "a.tif").read_bytes()
    tags = int.from_bytes(content[4:8], "little")
    refused = 0
    for place in range(tags, min(tags + 130, len(content))):
        for value in (0, 3, 255):
            (tmp_path / "a.tif").write_bytes(
                content[:place] + bytes([value]) + content[place + 1 :]
            )
            try:
                stored_picture(path, "")
                picture_of(path, "", colours_of)
            except InputError:
                refused += 1
    assert refused > 50

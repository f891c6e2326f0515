"""What a file says of its values reaches the tasks."""

import numpy as np
import pytest
from PIL import Image

from snellen import InputError
from snellen.formats.images.maps import picture_of, stored_picture

LABELS = np.random.default_rng(0).integers(0, 3, (16, 24), np.uint8)
COLOURS = np.array([[255, 255, 255], [0, 0, 0], [200, 0, 0]], np.uint8)


@pytest.mark.parametrize("ending", [".png", ".gif", ".bmp", ".tif", None])
def test_a_palette_image_keeps_its_indexes_and_its_colours(ending, tmp_path):
    source = Image.fromarray(LABELS)
    source.putpalette(COLOURS.tobytes())
    if ending:
        source.save(tmp_path / f"a{ending}")
        source = str(tmp_path / f"a{ending}")
    picture = stored_picture(source, "truth")
    assert np.array_equal(picture.values, LABELS)
    assert np.array_equal(picture.palette[:3], COLOURS)
    assert not picture.is_colour


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("ending", [".png", ".tif", ".webp"])
def test_only_channels_that_differ_are_colour(ending, mode, tmp_path):
    path = str(tmp_path / f"a{ending}")
    Image.fromarray(LABELS).convert(mode).save(path, lossless=True)
    grey = stored_picture(path, "")
    assert np.array_equal(grey.values, LABELS) and not grey.is_colour and not grey.lossy
    Image.fromarray(COLOURS[LABELS]).convert(mode).save(path, lossless=True)
    colour = stored_picture(path, "")
    assert np.array_equal(colour.values, COLOURS[LABELS]) and colour.is_colour
    with pytest.raises(InputError, match="RGB picture"):
        picture_of(path, "")


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.jpg", {}, "a JPEG"),
        ("a.png", {"format": "JPEG"}, "a JPEG"),
        ("a.webp", {}, "a lossy WebP"),
        ("a.tif", {"compression": "jpeg"}, "a JPEG-compressed TIFF"),
        ("a.jp2", {"irreversible": True}, "a lossy JPEG 2000"),
    ],
)
def test_lossy_files_are_known_and_are_no_labels(name, options, words, tmp_path):
    path = str(tmp_path / name)
    Image.fromarray(LABELS).save(path, **options)
    assert stored_picture(path, "").lossy == words
    with Image.open(path) as image:
        assert stored_picture(image, "").lossy == words
    with pytest.raises(InputError, match=words):
        picture_of(path, "")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.h5", b"\x89HDF\r\n\x1a\n" + bytes(99), "an HDF5 file"),
        ("a.npz", b"PK\3\4" + bytes(99), "a zip archive"),
        ("a.png", bytes(128) + b"DICM" + bytes(99), "a DICOM file"),
        ("a.mgz", b"\x1f\x8b" + bytes(99), "a FreeSurfer volume"),
    ],
)
def test_other_formats_are_not_called_damaged(name, content, words, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"(?s){words}, which is not read.*PNG.*NIfTI") as caught:
        stored_picture(str(tmp_path / name), "")
    assert "damaged" not in str(caught.value)

"""NIfTI, NRRD and MetaImage give one grid, and damaged ones are refused."""

import gzip
import tracemalloc

import nibabel
import numpy as np
import pytest

from snellen import InputError
from snellen.formats.images.maps import stored_picture

itk = pytest.importorskip("SimpleITK")
LABELS = np.random.default_rng(0).integers(0, 5, (4, 5, 6), np.uint8)
ENDINGS = [".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"]


def written(path, labels=LABELS, compressed=False):
    image = itk.GetImageFromArray(labels.T)
    image.SetSpacing((0.5, 2, 3)[: labels.ndim])
    image.SetOrigin((10, 20, 30)[: labels.ndim])
    image.SetDirection((0, -1, 1, 0) if labels.ndim == 2 else (0, -1, 0, 1, 0, 0, 0, 0, 1))
    itk.WriteImage(image, str(path), compressed)
    return str(path)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("labels", [LABELS, LABELS[0].astype(np.int64), LABELS[:1]])
@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_gives_the_same_grid(ending, labels, compressed, tmp_path):
    picture = stored_picture(written(tmp_path / f"a{ending}", labels, compressed), "")
    assert np.array_equal(picture.values, labels)
    assert picture.spacing == pytest.approx((0.5, 2, 3)[: labels.ndim])
    origin = [-10, -20, 30 if labels.ndim == 3 else 0]
    assert np.allclose(picture.directions, [[0, -1, 0], [1, 0, 0], [0, 0, 1], origin], atol=1e-6)


def test_a_nifti_without_a_placement_has_no_directions(tmp_path):
    nibabel.save(nibabel.Nifti1Image(LABELS, None), tmp_path / "a.nii")
    assert stored_picture(str(tmp_path / "a.nii"), "").directions is None


def test_floats_under_an_integer_header_are_known_as_rescaled(tmp_path):
    path = str(tmp_path / "a.nii.gz")
    for dtype in (np.uint8, np.float32):
        nibabel.save(nibabel.Nifti1Image(LABELS / 3, np.eye(4), dtype=dtype), path)
        picture = stored_picture(path, "")
        assert picture.is_rescaled == (dtype == np.uint8)
        assert np.array_equal(picture.values, nibabel.load(path).dataobj)


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_no_flipped_bit_in_compressed_data_changes_the_values(ending, tmp_path):
    labels = np.tile(LABELS, (8, 8, 8))
    path = tmp_path / f"a{ending}"
    written(path, labels, compressed=True)
    content = path.read_bytes()
    refused = 0
    for place in range(len(content) - 100, len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            assert np.array_equal(stored_picture(str(path), "").values, labels)
        except InputError:
            refused += 1
    assert refused > 80


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".mha"])
def test_a_size_that_the_file_cannot_hold_takes_no_memory(ending, compressed, tmp_path):
    path = tmp_path / f"a{ending}"
    if ending.startswith(".nii"):
        header = nibabel.Nifti1Image(LABELS, np.eye(4)).header
        header.set_data_shape((1200, 1200, 1200))
        content = header.binaryblock + bytes(104)
        path.write_bytes(gzip.compress(content) if ending == ".nii.gz" else content)
    else:
        written(path, compressed=compressed)
        path.write_bytes(path.read_bytes().replace(b"4 5 6", b"1200 1200 1200"))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"too short|Size of the data"):
            stored_picture(str(path), "")
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("is_absolute", [False, True])
@pytest.mark.parametrize("ending", [".nhdr", ".mhd"])
def test_a_header_cannot_name_data_outside_its_folder(ending, is_absolute, tmp_path):
    written(tmp_path / f"a{ending}")
    outside = str(tmp_path / "a.raw") if is_absolute else "../a.raw"
    (tmp_path / "inner").mkdir()
    header = tmp_path / "inner" / f"a{ending}"
    header.write_text((tmp_path / f"a{ending}").read_text().replace("a.raw", outside))
    with pytest.raises(InputError, match="outside its folder"):
        stored_picture(str(header), "")

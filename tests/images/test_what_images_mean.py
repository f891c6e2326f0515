"""Orientations, bands, ranges and positions in restoration and saliency."""

from math import log10

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from snellen import InputError, restoration, saliency
from snellen.analysis.comparable_runs import require_comparable
from snellen.formats.images.sizes import sizes_of

SCENE = np.random.default_rng(0).integers(0, 250, (16, 24, 4), np.uint8)
RGB = SCENE[:, :, :3].copy()
MASK = np.zeros((16, 24), bool)
MASK[2, 2:4] = MASK[13, 20:22] = MASK[5:7, 11] = MASK[9:11, 11:13] = True


def tagged(path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("ending", [".png", ".jpg", ".webp", ".tif"])
def test_sizes_are_as_displayed(ending, orientation, tmp_path):
    path = tagged(tmp_path / f"a{ending}", orientation)
    assert sizes_of([str(path)]).tolist() == [[16, 24] if orientation > 4 else [24, 16]]


@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_orientation_is_settled_by_the_sizes_or_the_user(orientation, tmp_path):
    path = tagged(tmp_path / "a.jpg", orientation)
    with Image.open(path) as image:
        copies = {"stored": np.array(image), "displayed": np.array(ImageOps.exif_transpose(image))}
    assert restoration.evaluate(path, path)["PSNR"] == np.inf
    for way, copy in copies.items():
        assert restoration.evaluate(path, copy, orientation=way)["PSNR"] == np.inf
        if orientation > 4:
            assert restoration.evaluate(path, copy)["PSNR"] == np.inf
        else:
            with pytest.raises(InputError, match="EXIF"):
                restoration.evaluate(path, copy)


def test_a_band_that_a_tiff_does_not_call_alpha_is_scored(tmp_path):
    for name, values in (("t.tif", SCENE), ("p.tif", SCENE + np.array([0, 0, 0, 2], np.uint8))):
        tifffile.imwrite(tmp_path / name, values, photometric="rgb", extrasamples=[0])
    result = restoration.evaluate(tmp_path / "t.tif", tmp_path / "p.tif")
    assert result["PSNR"] == pytest.approx(20 * log10(255))


def test_a_volume_is_not_taken_for_channels(tmp_path):
    nibabel.save(nibabel.Nifti1Image(RGB, np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="is a volume"):
        restoration.evaluate(tmp_path / "a.nii", tmp_path / "a.nii")


def test_one_bright_image_settles_16_bits_for_the_set():
    evaluator = restoration.Evaluator()
    for gain in (2, 250):
        truth = RGB.astype(np.uint16) * gain
        evaluator.update(truth, truth + 1)
    assert evaluator.compute()["PSNR"] == pytest.approx(20 * log10(65535))


def test_predictions_on_another_scale_are_refused():
    with pytest.raises(InputError, match="the same scale"):
        restoration.evaluate(RGB / 255, RGB * 1.0, data_range=1)


def test_the_fingerprint_covers_positions_and_not_layout(tmp_path):
    torch = pytest.importorskip("torch")
    Image.fromarray(RGB).save(tmp_path / "a.png")
    tensor = torch.from_numpy(RGB.transpose(2, 0, 1).copy())
    same = [RGB, tmp_path / "a.png", tensor, RGB.astype(np.int64)]
    for truths, count in ((same, 1), ([RGB, RGB[::-1, ::-1], RGB[:, ::-1]], 3)):
        results = [restoration.evaluate(truth, truth, data_range=255) for truth in truths]
        assert len({result.signature for result in results}) == count


def test_a_turned_mask_with_the_same_centroid_is_another_truth():
    mask = np.zeros((1, 9), bool)
    mask[0, [1, 5, 6]] = True
    assert (
        saliency.evaluate(mask, mask).signature != saliency.evaluate(mask[:, ::-1], mask).signature
    )


def test_a_palette_with_white_first_is_read_by_colour():
    image = Image.fromarray((~MASK).astype(np.uint8))
    image.putpalette([255, 255, 255, 0, 0, 0])
    assert saliency.evaluate([image], [MASK])["MAE"] == 0


def test_a_full_map_among_bytes_of_0_and_1_is_not_taken_as_black():
    maps = np.stack([MASK, MASK | True]).astype(np.uint8)
    assert saliency.evaluate(MASK, maps[0])["MAE"] == 0
    with pytest.raises(InputError, match="only 0 and 1"):
        saliency.evaluate(maps > 0, maps)


@pytest.mark.parametrize("task", [restoration, saliency])
def test_a_volume_file_beside_an_image_may_be_transposed(task, tmp_path):
    square = MASK[:, :16] * np.uint8(255)
    nibabel.save(nibabel.Nifti1Image(square.T, np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="different orders"):
        task.evaluate({"a": tmp_path / "a.nii"}, {"a": square})


def test_many_channels_are_said_not_to_be_a_volume(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((30, 30, 20), np.uint8))
    assert "20 channels" in restoration.evaluate(tmp_path / "a.npy", tmp_path / "a.npy").inferred[0]


def test_a_truth_threshold_under_1_is_a_fraction_of_the_range():
    soft = np.where(MASK, 200, 40).astype(np.uint8)
    for truth in (soft, soft / 255, soft * np.uint16(257), MASK, MASK.astype(np.uint8)):
        assert saliency.evaluate(truth, MASK, truth_threshold=0.5)["MAE"] == 0


def test_a_saliency_truth_threshold_is_a_rule():
    truth = [np.array([[255, 200, 100, 0]] * 4, np.uint8)] * 2
    maps = [np.array([[1.0, 1.0, 1.0, 0.0]] * 4)] * 2
    plain = saliency.evaluate(truth, maps)
    lower = saliency.evaluate(truth, maps, truth_threshold=50)
    assert (plain["MAE"], lower["MAE"]) == (0.25, 0)
    assert "truth-threshold" not in plain.signature
    assert "|truth-threshold:50|" in lower.signature
    with pytest.raises(InputError, match="truth_threshold: 128 against 50"):
        require_comparable({"plain": plain, "lower": lower})
    require_comparable(
        {"plain": plain, "stated": saliency.evaluate(truth, maps, truth_threshold=128)}
    )

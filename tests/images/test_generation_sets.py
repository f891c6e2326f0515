"""No image of a set vanishes, and runs of other sets or networks are told apart."""

import os

import numpy as np
import pytest
from PIL import Image

import snellen
from snellen import InputError, InputWarning
from snellen.generation import Evaluator, Statistics, evaluate

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 4, 6, 3), np.uint8)


def colours(batch):
    return batch.mean(axis=(1, 2))


def scored(real, generated=IMAGES // 2, features=colours):
    return evaluate(real, generated, features=features, metrics="FID")


def write(folder, images):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{number}.png")
    return folder


@pytest.mark.skipif(os.name == "nt", reason="it needs links")
def test_linked_and_nested_folders_are_read_and_other_files_counted(tmp_path):
    real = write(tmp_path / "real", IMAGES[:2])
    write(real / "cats" / "young", IMAGES[2:7])
    (real / "dogs").symlink_to(write(tmp_path / "store", IMAGES[7:]))
    (real / "labels.json").write_text("{}")
    result = scored(real)
    assert result.signature == scored(IMAGES).signature
    assert result["FID"] == scored(IMAGES)["FID"]
    assert "Skipped 1 file" in str(result)
    assert 'the 10 in its folders "cats", "dogs"' in str(result)

    (real / "gone.png").symlink_to(tmp_path / "nowhere.png")
    with pytest.raises(InputError, match="does not exist"):
        scored(real)


def test_one_set_inside_the_other_is_not_part_of_it(tmp_path):
    generated = write(write(tmp_path, IMAGES) / "generated", IMAGES // 2)
    assert scored(tmp_path, generated)["FID"] == scored(IMAGES)["FID"]


def test_an_image_that_cannot_be_read_is_not_skipped(tmp_path):
    (write(tmp_path, IMAGES) / "a.heic").write_bytes(b"x")
    with pytest.raises(InputError, match=r"a\.heic is an image in an unsupported format"):
        scored(tmp_path)


def test_a_batch_of_grey_images_is_not_taken_for_one():
    torch = pytest.importorskip("torch")
    with pytest.raises(InputError, match="batch of grey images"):
        Evaluator(features=colours).update(torch.zeros(8, 28, 28))


def test_kid_of_a_handful_of_images_gets_a_warning():
    real, generated = np.random.default_rng(0).normal(size=(2, 50, 2))
    with pytest.warns(InputWarning, match="KID from a set of only 6 images"):
        evaluate(real, generated[:6])
    assert evaluate(real, generated).notes == ()


@pytest.mark.parametrize("moved", [IMAGES[:, ::-1, ::-1], IMAGES.reshape(12, 6, 4, 3)])
def test_moved_pixels_are_another_truth(moved):
    assert scored(moved).signature != scored(IMAGES).signature
    with pytest.raises(InputError, match="truth: "):
        snellen.compare(scored(IMAGES), scored(moved))


def test_statistics_that_differ_only_in_their_covariance_are_another_truth():
    features = np.random.default_rng(0).normal(size=(9, 2))
    runs = [evaluate(Statistics(np.zeros(2), scale * np.eye(2)), features) for scale in (1, 2)]
    assert "each image's features" in runs[0].why_undefined["KID"]
    with pytest.raises(InputError, match="truth: "):
        snellen.compare(*runs)


def test_another_network_behind_one_function_is_noticed():
    def run_with(weights):
        def embed(batch):
            return colours(batch) * weights

        return scored(IMAGES, features=embed)

    first = run_with([1, 1, 1])
    assert "|weights:unknown|" in first.signature
    assert snellen.compare(first, run_with([1, 1, 1.001])).differences
    with pytest.raises(InputError, match="other features in each run"):
        snellen.compare(first, run_with([1, 2, 1]))


def test_images_of_a_set_may_share_a_stem(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (3, 6, 6, 3), np.uint8)
    for name, image in zip(("1.png", "1.bmp", "1.png.png"), images, strict=True):
        Image.fromarray(image).save(tmp_path / name)
    result = evaluate(tmp_path, images, features=lambda batch: batch[:, 0, :1, 0], metrics="FID")
    assert result.counts["real image"] == 3 and result["FID"] == pytest.approx(0, abs=1e-9)

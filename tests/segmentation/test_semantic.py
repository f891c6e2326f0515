import copy
import tracemalloc

import numpy as np
import pytest
import torch
from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as reference
from PIL import Image

import snellen
from snellen.semantic import Evaluator, evaluate
from tests.segmentation.maps import blocks, disturbed

IDS = [7, 0, 4, 8, 11, 17, 21, 23, 24, 26, 24000, 24001, 25000, 26000, 26001, 27000, 29000, 33000]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(8))
def test_cityscapes_equals_its_scripts(seed, tmp_path, monkeypatch):
    rng, paths = np.random.default_rng(seed), {"gtFine_labelIds": [], "pred": []}
    for frame in range(3):
        instances = blocks(rng, (30, 40), IDS, 25)
        labels = np.where(instances < 1000, instances, instances // 1000).astype(np.uint8)
        own = disturbed(rng, labels, [0, 7, 24, 26, 29, 30]).astype(np.uint8)
        for kind, pixels in (
            ("gtFine_instanceIds", instances.astype(np.uint16)),
            ("gtFine_labelIds", labels),
            ("pred", own),
        ):
            path = tmp_path / kind[:4] / f"town_000001_{frame:06d}_{kind}.png"
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(pixels).save(path)
            paths.setdefault(kind, []).append(str(path))
    monkeypatch.setattr(np, "in1d", lambda a, b, **k: np.isin(a, b, **k).ravel(), raising=False)
    settings = copy.copy(reference.args)
    settings.quiet, settings.JSONOutput = True, False
    found = reference.evaluateImgLists(paths["pred"], paths["gtFine_labelIds"], settings)
    keys = {
        "mIoU": "Classes",
        "iIoU": "InstClasses",
        "mIoU_category": "Categories",
        "iIoU_category": "InstCategories",
    }
    result = evaluate(
        tmp_path / "gtFi", tmp_path / "pred", protocol="cityscapes", metrics=list(keys)
    )
    expected = {name: found[f"averageScore{key}"] for name, key in keys.items()}
    assert result.metrics == pytest.approx(expected, abs=1e-12)


def test_every_form_and_batching_gives_one_result():
    rng = np.random.default_rng(0)
    truth, scores = rng.choice([0, 1, 2, 255], (6, 9, 8)), rng.random((6, 4, 9, 8))
    whole = evaluate(truth, scores.argmax(1), classes=4)
    evaluator = Evaluator(classes=4)
    evaluator.update(torch.tensor(truth[:2, None]), torch.tensor(scores[:2]))
    evaluator.update(list(truth[2:5]), list(scores[2:5].transpose(0, 2, 3, 1)))
    evaluator.update(truth[5], scores[5])
    assert evaluator.compute().to_dict() == whole.to_dict()
    matrix = np.zeros((256, 5), int)
    np.add.at(matrix, (truth, scores.argmax(1)), 1)
    assert (whole.curves["confusion"] == matrix[:4]).all()


def test_the_per_image_mean_is_another_number():
    truth, own = [[[0, 0, 0, 1]], [[0, 0, 0, 0]]], [[[0, 0, 1, 1]], [[0, 0, 0, 255]]]
    result = evaluate(np.array(truth), np.array(own))
    assert result["mIoU"] == pytest.approx((5 / 7 + 1 / 2) / 2)
    assert result["mIoU_per_image"] == pytest.approx(((2 / 3 + 1 / 2) / 2 + 3 / 4) / 2)


def test_labels_that_are_one_off_are_refused():
    truth = np.arange(1, 5).reshape(2, 2)
    with pytest.raises(snellen.InputError, match="label is one lower"):
        evaluate(truth, truth - 1, ignore=0)


@pytest.mark.parametrize("task", ["semantic", "panoptic", "overlap"])
def test_folders_are_not_held_in_memory(task, tmp_path):
    for image in range(60):
        np.save(tmp_path / f"{image}.npy", np.pad(np.ones((9, 9), np.uint8), 250))
    score = getattr(snellen, task).evaluate
    tracemalloc.start()
    result = score(tmp_path, tmp_path, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert next(iter(result.metrics.values())) == 1 and peak < 8e6  # the files hold 31 MB


@pytest.mark.parametrize("task", ["semantic", "panoptic", "overlap"])
def test_the_demo_runs(task, command):
    status, output, _ = command("demo", task)
    assert status == 0 and f"{task}:" in output


@pytest.mark.parametrize(
    ("shape", "words"), [((3, 3, 3), "Which axis"), ((2, 3, 3), "2 classes"), ((0, 3, 3), "size")]
)
def test_scores_that_do_not_fit(shape, words):
    with pytest.raises(snellen.InputError, match=words):
        evaluate(np.zeros((3, 3), int), np.zeros(shape), classes=3)

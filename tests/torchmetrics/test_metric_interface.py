"""What torchmetrics and its users expect of any Metric."""

import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torchmetrics import MetricCollection
from torchmetrics.classification import MulticlassAccuracy

import snellen
from snellen.tasks import TASKS, module_name
from snellen.torchmetrics import MeanAveragePrecision, TaskMetric
from tests.torchmetrics.batches import random_images

PREDICTIONS, TARGETS = random_images(0)
FIRST, SECOND = (PREDICTIONS[:6], TARGETS[:6]), (PREDICTIONS[6:], TARGETS[6:])
MAKERS = pytest.mark.parametrize(
    "make", [MeanAveragePrecision, lambda: TaskMetric("detection")], ids=["mAP", "task"]
)


def updated(metric, *batches):
    for batch in batches:
        metric.update(*batch)
    return metric


def assert_same(one, other):
    torch.testing.assert_close(one.compute(), other.compute(), rtol=0, atol=0, equal_nan=True)


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("task", TASKS)
def test_every_task_gives_what_its_evaluator_gives(task, tmp_path):
    options = {"invalid": "false"} if task == "detection" else {}
    evaluator = getattr(snellen, module_name(task)).Evaluator(**options)
    demo = evaluator.task_type.write_demo(str(tmp_path))
    evaluator.update(demo.truth, demo.predictions)
    expected = evaluator.compute()
    metric = TaskMetric(task)
    of_batch = metric(demo.predictions, demo.truth)
    for values in (of_batch, metric.compute()):
        defined = {name: value.item() for name, value in values.items() if not value.isnan()}
        assert defined == pytest.approx(expected.flatten())
    assert metric.result().signature == expected.signature


def test_a_metric_that_holds_the_truth_takes_predictions_alone():
    named = [target | {"image_id": key} for key, target in enumerate(TARGETS)]
    metric = TaskMetric("detection", truth=named)
    metric.update(PREDICTIONS, ids=torch.arange(len(TARGETS)))
    assert_same(metric, updated(TaskMetric("detection"), FIRST, SECOND))


def test_without_samples_every_value_is_nan():
    with pytest.warns(UserWarning, match="before the ``update``"):
        values = TaskMetric("semantic", metrics=["mIoU", "kappa"]).compute()
    assert list(values) == ["mIoU", "kappa"]
    assert all(value.isnan() for value in values.values())


def test_a_collection_updates_each_member_and_passes_ids_to_those_that_take_them():
    random = torch.Generator().manual_seed(0)
    scores = torch.rand(40, 5, generator=random).softmax(dim=1)
    labels = torch.randint(5, (40,), generator=random)
    collection = MetricCollection(
        {
            "ours": TaskMetric("classification", metrics="top1"),
            "ours_2": TaskMetric("classification", top=[2], metrics="top2"),
            "theirs": MulticlassAccuracy(5, average="micro"),
            "theirs_2": MulticlassAccuracy(5, top_k=2, average="micro"),
        }
    ).clone(prefix="val/")
    for rows in torch.arange(40).split(8):
        collection.update(scores[rows], labels[rows], ids=rows)
    values = collection.compute()
    assert (
        values["val/ours"] == values["val/theirs"] < values["val/ours_2"] == values["val/theirs_2"]
    )


@MAKERS
def test_reset_forgets_and_copies_are_independent(make):
    metric = updated(make(), FIRST)
    copies = metric.clone(), pickle.loads(pickle.dumps(metric))
    metric.reset()
    assert_same(updated(metric, SECOND), updated(make(), SECOND))
    for copy in copies:
        assert_same(updated(copy.to("cpu").half(), SECOND), updated(make(), FIRST, SECOND))


@MAKERS
def test_a_broken_box_does_not_end_the_run(make):
    broken = {
        "boxes": torch.full((1, 4), torch.nan),
        "labels": torch.tensor([0]),
        "scores": torch.ones(1),
    }
    missed = broken | {"boxes": torch.tensor([[500.0, 500, 501, 501]])}
    metric = updated(make(), FIRST)
    metric([broken], TARGETS[6:7])
    with pytest.warns(snellen.InputWarning, match="^1 of .* counted as false"):
        assert_same(metric, updated(make(), FIRST, ([missed], TARGETS[6:7])))


@MAKERS
def test_merge_state(make):
    metric = updated(make(), FIRST)
    metric.compute()
    metric.merge_state(updated(make(), SECOND))
    assert_same(metric, updated(make(), FIRST, SECOND))


@MAKERS
def test_a_checkpoint_has_the_samples_only_if_asked(make):
    model = torch.nn.ModuleDict({"metric": updated(make(), FIRST)})
    assert model.state_dict() == {}
    model.metric.persistent(True)
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    resumed = torch.nn.ModuleDict({"metric": make()})
    resumed.load_state_dict(torch.load(file, weights_only=True))
    assert_same(updated(resumed.metric, SECOND), updated(make(), FIRST, SECOND))


def test_a_checkpoint_of_other_arguments_is_refused():
    metric = updated(MeanAveragePrecision(), FIRST)
    metric.persistent(True)
    for other in ({"iou_thresholds": [0.5]}, {"average": "micro"}):
        with pytest.raises(snellen.InputError, match="other"):
            MeanAveragePrecision(**other).load_state_dict(metric.state_dict())


def test_ranks(tmp_path):
    worker = [sys.executable, "-m", "tests.torchmetrics.ranks_worker"]
    root = Path(__file__).parents[2]
    ranks = [
        subprocess.Popen([*worker, rank, "2", tmp_path / "store"], stdout=subprocess.PIPE, cwd=root)
        for rank in "01"
    ]
    try:
        reports = [json.loads(rank.communicate(timeout=180)[0]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()

    def value_of(rows):
        batch = [PREDICTIONS[row] for row in rows], [TARGETS[row] for row in rows]
        return updated(MeanAveragePrecision(), batch).compute()["map"].item()

    shares = [0, 2, 4, 6, 8, 10], [1, 3, 5, 7, 9, 0]
    whole, padded = value_of(range(11)), value_of(shares[0] + shares[1])
    assert whole != padded
    for report, share in zip(reports, shares, strict=True):
        assert report["ids"] == report["one rank has all"] == report["on step"] == whole
        assert report["no ids"] == report["no ids again"] == padded
        assert report["alone"] == value_of(share)
        assert report["images"] == [11, 12]
    (warning,) = reports[0]["warnings"] + reports[1]["warnings"]
    assert "may be counted twice" in warning


@MAKERS
def test_plot(make):
    from matplotlib.figure import Figure

    axes = Figure().subplots()
    updated(make(), FIRST).plot(ax=axes)
    assert len(axes.lines) >= 12

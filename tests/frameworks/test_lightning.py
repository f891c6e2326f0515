import json
import subprocess
import sys
from pathlib import Path

import pytest

import snellen
from snellen.torchmetrics import MeanAveragePrecision
from tests.frameworks import lightning_run as run


@pytest.fixture
def expected():
    """The last epoch's values, without Lightning."""
    boxes = MeanAveragePrecision()
    boxes.update(run.PREDICTIONS, run.TARGETS)
    names = ["mIoU", "mDice", "pixel_accuracy"]
    maps = snellen.semantic.evaluate(run.TRUE_MAPS, run.PREDICTED_MAPS, classes=3, metrics=names)
    training = dict.fromkeys(["train_mIoU", "train_mIoU_step", "train_mIoU_epoch"], 1)
    return pytest.approx({"map": boxes.compute()["map"].item()} | maps.metrics | training)


def test_sanity_steps_and_epochs_are_scored_apart(tmp_path, expected):
    logged, trainer = run.train(tmp_path)
    assert logged == expected
    assert trainer.checkpoint_callback.best_model_score == logged["map"]


def test_training_resumes_from_a_checkpoint(tmp_path, expected):
    first, _ = run.train(tmp_path, epochs=1)
    assert first != expected
    logged, _ = run.train(tmp_path, resume_from=tmp_path / "best.ckpt")
    assert logged == expected


def test_ddp_counts_the_samplers_padding_once(tmp_path, expected):
    command = [sys.executable, "-m", run.__name__, tmp_path, "2"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2], timeout=300)
    for rank in range(2):
        assert json.loads((tmp_path / f"rank-{rank}.json").read_text()) == expected

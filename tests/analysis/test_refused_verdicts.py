"""Verdicts that must not be given, and files that must not be lost."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen import InputError, InputWarning, classification


def test_a_stray_label_does_not_end_the_binary_reading():
    truth = [0] * 95 + [1] * 5
    stray = classification.evaluate(truth, [2] + [0] * 98 + [1])
    rows = snellen.compare(classification.evaluate(truth, [0] * 99 + [1]), stray).differences
    assert [row["difference"] for row in rows if row["metric"] == "recall"] == [0]


@pytest.mark.parametrize("truth", [[0, 1, 2], np.eye(3, dtype=int)])
def test_runs_that_name_the_indexes_differently_are_not_compared(truth):
    old, same, new = (
        classification.evaluate(truth, np.eye(3), classes=names)
        for names in (["a", "b", "c"], None, ["c", "b", "a"])
    )
    assert snellen.check(same, baseline=old, max_drop={"F1": 0})
    with pytest.raises(InputError, match='"c", "a" names other samples'):
        snellen.check(new, baseline=old, max_drop={"recall/a": 0})


def test_one_exact_image_passes_no_gate_for_the_others():
    truth = np.zeros((3, 16, 16, 1), np.uint8)
    exact, good, poor = (
        snellen.restoration.evaluate(truth, truth + np.uint8(errors).reshape(3, 1, 1, 1))
        for errors in ([0, 0, 0], [1, 1, 1], [0, 99, 99])
    )
    assert snellen.check(exact, min={"PSNR": 30}, baseline=exact, max_drop={"PSNR": 0})
    assert not snellen.check(poor, min={"PSNR": 30})
    assert not snellen.check(poor, baseline=good, max_drop={"PSNR": 1})
    assert snellen.check(good, baseline=poor, max_drop={"PSNR": 0})


def test_a_drop_between_infinite_distances_fails():
    mask = np.eye(8, dtype=np.uint8)
    with pytest.warns(InputWarning, match="infinite"):
        run = snellen.overlap.evaluate([mask, mask], [mask, 0 * mask])
    assert "infinite in both" in str(snellen.check(run, baseline=run, max_drop={"HD95": 1}))


def test_a_floor_fails_on_a_mean_without_a_class_that_is_never_predicted():
    run = classification.evaluate([0, 1, 2] * 10, [0] + [1] * 29)
    assert run["precision"] > 0.6 and not snellen.check(run, min={"precision": 0.6})
    assert snellen.check(classification.evaluate([0, 1], [1, 1]), min={"precision": 0.5})


def test_three_positives_prove_nothing():
    old, new = (
        classification.evaluate([1] * 3 + [0] * 997, scores + [0.4] * 997, metrics="AP")
        for scores in ([0.1, 0.2, 0.3], [0.9, 0.8, 0.7])
    )
    (row,) = snellen.compare(old, new).differences
    assert (row["p"], row["verdict"], row["interval"]) == (0.25, "unclear", None)


def test_a_missing_number_leaves_an_attribute_numeric():
    run = snellen.regression.evaluate(np.arange(200), np.zeros(200))
    rows = run.sliced({at: str(at) if at else "NA" for at in range(200)}).tables["slices"]
    assert [row["samples"] for row in rows] == [50, 50, 49, 50, 1]


def test_generated_images_are_sliced_by_the_ids_that_are_shown():
    run = snellen.generation.evaluate(*np.random.default_rng(0).normal(size=(2, 30, 2)))
    own = [key for key in run.tally.ids if key.startswith("generated")]
    assert run.sliced(dict.fromkeys(own[:10], "few")).tables["slices"][0]["samples"] == 10


def test_no_output_replaces_a_file_that_was_read_or_is_of_another_kind(command, tmp_path):
    demo = snellen.semantic.Evaluator.task_type.write_demo(str(tmp_path))
    picture, run = next(Path(demo.truth).iterdir()), Path(demo.truth, "a.run")
    content, scoring = picture.read_bytes(), ("semantic", demo.truth, demo.predictions, "--save")
    assert [command(*scoring, run)[0] for _ in range(2)] == [0, 0]
    for arguments in (scoring, ("report", run, "-o")):
        status, _, message = command(*arguments, picture)
        assert status == 2 and "would be overwritten" in message and picture.read_bytes() == content


def test_no_output_replaces_the_log(tmp_path):
    snellen.regression.evaluate([1, 2], [1, 3]).save(run := tmp_path / "a.run")
    (log := tmp_path / "log.txt").write_text("earlier")
    with log.open("a") as stream:
        arguments = [sys.executable, "-m", "snellen", "show", run, "--sample-csv", log]
        assert subprocess.run(arguments, stdout=stream, stderr=subprocess.PIPE).returncode == 2
    assert log.read_text() == "earlier"

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen import InputError, classification, regression

WORKED = [1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]


def test_the_worked_costs():
    run, prices = classification.evaluate(*WORKED), {"FP": 1, "FN": 4}
    assert [snellen.threshold(run, at=t, cost=prices).metrics["cost"] for t in (0.8, 0.5, 0.3)] == [
        4,
        5,
        1,
    ]
    assert snellen.threshold(run, cost=prices).threshold == 0.4


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=1, max_size=20),
    st.sampled_from(["f4", "f8"]),
)
def test_each_goal_equals_a_search_of_every_threshold(rows, dtype):
    truth, scores = np.array(rows).T
    truth[0], scores = 1, (scores / 10).astype(dtype)
    run = classification.evaluate(np.c_[truth, truth], np.c_[scores, scores])
    counts = [((truth * (scores >= t)).sum(), (scores >= t).sum()) for t in [*scores, 2]]
    total = truth.sum()
    goals = [
        ({"best": "F1"}, "F1", max(2 * tp / (n + total) for tp, n in counts)),
        (
            {"cost": "FP=2,FN=3"},
            "cost",
            2 * min(2 * (n - tp) + 3 * (total - tp) for tp, n in counts),
        ),
        ({"min_recall": 0.6}, "precision", max(tp / n for tp, n in counts if tp / total >= 0.6)),
        (
            {"min_precision": 0.7},
            "recall",
            max((tp / total for tp, n in counts if n and tp / n >= 0.7), default=None),
        ),
    ]
    for goal, key, expected in goals:
        for per_class in (False, True):
            assert snellen.threshold(run, per_class=per_class, **goal).metrics[
                key
            ] == pytest.approx(expected)


def test_a_choice_is_applied_to_a_test_run(command, tmp_path):
    classification.evaluate(*WORKED).save(tmp_path / "val")
    classification.evaluate([1, 1, 0], [0.3, 0.5, 0.4]).save(tmp_path / "test")
    assert "data that chose" in command("threshold", tmp_path / "val", "--best", "F1")[1]
    found = json.loads(
        command(
            "threshold", tmp_path / "val", "--best", "F1", "--apply", tmp_path / "test", "--json"
        )[1]
    )
    assert (
        found["threshold"],
        found["metrics"]["F1"],
        found["chosen_on"]["F1"],
        found["readings"],
    ) == (0.4, 0.5, 0.8, [])


def test_detection_counts_missed_objects():
    truth = [{"boxes": [[0, 0, 9, 9], [20, 20, 29, 29]], "labels": [1, 1]}]
    own = [{"boxes": [[0, 0, 9, 9], [50, 50, 59, 59]], "labels": [1, 1], "scores": [0.8, 0.3]}]
    choice = snellen.threshold(snellen.detection.evaluate(truth, own), best="F1")
    assert (choice.threshold, choice.metrics["precision"], choice.metrics["recall"]) == (
        0.8,
        1,
        0.5,
    )
    with pytest.raises(InputError, match="no scores"):
        snellen.threshold(regression.evaluate([1], [1]), best="F1")


@pytest.mark.parametrize(
    ("conditions", "status", "words"),
    [
        ("--min top1=0.5 --max ECE=0.4,F1=0.5", 0, "ok"),
        ("--min top1=0.5 --min recall/1=0.6", 1, "FAIL  recall/1 is 0.5"),
        ("--max top5=1", 1, "undefined"),
        ("--min top11=0", 2, 'Did you mean "top1"'),
        ("--min F1/cat=0", 2, "no class"),
        ("--min top1=nan", 2, "not a number"),
        ("", 2, "nothing to check"),
        ("--max-drop top1=0.1", 2, "need each other"),
        ("--baseline old --max-drop top1=0.5", 0, "0.5 worse"),
        ("--baseline old --max-drop top1=0.49", 1, "worse"),
        ("--baseline old --max-drop ECE=0.1", 1, "worse"),
    ],
)
def test_check(conditions, status, words, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classification.evaluate(*WORKED).save("new")
    classification.evaluate(WORKED[0], [1.0, 0, 1, 0]).save("old")
    found, output, message = command("check", "new", *conditions.split())
    assert found == status and words in output + message


def test_a_bias_is_better_nearer_zero():
    old, new = (regression.evaluate([0, 0], [error, error]) for error in (-1, 0.5))
    assert snellen.check(new, baseline=old, max_drop={"bias": 0})
    assert not snellen.check(old, baseline=new, max_drop={"bias": 0.4})


def test_slices_by_a_table_as_people_save_it(tmp_path):
    run = regression.evaluate(
        {f"{at}.png": 0 for at in range(20)}, {f"{at}.png": at for at in range(20)}
    )
    rows = "".join(f"{at}.png;{'rain' if at < 4 else 'sun'};{at},5\r\n" for at in range(16))
    (tmp_path / "s.csv").write_text(f"\ufeffSites\r\nID;Weather;speed\r\n{rows}", newline="")
    found = [
        (row["value"], row["samples"], row["MAE"])
        for row in run.sliced(tmp_path / "s.csv").tables["slices"]
    ]
    assert found[:4] == [
        ("rain", 4, 1.5),
        ("sun", 12, 9.5),
        ("(not given)", 4, 17.5),
        ("0.5 to 3.5", 4, 1.5),
    ]
    with pytest.raises(InputError, match="none of the samples"):
        run.sliced({"other": "rain"})


def test_a_ceiling_on_bias_holds_either_way():
    assert not snellen.check(regression.evaluate([10], [0]), max={"bias": 0.1})


def test_a_failed_check_fails_though_nobody_reads_it(tmp_path):
    regression.evaluate([10], [0]).save(tmp_path / "run")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "snellen", "check", tmp_path / "run", "--max", "MAE=1"]
    assert subprocess.run(command, stdout=writer).returncode == 1
    os.close(writer)


def two_detections(shift):
    """Class 1 has a hit and a false prediction. Class 2's only prediction is shifted."""
    truth = [{"boxes": [[0, 0, 10, 10], [20, 0, 30, 10]], "labels": [1, 2]}]
    boxes = [[0, 0, 10, 10], [20 + shift, 0, 30 + shift, 10], [50, 50, 60, 60], [70, 0, 80, 9]]
    found = {"boxes": boxes, "labels": [1, 2, 1, 3], "scores": [0.9, 0.6, 0.4, 0.1]}
    return snellen.detection.evaluate(truth, [found], classes={1: "cat", 2: "dog", 3: "fox"})


@pytest.fixture
def detection_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    two_detections(0).save("old")
    two_detections(2).save("new")  # an IoU of 2/3
    snellen.text_recognition.evaluate(["a"], ["a"]).save("words")
    classification.evaluate(*WORKED).save("labels")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("threshold new --min-recall 1", 0, "threshold 0.6, for a recall of at least 1 at IoU 0.5"),
        ("threshold new --min-recall 1 --iou 0.65", 0, "threshold 0.6"),
        ("threshold new --min-recall 1 --iou 0.7", 1, "No threshold meets the goal."),
        ("threshold new --min-recall 1 --iou 0.7 --json", 1, '"threshold": null'),
        ("threshold new --min-recall 1 --iou 0.7 --per-class", 0, "for 2 of the classes"),
        ("threshold new --best F1 --iou 0.72", 2, "--iou-thresholds 0.72"),
        ("threshold labels --best F1 --iou 0.5", 2, "does not apply"),
        ("check new --baseline old --max-drop AP/*=0.05", 1, "FAIL  AP/dog went from 1 to 0.4"),
        ("check new --baseline old --max-drop AP/*=0.6", 0, "2 of 2 classes; left out 1"),
        ("check new --min AP50/*=0.9", 0, "AP50/* passes for 2 of 2 classes"),
        ("check new --min APl/*=0", 1, "undefined"),
        ("check new --min PA/*=0", 2, "no such metric"),
        ("check words --max CER/*=1", 2, "no classes"),
        ("check new --at 0.5 --min precision=1,recall=1", 0, "at score 0.5 and IoU 0.5 is 1"),
        ("check new --at 0.4 --min precision=0.7", 1, "is 0.666667"),
        ("check new --at 0.5 --iou 0.75 --min recall/dog=0.1", 1, "recall/dog at score 0.5"),
        ("check new --at 0.7 --min precision=1", 0, "ok"),
        ("check new --at 0.7 --min precision/*=1", 1, "precision/dog at score 0.7 and IoU 0.5 is"),
        ("check new --at 0.95 --min precision=0", 1, "no prediction reaches the score threshold"),
        ("check new --at 0.5 --iou 0.75 --baseline old --max-drop recall=0.4", 1, "from 1 to 0.5"),
        ("check new --min precision=0.9", 2, "--at 0.5"),
        ("check new --min AP=0.1 --at 0.5", 2, "does not apply"),
        ("check new --min AP=0.1 --iou 0.5", 2, "needs a score threshold"),
        ("check labels --at 0.3 --min recall=1,recall/*=1", 0, "recall at score 0.3 is 1"),
    ],
)
def test_gates_on_classes_and_at_thresholds(arguments, status, words, command, detection_runs):
    found, output, message = command(*arguments.split())
    assert found == status and words in output + message


def test_a_stray_label_that_is_gone_is_no_drop_but_a_class_that_is_never_predicted_is():
    old, new = (classification.evaluate(list("abcc"), list(each)) for each in ("abcd", "aacc"))
    conditions = snellen.check(new, baseline=old, max_drop={"precision/*": 0.5}).conditions
    assert [(each["metric"], each["passed"]) for each in conditions] == [
        ("precision/b", False),
        ("precision/*", True),
    ]

import json

import numpy as np
import pytest
from scipy import stats

import snellen
from benchmarks.comparison_coverage import patient_regressors, simulate_groups
from snellen import InputError
from snellen.core.explain.explainer import SampleGroups
from snellen.regression import Evaluator, evaluate
from snellen.regression.explainer import RegressionExplainer

FRAMES = 3


def runs_of(videos):
    """Two models, whose errors are mostly shared by a video's frames."""
    rng = np.random.default_rng(0)
    truth = np.arange(videos * FRAMES, dtype=float)
    errors = rng.uniform(1, 3, (2, videos, 1)) + rng.uniform(0, 0.1, (2, videos, FRAMES))
    runs = [evaluate(truth, truth + each.ravel(), metrics="MAE") for each in errors]
    return runs, errors.mean(axis=2), {at: f"video {at // FRAMES}" for at in range(len(truth))}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With more videos than an attribute may have values."""
    (old, new), _, groups = runs_of(120)
    monkeypatch.chdir(tmp_path)
    old.save("old.run")
    new.save("new.run")
    rows = [f"{at},{video},{'rain' if at < 90 else 'sun'}" for at, video in groups.items()]
    (tmp_path / "frames.csv").write_text("\n".join(["id,Video,weather", *rows]))
    return tmp_path


def test_equal_groups_give_the_t_test_on_their_means():
    (old, new), means, groups = runs_of(12)
    row = snellen.compare(old, new, group_by=groups, resamples=4000).differences[0]
    expected = stats.ttest_rel(means[1], means[0])
    assert np.ptp(row["interval"]) == pytest.approx(
        np.ptp(expected.confidence_interval()), rel=0.03
    )
    assert row["p"] == pytest.approx(expected.pvalue, abs=0.02)
    interval = old.with_intervals(4000, group_by=groups).intervals["MAE"]
    expected = stats.ttest_1samp(means[0], 0).confidence_interval()
    assert np.ptp(interval) == pytest.approx(np.ptp(expected), rel=0.03)


def test_a_group_for_each_sample_changes_nothing():
    (old, new), _, groups = runs_of(12)
    alone = {at: f"g{at}" for at in groups}
    expected = snellen.compare(old, new, resamples=50).differences
    assert snellen.compare(old, new, group_by=alone, resamples=50).differences == expected


def test_runs_pair_whatever_the_order_of_their_samples():
    truth, errors = np.zeros(30), np.random.default_rng(0).uniform(1, 2, 30)
    runs = []
    for order in (np.arange(30), np.random.default_rng(1).permutation(30)):
        evaluator = Evaluator(metrics="MAE")
        evaluator.update(truth, errors[order], ids=order)
        runs.append(evaluator.compute())
    row = snellen.compare(*runs, group_by={at: at % 7 for at in range(30)}).differences[0]
    assert row["interval"] == pytest.approx((0, 0), abs=1e-12)


def test_groups_restore_the_coverage_of_correlated_samples():
    shares = simulate_groups(patient_regressors, 12, 0, trials=60, resamples=40)
    assert shares["with groups"]["covered"] > 0.85
    assert shares["without"]["covered"] < 0.75


def test_the_method_names_the_groups_and_says_when_they_are_few():
    (run, _), _, groups = runs_of(40)

    def method(groups):
        return run.with_intervals(20, group_by=groups).interval_method

    assert "of whole groups" in method(groups) and "form 40 groups" in method(groups)
    assert "rough" not in method(groups)
    assert "so few groups" in method({at: at % 5 for at in groups})
    one_large = {at: min(at, 39) for at in groups}
    assert "the effective number of groups is 2. With so few groups" in method(one_large)
    single = run.with_intervals(group_by=dict.fromkeys(groups, "a"))
    assert single.intervals == {"MAE": None} and "only one group" in single.interval_method


def test_a_task_supplies_groups_which_a_users_replace(monkeypatch):
    (old, new), _, groups = runs_of(12)
    expected = snellen.compare(old, new, group_by=groups, resamples=50)
    sequences = SampleGroups("sequence", list(groups.values()))
    monkeypatch.setattr(RegressionExplainer, "groups", lambda self: sequences)
    found = snellen.compare(old, new, resamples=50)
    assert found.differences == expected.differences and "By sequence" in found.method
    halves = {at: at % 2 for at in groups}
    assert "form 2 groups" in old.with_intervals(20, group_by=halves).interval_method


def test_the_commands_equal_python(folder, command):
    (old, new), _, groups = runs_of(120)
    flags = ["--slices", "frames.csv", "--group-by", "video", "--resamples", 30]
    shown = json.loads(command("show", "old.run", *flags, "--json")[1])
    assert shown["intervals"] == old.with_intervals(30, group_by=groups).to_dict()["intervals"]
    assert [row["value"] for row in shown["tables"]["slices"]] == ["rain", "sun"]
    compared = json.loads(command("compare", "old.run", "new.run", *flags, "--json")[1])
    expected = snellen.compare(old, new, group_by=groups, resamples=30).differences[0]
    assert tuple(compared["differences"][0]["interval"]) == expected["interval"]
    assert command("report", "old.run", "new.run", *flags, "-o", "r.html")[0] == 0
    assert "form 120 groups" in (folder / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("show old.run --group-by video", "no table was given"),
        ("compare old.run new.run --group-by video", "no table was given"),
        ("compare old.run new.run --slices frames.csv", "no column was chosen"),
        ("show old.run --slices frames.csv --group-by vidoe", "Video"),
    ],
)
def test_misuse_is_refused(folder, command, arguments, words):
    status, output, messages = command(*arguments.split())
    assert (status, output) == (2, "") and words in messages


@pytest.mark.parametrize("gap", [{}, {4: None}, {4: ""}, {4: "NA"}])
def test_a_sample_without_a_group_is_refused(gap):
    (run, _), _, groups = runs_of(12)
    with pytest.raises(InputError, match=r"no group for 1 \w+ in group_by: 4"):
        run.with_intervals(group_by={at: at // 3 for at in groups if at != 4} | gap)


def method_with(names):
    run = evaluate(np.arange(6.0), np.arange(6.0) ** 2)
    return run.with_intervals(20, group_by=dict(enumerate(names))).interval_method


def test_long_numerals_stay_apart():
    assert "6 groups" in method_with([str(1240000000000000001 + at) for at in range(6)])


@pytest.mark.parametrize("alike", [("1.1", "1.10"), ("ax", "Ax")])
def test_two_spellings_that_may_be_one_group_are_refused(alike):
    with pytest.raises(InputError, match="one group or two"):
        method_with([*alike, *"2345"])


def test_a_missing_value_among_names_is_no_group():
    with pytest.raises(InputError, match="group"):
        method_with(["N/A", "N/A", *"abcd"])

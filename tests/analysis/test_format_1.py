"""Runs that the first release saved still open whole, and work with new runs."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen.tasks import TASKS
from tests.analysis.format_1_inputs import RUNS, score

FOLDER = Path(__file__).with_name("format-1")
pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


@pytest.fixture(params=RUNS)
def name(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


def test_the_runs_are_of_known_tasks_and_all_are_tested():
    assert {path.stem for path in FOLDER.iterdir()} == set(RUNS)
    assert {task for task, _, _ in RUNS.values()} <= set(TASKS)


def test_it_opens_with_equal_content(name):
    path = FOLDER / f"{name}.run"
    run = snellen.load(path)
    with zipfile.ZipFile(path) as archive:
        saved = json.loads(archive.read("run.json"))
        assert saved["format"] == 1
        np.testing.assert_equal(run.tally.digests, np.load(archive.open(saved["tally"]["digests"])))
    for key in ("task", "signature", "metrics", "per_class", "counts"):
        assert getattr(run, key) == saved[key]
    assert (list(run.notes), list(run.readings)) == (saved["notes"], saved["readings"])
    assert json.loads(json.dumps(run.tables)) == {
        key: rows for key, (_, rows, _) in saved["sheets"].items()
    }
    assert snellen.merge(run).metrics == pytest.approx(saved["metrics"], abs=1e-9)


def test_it_prints_explains_and_reports(name, command):
    path = FOLDER / f"{name}.run"
    run = snellen.load(path)
    status, output, message = command("show", path, "--explain", "--interval", "--resamples", 20)
    assert status == 0, message
    assert run.signature in output
    assert "worst" in output
    snellen.write_report(path, "report.html", resamples=20)
    assert run.signature in Path("report.html").read_text("utf-8")


def test_it_compares_with_a_new_run_of_the_same_input(name):
    old, new = snellen.load(FOLDER / f"{name}.run"), score(name)
    for runs in ((old, new), (new, old)):
        rows = snellen.compare(*runs, resamples=20).differences
        assert {row["metric"] for row in rows} == set(old.metrics) & set(new.metrics)
        for row in rows:
            assert row["value"] == pytest.approx(row["baseline"], abs=1e-7)


def test_it_merges_with_a_new_run_of_the_same_input(name):
    """Samples that have ids count once. Without ids, the two are seen to be one run."""
    old = snellen.load(FOLDER / f"{name}.run")
    new = score(name, metrics=list(old.metrics))
    if not old.tally.has_ids:
        with pytest.raises(snellen.InputError, match="seem to be the same"):
            snellen.merge(old, new)
        return
    for runs in ((old, new), (new, old)):
        merged = snellen.merge(*runs)
        assert len(merged.tally) == len(old.tally)
        assert merged.metrics == pytest.approx(old.metrics, abs=1e-7)

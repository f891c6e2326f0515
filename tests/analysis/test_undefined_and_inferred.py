"""Every view of a result says why a value is undefined, and how the input was read."""

from dataclasses import replace

import numpy as np
import pytest

import snellen

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


@pytest.fixture
def result():
    features = np.random.default_rng(0).normal(size=(9, 2))
    scored = snellen.generation.evaluate(snellen.generation.statistics(features), features)
    return replace(scored, inferred=("Skipped <b>50%</b> of\x1b the files.",))


def test_each_view_has_both_and_keeps_them_text(result, tmp_path):
    result.save(tmp_path / "a.run")
    snellen.write_report(tmp_path / "a.run", tmp_path / "a.html")
    views = {
        (tmp_path / "a.html").read_text("utf-8"): "Skipped &lt;b&gt;50%&lt;/b&gt;",
        result._repr_html_(): "Skipped &lt;b&gt;50%&lt;/b&gt;",
        result.to_markdown(): r"Skipped \<b\>50%\</b\>",
        result.to_latex(): r"Skipped \textless{}b\textgreater{}50\%",
    }
    for view, skipped in views.items():
        assert "KID is undefined: it needs each image" in view
        assert skipped in view
        assert "\x1b" not in view


def test_a_failed_check_gives_the_reason(result):
    assert "KID is undefined: it needs" in repr(snellen.check(result, max={"KID": 1}))


def test_a_run_without_classes_has_a_report_and_a_plot(tmp_path):
    nothing = {"boxes": [], "labels": []}
    run = snellen.detection.evaluate([nothing] * 3, [nothing | {"scores": []}] * 3)
    snellen.write_report([run, run], tmp_path / "a.html", resamples=20)
    assert "are undefined" in (tmp_path / "a.html").read_text("utf-8")
    assert min(run.plot().get_size_inches()) > 0

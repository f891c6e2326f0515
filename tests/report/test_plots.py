import tracemalloc

import numpy as np
import pytest
from scipy.integrate import trapezoid

import snellen
from snellen.core.explain.drawing import colour_of
from snellen.core.explain.plot_data import Plot, Series, confusion_plot, histogram
from snellen.report.plots import drawable, figure_of_plots, plots_of
from tests.report.runs import demo_run, pets

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


def test_the_worst_outlier_is_plotted_and_the_rest_are_counted():
    truth = np.linspace(0, 100, 20_000)
    predicted = truth + np.random.default_rng(0).normal(size=len(truth))
    predicted[10_001] -= 30  # inside the range of both axes
    plot = plots_of(snellen.regression.evaluate(truth, predicted))[0]
    assert truth[10_001] in plot.series[0].x and len(plot.series[0].x) == 1500
    assert "1,500 of 20,000 points" in plot.note and "dashed line" in plot.note


def test_the_worst_outputs_are_plotted():
    truth = np.random.default_rng(0).normal(size=(20, 6))
    plots = plots_of(snellen.regression.evaluate(truth, truth + np.arange(6)))
    assert [plot.title[-1] for plot in plots if plot.kind == "points"] == list("2345")


def test_with_1000_classes_no_chart_is_empty():
    truth = np.repeat(np.arange(1000), 4)
    is_wrong = (truth >= 900) | (np.arange(4000) % 4 == 0)
    plots = plots_of(snellen.classification.evaluate(truth, truth ^ is_wrong))
    matrix, bars, spread = (plot.series[0] for plot in plots)
    assert np.count_nonzero(matrix.y[:, :-1] == 4) == 12  # six pairs that are always swapped
    assert min(bars.y) > 0 and "F1 is 0 for 100 classes" in plots[1].note
    assert spread.y.sum() == 1000


def test_memory_does_not_grow_with_the_square_of_the_classes():
    truth = np.arange(6000) % 3000
    result = snellen.classification.evaluate(truth, np.roll(truth, 1))
    tracemalloc.start()
    plots_of(result)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000**2  # less than a byte for each pair of classes


def test_the_area_under_each_roc_curve_is_its_class_s_auroc():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 7)) < 0.3
    result = snellen.classification.evaluate(
        truth, ((rng.random(truth.shape) + 0.3 * truth) / 1.3).round(1)
    )
    roc = plots_of(result)[1]
    assert len(roc.series) == 5
    for curve in roc.series:
        assert trapezoid(curve.y, curve.x) == pytest.approx(result.per_class[curve.name]["AUROC"])


def test_a_matrix_s_rows_keep_their_totals():
    rng = np.random.default_rng(0)
    true, predicted = rng.integers(0, 30, (2, 900))
    series = confusion_plot(list(map(str, range(30))), true, predicted, np.ones(900), "x").series[0]
    assert series.y.sum(axis=1).tolist() == [np.sum(true == int(name)) for name in series.x]


def test_counts_have_whole_ticks():
    edits = histogram("", "edits", "rows", np.array([0, 0, 1, 2, np.inf]))
    assert edits.series[0].y.tolist() == [2, 1, 1] and edits.note.startswith("Left out: 1 ")
    bars = Plot("bars", "", "count", "", [Series("", ["a", "b"], [1, 2])])
    columns, rows = figure_of_plots([edits, bars]).axes
    for ticks in (columns.get_xticks(), columns.get_yticks(), rows.get_xticks()):
        assert not (ticks % 1).any()


@pytest.mark.parametrize("task", ["detection", "classification", "regression", "instances"])
def test_every_diagonal_is_explained(task, tmp_path):
    notes = [plot.note for plot in plots_of(demo_run(task, tmp_path)) if plot.has_diagonal]
    assert notes and all("dashed line" in note for note in notes)


def test_every_kind_of_error_is_explained():
    costs = plots_of(pets())[1]
    assert all(f"{kind.capitalize()}: " in costs.note for kind in costs.series[0].x)


def test_a_timeline_has_a_bar_for_each_id_and_marks_the_switch():
    track = Series("track 1", [1, 2, 3, 4, 7, 8], [5, 5, -1, 9, 9, 9], marks=[4])
    plot = drawable(Plot("timeline", "", "frame", "", [track] * 30))
    assert len(plot.series) == 25 and "25 worst of 30 tracks" in plot.note
    missed, found, switches = figure_of_plots([plot]).axes[0].collections[:3]

    def spans(bars):
        return [tuple(path.get_extents().intervalx) for path in bars.get_paths()]

    assert spans(missed) == [(2.5, 3.5)]
    assert spans(found) == [(0.5, 2.5), (3.5, 4.5), (6.5, 8.5)]
    assert np.allclose(255 * found.get_facecolor()[:, :3], [colour_of(key) for key in (5, 9, 9)])
    assert spans(switches) == [(3.5, 3.5)]

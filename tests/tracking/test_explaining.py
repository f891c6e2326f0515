"""Switches, timelines, matches and frames agree with the metrics, and with a scene made by hand."""

import numpy as np
import pytest

import snellen
from snellen import tracking
from snellen.core.explain.drawing import View, colour_of
from tests.tracking.scenes import crowd, write_kitti, write_mot

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")

# The predicted id on each of two people, frame by frame. 0 is a miss.
HISTORIES = {1: [7, 7, 7, 0, 0, 9, 9, 9, 8, 7], 2: [8, 8, 8, 8, 8, 8, 8, 8, 0, 0]}
TRUTH = np.array([[f, key, 100 * key, 100, 40, 90] for key in HISTORIES for f in range(1, 11)])
PREDICTED = np.c_[TRUTH[:, 0], np.concatenate(list(HISTORIES.values())), TRUTH[:, 2:]]
PREDICTED = PREDICTED[PREDICTED[:, 1] > 0]


@pytest.fixture
def result():
    return tracking.evaluate({"hall": TRUTH}, {"hall": PREDICTED})


def test_each_switch_has_its_frame_and_both_ids(result):
    tables = result.explained().tables
    assert [list(row.values()) for row in tables["switches"]] == [
        ["hall", "1", 6, "7", "9", 2, "new id"],
        ["hall", "1", 9, "9", "8", 0, "id of another track"],
        ["hall", "1", 10, "8", "7", 0, "earlier id of this track"],
    ]
    assert [list(row.values()) for row in tables["tracks"]] == [
        ["hall", "1", 10, 2, 3, 0.4],
        ["hall", "2", 10, 2, 0, 0.8],
    ]


def test_it_says_what_costs_more(result):
    assert "cost about the same" in result.readings[0]
    halves = TRUTH.copy()
    halves[5:10, 1] = 3
    assert tracking.evaluate(TRUTH, halves).readings[0].startswith("Association costs more")
    association, detection = result.explained().tables["costs"]
    renamed = PREDICTED.copy()
    renamed[:, 1] = PREDICTED[:, 2]  # each person stands still
    assert association["HOTA"] == pytest.approx(tracking.evaluate(TRUTH, renamed)["HOTA"])
    assert detection["HOTA"] == pytest.approx(tracking.evaluate(renamed, PREDICTED)["HOTA"])
    only_misses = tracking.evaluate(TRUTH, renamed)
    assert only_misses["AssA"] == pytest.approx(only_misses["DetA"])
    assert only_misses.readings[0].startswith("Detection costs")
    with_false_tracks = np.concatenate([TRUTH, TRUTH + np.array([0, 5, 500, 0, 0, 0])])
    assert tracking.evaluate(TRUTH, with_false_tracks).readings[0].startswith("Detection costs")
    assert not tracking.evaluate(TRUTH, TRUTH).readings


def test_without_a_match_the_score_with_perfect_detection_is_undefined():
    far = TRUTH + np.array([0, 0, 500, 0, 0, 0])
    result = tracking.evaluate(TRUTH, far).explained()
    assert not result.readings
    assert result.tables["costs"][1] == {"if perfect": "detection", "HOTA": None, "gain": None}


def test_loose_boxes_do_not_hide_what_switches_cost():
    halves = TRUTH[:10].copy()
    halves[5:, 1], halves[:, 2] = 3, 110  # an IoU of 0.6
    _, detection = tracking.evaluate(TRUTH[:10], halves).explained().tables["costs"]
    assert detection["HOTA"] == pytest.approx(0.5**0.5)


def test_a_class_that_is_never_predicted_is_named():
    truth = np.c_[TRUTH, np.ones(20, int), TRUTH[:, 1]]
    reading = tracking.evaluate(truth, truth[:10], labels=[1, 2]).readings[0]
    assert reading.startswith('No prediction of "2"') and "--labels 1 " in reading


def test_partly_tracked_tracks_get_no_verdict():
    truth = [TRUTH] * 8
    lost, partly = ([TRUTH[TRUTH[:, 0] <= last]] * 8 for last in (1, 5))
    runs = [tracking.evaluate(truth, each, metrics=["PT", "ML"]) for each in (lost, partly)]
    rows = snellen.compare(*runs, resamples=20).differences
    assert {row["metric"]: (row["difference"], row["verdict"]) for row in rows} == {
        "PT": (16, None),
        "ML": (-16, "better"),
    }
    with pytest.raises(snellen.InputError, match="no drop to limit"):
        snellen.check(runs[1], baseline=runs[0], max_drop={"PT": 1})


def test_one_photograph_lies_only_under_its_own_frame(result):
    picture = result.draw("hall", np.zeros((200, 300, 3), np.uint8), position=6, side=320)
    assert picture.width < 2 * 320 < result.draw("hall", position=6, side=320).width


def test_frames_are_drawn_by_their_numbers():
    sparse = TRUTH * np.array([5, 1, 1, 1, 1, 1])
    drawing = tracking.evaluate(sparse, sparse).explainer.drawing
    for frame, around in {5: [5, 10], 20: [15, 20, 25], 22: [20, 22, 25], 50: [45, 50]}.items():
        titles = [panel.title for panel in drawing(0, View(position=frame)).panels]
        assert titles == [f"frame {each}" for each in around]
    with pytest.raises(snellen.InputError, match="from 5 to 50"):
        drawing(0, View(position=0))


def test_the_timelines_and_the_frames_around_a_switch(result):
    drawing = result.explainer.drawing(0)
    (timeline,) = drawing.plots
    for series, history in zip(timeline.series, HISTORIES.values(), strict=True):
        assert series.x.tolist() == list(range(1, 11))
        assert series.y.tolist() == [key or -1 for key in history]
    assert timeline.series[0].marks.tolist() == [6, 9, 10]
    assert [panel.photograph for panel in drawing.panels] == ["hall/3", "hall/6", "hall/7"]
    for panel, key in zip(drawing.panels, (7, 9, 9), strict=True):
        (outline,) = (each for each in panel.outlines if each.label == f"id {key}")
        assert (outline.colour, outline.points[0].tolist()) == (colour_of(key), [100, 100])

    table = result.explainer.matches()
    for row in np.flatnonzero(table.error >= 0):  # each error is in the middle of its drawing
        side = table.truth if table.is_truth[row] else table.predictions
        own = table.own_row[[row]]
        panels = result.explainer.drawing(0, View(position=side.positions(own)[0])).panels
        assert panels[1].photograph == f"hall/{side.export_columns(own)['frame'][0]}"


def test_a_run_whose_files_have_gone_keeps_its_timelines(tmp_path):
    paths = write_mot(tmp_path / "t.txt", TRUTH), write_mot(tmp_path / "p.txt", PREDICTED)
    tracking.evaluate(*paths).save(tmp_path / "a.run")
    assert len(snellen.load(tmp_path / "a.run").explainer.drawing(0).panels) == 3
    paths[1].unlink()
    run = snellen.load(tmp_path / "a.run")
    drawing = run.explainer.drawing(0)
    assert drawing.plots and not drawing.panels
    assert len(run.explained().tables["switches"]) == 3
    with pytest.raises(snellen.InputError, match="moved or changed"):
        run.to_frame("matches")


@pytest.mark.kernels
@pytest.mark.parametrize("protocol", ["mot17", "kitti"])
def test_the_tables_add_up_to_the_metrics(protocol, tmp_path):
    rng = np.random.default_rng(0)
    sides = zip(*(crowd(rng) for _ in range(4)), strict=True)
    if protocol == "kitti":
        for name in "abcd":
            write_kitti(tmp_path, name, rng)
        sides = tmp_path / "truth", tmp_path / "tracker"
    tracking.evaluate(*sides, protocol=protocol).save(tmp_path / "a.run")
    result = snellen.load(tmp_path / "a.run").explained()
    matches = result.to_frame("matches")
    counts = matches["outcome"].value_counts()
    assert (counts["FP"], counts["FN"]) == (result["FP"], result["FN"])
    assert f"{counts['ignored']} predictions" in result.inferred[-1]
    assert matches.groupby("class")["IoU"].mean().mean() == pytest.approx(result["MOTP"])
    found = matches[matches["outcome"] == "TP"]
    assert (found["frame"] == found["partner_frame"]).all()
    switches = matches[matches["error"] == "switch"]
    listed = [(row["sequence"], row["frame"], row["to id"]) for row in result.tables["switches"]]
    assert sorted(listed) == sorted(
        zip(switches["id"], switches["frame"], map(str, switches["track"]), strict=True)
    )
    assert len(listed) == result["IDSW"] > 0
    assert sum(row["missed"] for row in result.tables["tracks"]) == result["FN"]
    assert result.curves["HOTA_by_threshold"].mean() == pytest.approx(result["HOTA"])


@pytest.mark.parametrize("metric", ["HOTA", "MOTA", "IDF1"])
def test_a_run_of_one_metric_is_explained_and_reported(metric, tmp_path):
    result = tracking.evaluate([TRUTH] * 2, [PREDICTED, TRUTH], metrics=metric).explained()
    assert ("switches" in result.tables) == (metric == "MOTA")
    assert ("costs" in result.tables) == (metric == "HOTA")
    assert len(result.explainer.drawing(0).panels) == 3
    snellen.write_report(result, tmp_path / "r.html", resamples=20)
    assert result.signature in (tmp_path / "r.html").read_text()


def test_the_interval_of_a_count_is_that_of_a_total():
    """Every second sequence has three switches. Few sequences are said to give rough intervals."""
    result = tracking.evaluate([TRUTH] * 20, [PREDICTED, TRUTH] * 10).with_intervals()
    reach = 2.093 * np.std([3, 0] * 10, ddof=1) * 20**0.5
    assert result.intervals["IDSW"] == pytest.approx((30 - reach, 30 + reach), abs=1.5)
    assert "few sequences" in result.interval_method

"""Arrays, data frames and single frames give what the same rows give from a file."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pandas
import pyarrow
import pytest

from snellen import InputError, tracking
from tests.every_task import samples_of
from tests.tracking.scenes import write_mot

NAMES = ("a", "b", "c")
TRUTH, PREDICTED = (dict(zip(NAMES, side, strict=True)) for side in samples_of("tracking", 3))
TITLES = ["frame", "id", "left", "top", "width", "height"]
BOX = {"boxes": [[0, 0, 10, 10]], "ids": [1]}


def outcome(result):
    return result.metrics, result.per_class, result.signature, result.tables


def frames_of(rows):
    for frame in range(1, 11):
        here = rows[rows[:, 0] == frame]
        yield {"boxes": np.c_[here[:, 2:4], here[:, 2:4] + here[:, 4:6]], "ids": here[:, 1]}


def as_detections(rows):
    supervision = pytest.importorskip("supervision")
    return [
        supervision.Detections(frame["boxes"], tracker_id=frame["ids"].astype(int))
        for frame in frames_of(rows)
    ]


def as_results(rows):
    """What is read of Ultralytics' Results, which are tensors."""
    as_tensor = pytest.importorskip("torch").as_tensor
    return [
        SimpleNamespace(
            orig_shape=(480, 640),
            boxes=SimpleNamespace(
                xyxy=as_tensor(frame["boxes"]),
                id=as_tensor(frame["ids"]),
                cls=as_tensor(0 * frame["ids"]),
            ),
        )
        for frame in frames_of(rows)
    ]


def with_corners(rows):
    corners = np.c_[rows[:, :4], rows[:, 2:4] + rows[:, 4:6]]
    table = pandas.DataFrame(corners, columns=["Frame", "tracker_id", "x1", "y1", "x2", "y2"])
    return table[table.columns[::-1]]


FORMS = {
    "lists": np.ndarray.tolist,
    "a data frame": lambda rows: pandas.DataFrame(rows, columns=TITLES),
    "without titles": pandas.DataFrame,
    "corners": with_corners,
    "py-motmetrics": lambda rows: pandas.DataFrame(
        rows, columns=["FrameId", "Id", "X", "Y", "Width", "Height"]
    ).set_index(["FrameId", "Id"]),
    "Arrow": lambda rows: pyarrow.table(dict(zip(TITLES, rows.T, strict=True))),
    "dictionaries": lambda rows: list(frames_of(rows)),
    "supervision": as_detections,
    "Ultralytics": as_results,
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_a_sequence(name):
    form = FORMS[name]
    sides = ({key: form(rows) for key, rows in side.items()} for side in (TRUTH, PREDICTED))
    assert outcome(tracking.evaluate(*sides)) == outcome(tracking.evaluate(TRUTH, PREDICTED))
    alone = tracking.evaluate(form(TRUTH["a"]), form(PREDICTED["a"]))
    assert outcome(alone) == outcome(tracking.evaluate(TRUTH["a"], PREDICTED["a"]))


def test_files_one_table_and_processes_give_the_same(tmp_path):
    expected = outcome(tracking.evaluate(TRUTH, PREDICTED))
    for name in NAMES:
        write_mot(tmp_path / f"{name}.txt", PREDICTED[name])
    tables = [pandas.DataFrame(TRUTH[name], columns=TITLES).assign(video=name) for name in NAMES]
    table = pandas.concat(tables).sort_values("frame", kind="stable")
    assert outcome(tracking.evaluate(table, tmp_path)) == expected
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert outcome(tracking.evaluate(table, tmp_path, executor=executor)) == expected


def test_classes_may_have_names():
    truth = {"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "ids": [1, 1], "labels": ["Cat", "dog"]}
    result = tracking.evaluate([truth], [truth | {"labels": ["cat", "fox"]}], labels="cat,dog")
    assert {name: row["HOTA"] for name, row in result.per_class.items()} == {"cat": 1, "dog": 0}
    assert result["HOTA"] == 0.5
    assert "1 box, at the predictions" in result.inferred[0]


def test_a_tracker_that_found_nothing():
    with pytest.warns(UserWarning, match="every true box is missed"):
        assert tracking.evaluate(TRUTH["a"], [])["FN"] == 30


def feed(evaluator, names, frames=range(10)):
    """The sequences' frames come in turn."""
    sides = {name: [list(frames_of(side[name])) for side in (TRUTH, PREDICTED)] for name in names}
    for at in frames:
        for name, (truth, predicted) in sides.items():
            evaluator.update_frame(truth[at], predicted[at], sequence=name)
    return evaluator


def test_frame_by_frame_with_results_and_copies_on_the_way():
    expected = outcome(tracking.evaluate(TRUTH, PREDICTED))
    evaluator = feed(tracking.Evaluator(), "ab", range(4))
    evaluator.update(TRUTH["c"], PREDICTED["c"], ids="c")
    early = evaluator.compute()
    assert early.counts["true box"] == 30 + 2 * 12
    for each in (pickle.loads(pickle.dumps(evaluator)), evaluator):
        assert outcome(feed(each, "ab", range(4, 10)).compute()) == expected

    restored = tracking.Evaluator()
    restored.load_state_dict(evaluator.state_dict())
    merged = feed(tracking.Evaluator(), "a").merge(feed(tracking.Evaluator(), "bc"))
    for each in (restored, merged):
        assert outcome(each.compute()) == expected
        with pytest.raises(InputError, match="can take no more frames"):
            feed(each, "a")
    evaluator.reset()
    assert feed(evaluator, "a").compute().counts["sequence"] == 1


REFUSED_FRAMES = [
    (BOX, {"boxes": [[0, 0, 9, 9]] * 2, "ids": [4, 4]}, {}, "frame 2 has the id 4 twice"),
    (BOX, {"boxes": [[0, 0, 9, np.nan]], "ids": [4]}, {}, "frame 2: the box .* is not finite"),
    (BOX, {"boxes": [[0, 0, 9, 9]]}, {}, "boxes without ids"),
    (BOX, BOX | {"ids": [1, 2]}, {}, r"ids of shape \[2\]"),
    (BOX, BOX | {"ids": [1.5]}, {}, "not a whole number"),
    (BOX, BOX | {"label": [1]}, {}, 'unknown key "label"'),
    (BOX, np.zeros((1, 5)), {}, "is not a frame's boxes"),
    (BOX | {"ids": [-1]}, BOX, {}, "a true box needs the id"),
    (BOX, BOX, {"frame": 1}, "came twice"),
]


@pytest.mark.parametrize(("truth", "predictions", "options", "message"), REFUSED_FRAMES)
def test_a_refused_frame_leaves_the_evaluator_as_it_was(truth, predictions, options, message):
    evaluator = tracking.Evaluator()
    evaluator.update_frame(BOX, BOX)
    with pytest.raises(InputError, match=message):
        evaluator.update_frame(truth, predictions, **options)
    evaluator.update_frame(BOX, BOX)
    result = evaluator.compute()
    assert (result["HOTA"], result.counts["true box"]) == (1, 2)


def test_frames_may_count_from_zero_and_have_no_truth():
    evaluator = tracking.Evaluator()
    for frame, truth in enumerate([{"boxes": []}, BOX, {"boxes": []}]):
        evaluator.update_frame(truth, BOX, frame=frame)
    result = evaluator.compute()
    assert (result["FP"], result["FN"], result.notes) == (2, 0, ())


def test_a_frame_is_copied():
    frame = {"boxes": np.array([[0.0, 0, 9, 9]]), "ids": np.array([1])}
    evaluator = tracking.Evaluator()
    for number in (1, 2):
        frame["ids"][:] = number
        evaluator.update_frame(BOX, frame)
    frame["boxes"] += 100
    assert (evaluator.compute()["IDSW"], evaluator.compute()["FP"]) == (1, 0)


@pytest.mark.parametrize(
    ("truth", "predictions", "message"),
    [
        (BOX, BOX, "update_frame"),
        (TRUTH["a"][:, :5], PREDICTED["a"], r"shape \[30, 5\]"),
        (TRUTH, list(PREDICTED.values()), "Only one side has names"),
        (list(TRUTH.values()), PREDICTED["a"], "3 sequences"),
        (pandas.DataFrame({"frame": [1], "x": [1]}), PREDICTED["a"], "It needs frame, id"),
        (None, PREDICTED["a"], "cannot be the ground truth"),
        ([BOX] * 3, [BOX] * 2, "3 frames"),
        ([[0, 1, 0, 0, 10, 10]], [BOX], "counts from 1"),
    ],
)
def test_a_form_that_is_not_clear_is_refused(truth, predictions, message):
    with pytest.raises(InputError, match=message):
        tracking.evaluate(truth, predictions)

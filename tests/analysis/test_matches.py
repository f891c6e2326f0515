import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as reference_masks

import snellen
from snellen.core.explain.matches import NONE
from snellen.core.registry import load_task
from snellen.report import match_export
from snellen.tasks import TASKS
from tests import protocol_inputs
from tests.analysis.match_counts import CHECKS, assert_counts_equal_the_metrics
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate, pycocotools_run
from tests.every_task import ENTRIES, module_of, samples_of

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")
seeds = st.integers(0, 2**32)
few = settings(max_examples=settings().max_examples // 10)
OLD_RUNS = [
    path
    for path in sorted((Path(__file__).parent / "format-1").glob("*.run"))
    if path.name.startswith(tuple(CHECKS))
]


def result_of(task):
    return module_of(task).evaluate(*samples_of(task))


def rows_of(result):
    frame = result.to_frame("matches")
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.parametrize("task", CHECKS)
def test_counts_equal_the_metrics_also_when_saved_or_empty(task, tmp_path):
    result = result_of(task)
    assert_counts_equal_the_metrics(result)
    result.save(tmp_path / "a.run")
    assert rows_of(snellen.load(tmp_path / "a.run")) == rows_of(result)
    truth, _ = samples_of(task)
    for predict in (ENTRIES[task].empty, ENTRIES[task].perfect):
        assert_counts_equal_the_metrics(module_of(task).evaluate(truth, list(map(predict, truth))))


@pytest.mark.parametrize("path", OLD_RUNS, ids=lambda path: path.stem)
def test_counts_equal_the_metrics_in_runs_of_the_first_release(path):
    assert_counts_equal_the_metrics(snellen.load(path))


@pytest.mark.parametrize("task", [task for task in TASKS if not load_task(task).has_matches])
def test_a_task_without_matches_says_what_it_can_export(task):
    with pytest.raises(snellen.InputError, match="no matches to export"):
        result_of(task).to_frame("matches")


@pytest.mark.parametrize(
    "options",
    [
        {"protocol": "voc12"},
        {"protocol": "ultralytics"},
        {"protocol": "ultralytics-legacy"},
        {"class_agnostic": True},
        {"max_detections": 2, "iou_thresholds": [0, 0.7]},
        {"geometry": "boundary"},
    ],
    ids=str,
)
@few
@given(seeds)
def test_detections_counts_under_other_rules(options, seed):
    result = evaluate(*random_coco(seed, options.get("geometry", "box")), **options)
    assert_counts_equal_the_metrics(result)
    table = result.explainer.matches()
    taken = table.partner_row[table.outcome == 0]
    assert sorted(taken) == np.flatnonzero(result.explainer.errors.found).tolist()


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
@few
@given(seeds, st.booleans())
def test_each_prediction_has_the_outcome_and_partner_of_pycocotools(geometry, seed, agnostic):
    truth, results = random_coco(seed, geometry)
    agnostic &= geometry != "keypoints"  # pycocotools then matches no poses at all
    reference = pycocotools_run(truth, results, geometry, useCats=not agnostic)
    expected = Counter()
    for cell in reference.evalImgs:
        if cell is None or cell["aRng"] != [0, 1e10]:
            continue
        columns = cell["dtScores"], cell["dtMatches"][0], cell["dtIgnore"][0]
        for score, taken, is_ignored in zip(*columns, strict=True):
            outcome = "ignored" if is_ignored else "TP" if taken else "FP"
            area = reference.cocoGt.anns[taken]["area"] if taken else None
            expected[str(cell["image_id"]), outcome, score, area] += 1
    rows = rows_of(evaluate(truth, results, geometry=geometry, class_agnostic=agnostic))
    assert expected == Counter(
        (row["id"], row["outcome"], row["score"], None if row["error"] else row["partner_area"])
        for row in rows
        if row["outcome"] != "FN"
    )


def farm():
    """Sheep are class 1 and cows class 2. There is an error of each kind."""
    true = [[100 * at, 0, 100 * at + 50, 50] for at in range(5)]
    predicted = [
        (true[0], 1, 0.9),
        ([2, 0, 52, 50], 1, 0.8),
        (true[1], 2, 0.7),  # a sheep taken for a cow
        (true[2], 1, 0.6),  # and a cow for a sheep
        ([330, 0, 380, 50], 1, 0.5),
        ([230, 0, 280, 50], 1, 0.4),
        ([0, 300, 50, 350], 1, 0.3),
        ([0, 500, 50, 550], 2, 0.55),
    ]
    boxes, labels, scores = map(list, zip(*predicted, strict=True))
    truth = {"boxes": [*true, [0, 500, 50, 550]], "labels": [1, 1, 2, 1, 1, 2]}
    return [truth], [{"boxes": boxes, "labels": labels, "scores": scores}]


def test_each_error_has_the_partner_that_shows_it():
    keys = ("outcome", "error", "class", "x", "partner_class", "partner_x", "IoU")
    assert [tuple(map(row.get, keys)) for row in rows_of(evaluate(*farm()))] == [
        ("TP", None, "1", 0, "1", 0, 1),
        ("FP", "duplicate", "1", 2, "1", 0, 48 / 52),
        ("FP", "class", "2", 100, "1", 100, 1),
        ("FP", "class", "1", 200, "2", 200, 1),
        ("TP", None, "2", 0, "2", 0, 1),
        ("FP", "location", "1", 330, "1", 300, 0.25),
        ("FP", "both", "1", 230, "2", 200, 0.25),
        ("FP", "background", "1", 0, None, None, None),
        ("FN", "class", "1", 100, "2", 100, 1),
        ("FN", "class", "2", 200, "1", 200, 1),
        ("FN", "location", "1", 300, "1", 330, 0.25),
        ("FN", "miss", "1", 400, None, None, None),
    ]


def test_a_mask_is_exported_whole_with_its_tight_box():
    for row in rows_of(evaluate(*random_coco(1, "mask"), geometry="mask")):
        mask = json.loads(row["mask"])
        box = [row[key] for key in ("x", "y", "width", "height")]
        assert box == reference_masks.toBbox(mask).tolist()
        if row["outcome"] == "TP":
            iou = reference_masks.iou([mask], [json.loads(row["partner_mask"])], [0])
            assert row["IoU"] == iou.item()


@pytest.mark.parametrize("normalized", [True, None])
def test_boxes_in_fractions_of_an_unknown_size_stay_fractions(normalized):
    truth = {"boxes": [[0.25, 0.25, 0.5, 0.75]], "labels": [1]}
    (row,) = rows_of(evaluate([truth], [truth | {"scores": [1.0]}], normalized=normalized))
    assert (row["x"], row["height"], row["area"]) == (0.25, 0.5, None)


def test_sheep_taken_for_cows_are_class_errors_when_only_sheep_are_scored():
    tables = evaluate(*farm(), only_classes=[1]).explained().tables
    assert [row["count"] for row in tables["errors"]] == [1, 1, 1, 1, 1, 1]
    assert {"truth": "1", "predicted": "2", "count": 1} in tables["confusion"]


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
@few
@given(seeds)
def test_asking_about_one_class_does_not_change_its_diagnosis(geometry, tmp_path_factory, seed):
    truth, results = random_coco(seed, geometry)
    for prediction in results[::4]:
        prediction["category_id"] = 1
    whole = evaluate(truth, results, geometry=geometry)
    path = tmp_path_factory.mktemp("runs") / "one.run"
    evaluate(truth, results, geometry=geometry, only_classes=[1]).save(path)
    one = snellen.load(path)
    assert_counts_equal_the_metrics(one)

    def diagnosis(result):
        """Of two objects that overlap a prediction alike, either may be its partner."""
        keys = ("id", "outcome", "error", "score", "IoU", "x")
        return Counter(tuple(map(r.get, keys)) for r in rows_of(result) if r["class"] == "class 1")

    assert diagnosis(one) == diagnosis(whole)
    confusions = [result.explained().tables["confusion"] for result in (one, whole)]
    assert confusions[0] == [row for row in confusions[1] if "class 1" in row.values()]


@pytest.mark.parametrize(
    ("task", "table", "options"),
    [
        ("detection", "confusion", {}),
        ("detection", "confusion", {"only_classes": [1]}),
        ("semantic", "confusion", {}),
        ("classification", "confusions", {}),
    ],
)
def test_the_cases_of_a_confusion_cell_add_up_to_it(task, table, options):
    result = module_of(task).evaluate(*samples_of(task, 30), **options)
    matches, cases = result.explainer.matches(), result.explainer.confusion_cases()
    titles = [*matches.classes, "(background)" if task == "detection" else "(no class)"]
    cells = Counter()
    for true, predicted, count in zip(cases.true, cases.predicted, cases.count, strict=True):
        if task != "classification" or true != predicted:
            cells[titles[true], titles[predicted]] += count
    rows = [tuple(row.values()) for row in result.explained().tables[table]]
    assert cells == {(true, predicted): count for true, predicted, count in rows}
    labels = matches.label[cases.row]
    assert ((labels == cases.true) | (labels == cases.predicted)).all() and NONE not in labels


@pytest.mark.parametrize("scene", ["split_word", "merged_words", "pieces_that_cover_too_little"])
def test_detevals_credits_add_up_to_its_precision_and_recall(scene):
    result = snellen.text_detection.evaluate(
        *getattr(protocol_inputs, scene)(), protocol="totaltext"
    )
    assert "recall_credit" in result.to_frame("matches")
    assert_counts_equal_the_metrics(result)


def test_a_misread_word_is_false_and_missed():
    word = {"points": [[0, 0], [90, 0], [90, 20], [0, 20]], "text": "open"}
    rows = rows_of(snellen.text_spotting.evaluate([[word]], [[word | {"text": "opem"}]]))
    assert [(r["outcome"], r["error"], r["text"], r["partner_text"]) for r in rows] == [
        ("FP", "misread", "opem", "open"),
        ("FN", "misread", "open", "opem"),
    ]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.int64])
def test_a_panoptic_segment_is_known_by_its_instance(dtype):
    truth = np.zeros((4, 8, 2), dtype)
    truth[:, :4], truth[:, 4:] = (3, 200), (3, 7)
    predicted = truth.copy()
    predicted[:, :4], predicted[:, 4:] = (3, 1), (5, 0)
    rows = rows_of(snellen.panoptic.evaluate([truth], [predicted]))
    assert {(r["outcome"], r["error"], r["segment"], r["partner_segment"]) for r in rows} == {
        ("TP", None, 1, 200),
        ("FP", "class", 0, 7),
        ("FN", "class", 7, 0),
    }


@pytest.mark.parametrize(("task", "options"), [("instances", {}), ("panoptic", {"ignore": 0})])
def test_a_segments_box_is_read_from_its_file_while_that_exists(task, options, tmp_path):
    pixels = np.zeros((20, 30), np.uint8)
    pixels[2:7, 10:18], pixels[10:, :3] = 4, 2
    paths = [tmp_path / name for name in ("truth.png", "predicted.png")]
    Image.fromarray(pixels).save(paths[0])
    Image.fromarray(np.roll(pixels, 1, axis=1)).save(paths[1])
    module_of(task).evaluate(*paths, **options).save(tmp_path / "a.run")
    table = snellen.load(tmp_path / "a.run").explainer.matches()
    row = np.flatnonzero(table.area == 40)
    assert table.boxes(row).tolist() == [[11, 2, 8, 5]]
    assert table.partner_boxes(row).tolist() == [[10, 2, 8, 5]]
    paths[0].unlink()
    assert np.isnan(snellen.load(tmp_path / "a.run").explainer.matches().boxes(row)).all()


def test_the_csv_is_the_frame_and_keeps_names_as_text(command, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(match_export, "BLOCK", 7)
    truth, results = random_coco(3)
    truth["categories"][0]["name"] = "=1+1"
    files, path = (saved("truth.json", truth), saved("found.json", results)), tmp_path / "m.csv"
    run = tmp_path / "a.run"
    assert command("detection", *files, "--match-csv", path, "--save", run)[0] == 0
    written = path.read_bytes()
    assert command("show", run, "--match-csv", path)[0] == 0 and path.read_bytes() == written

    frame = snellen.load(run).to_frame("matches")
    with path.open(encoding="utf-8-sig", newline="") as file:
        classes = [row["class"] for row in csv.DictReader(file)]
    assert classes == frame["class"].replace("=1+1", "'=1+1").tolist() and "'=1+1" in classes
    numbers = frame.select_dtypes("number")
    read = pandas.read_csv(path)
    pandas.testing.assert_frame_equal(read[numbers.columns], numbers)
    assert command("detection", *files, "--match-csv", files[0])[0] == 2


@pytest.mark.parametrize("geometry", ["box", "mask"])
def test_the_other_classes_survive_batches_and_shards(geometry, command, tmp_path):
    truth, results = random_coco(5, geometry, images=8)
    options = {"geometry": geometry, "only_classes": [1]}
    expected = rows_of(evaluate(truth, results, **options))
    evaluator = snellen.detection.Evaluator(truth=truth, **options)
    ids = [image["id"] for image in truth["images"]]
    for number, part in enumerate((ids[5:], ids[:1], ids[1:5])):
        evaluator.update([each for each in results if each["image_id"] in part], ids=part)
        evaluate(truth, results, only_images=part, **options).save(tmp_path / f"{number}.run")
    assert rows_of(evaluator.compute()) == expected
    assert command("merge", *tmp_path.glob("*.run"), "-o", tmp_path / "all")[0] == 0
    assert rows_of(snellen.load(tmp_path / "all")) == expected

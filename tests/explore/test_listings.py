import io
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snellen
from snellen.core.registry import load_task
from snellen.tasks import TASKS
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate
from tests.every_task import ENTRIES, module_of, samples_of
from tests.explore.serving import boxes_run, serving

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")
OLD_RUNS = sorted((Path(__file__).parents[1] / "analysis" / "format-1").glob("*.run"))


@pytest.fixture(scope="module")
def client():
    with serving(boxes_run(), slices={"a": "rain", "b": "sun", "c": "sun"}) as client:
        yield client


def ids_of(client, **query):
    return [item["id"] for item in client.ask("listing", count=1000, **query)["items"]]


def outcome_counts(client, **query):
    outcomes = client.ask("listing", **query)["facets"]["outcomes"]
    return Counter({row["value"]: row["count"] for row in outcomes if row["value"] != "suspect"})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"kind": "FN"}, ["a: dog as cat, FN class", "b: cat, FN miss", "c: cat, FN low score"]),
        ({"kind": "FP"}, ["a: dog as cat, FP class"]),
        ({"kind": "FN: low score"}, ["c: cat, FN low score"]),
        ({"kind": "TP"}, ["a: cat, TP", "b: dog, TP"]),
        ({"class": "dog", "kind": "FN"}, ["a: dog as cat, FN class"]),
        ({"class": "owl"}, []),
        ({"kind": "FP", "threshold": 0.3}, ["a: dog as cat, FP class", "a: dog, FP background"]),
        ({"kind": "FP", "threshold": 0, "max_score": 0.3}, ["a: dog, FP background"]),
        ({"kind": "TP", "min_score": 0.7}, ["a: cat, TP"]),
        ({"size": "small", "sort": "id"}, ["a: dog as cat, FP class", "a: dog as cat, FN class"]),
        ({"slice.slice": "sun"}, ["b: cat, FN miss", "c: cat, FN low score"]),
        ({"search": " C"}, ["c: cat, FN low score"]),
        ({"truth": "dog", "predicted": "cat"}, ["a: dog as cat, FP class"]),
        ({"truth": "cat", "predicted": "(none)"}, ["b: cat, FN miss", "c: cat, FN low score"]),
    ],
)
def test_each_filter_lists_its_errors_and_their_samples(client, query, expected):
    query = {"threshold": 0.5} | query
    items = client.ask("listing", view="errors", count=10, **query)["items"]
    listed = [f"{item['id']}: {item['case']['title']}, {item['case']['kind']}" for item in items]
    assert sorted(listed) == sorted(expected)
    assert set(ids_of(client, **query)) == {line[0] for line in expected}


def test_a_class_lists_every_sample_that_has_it_with_its_errors_first(client):
    rows = client.exported(class_="dog", threshold=0.5)
    assert [(row["id"], row["matching"]) for row in rows] == [("a", "1"), ("b", "0")]


def test_the_orders_of_errors(client):
    def areas(sort):
        rows = client.exported(view="errors", threshold=0.25, sort=sort)
        return [(row["outcome"], float(row["area"])) for row in rows]

    assert areas("worst") == [("FP", 400), ("FN", 1600), ("FP", 100), ("FN", 1225), ("FN", 400)]
    assert [area for _, area in areas("low area")] == [100, 400, 400, 1225, 1600]


def test_a_hit_under_the_threshold_is_exported_and_marked_as_its_object(client):
    query = {"view": "errors", "threshold": 0.5, "kind": "FN: low score"}
    (row,) = client.exported(**query)
    assert (row["x"], row["score"]) == ("10.0", "")
    assert (row["partner_x"], row["partner_score"]) == ("12.0", "0.2")
    (item,) = client.ask("listing", **query)["items"]
    drawing = client.ask("drawing", sample=item["sample"], threshold=0.5, **item["case"]["key"])
    assert [(mark["role"], mark["box"], mark["label"]) for mark in drawing["marks"]] == [
        ("missed", [10, 10, 40, 40], "cat"),
        ("ignored", [12, 10, 40, 40], "cat 0.20"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_threshold_counts_as_scoring_without_the_lower_predictions_does(seed):
    truth, predictions = random_coco(seed)
    scores = sorted(each["score"] for each in predictions)
    with serving(evaluate(truth, predictions)) as client:
        for threshold in scores[:: len(scores) // 3]:
            kept = evaluate(truth, [each for each in predictions if each["score"] >= threshold])
            frame = kept.to_frame("matches")
            assert outcome_counts(client, threshold=threshold) == Counter(frame["outcome"])
            errors = frame[frame["outcome"].isin(["FP", "FN"])]
            rows = client.exported(threshold=threshold)
            assert Counter({row["id"]: int(row["errors"]) for row in rows}) == Counter(errors["id"])


@pytest.mark.parametrize("task", TASKS)
def test_every_task_lists_what_its_result_says(task, demos):
    result = demos(task)["new"]
    with serving(result) as client:
        rows = client.exported()
        expected = result.to_frame("samples").set_index("id")
        assert sorted(row["id"] for row in rows) == sorted(expected.index)
        key = result.explainer.samples().key
        values = np.array([float(row[key.name] or "nan") for row in rows])
        np.testing.assert_array_equal(values, expected[key.name][[row["id"] for row in rows]])
        merits = key.gain(np.zeros(1), values)
        np.testing.assert_array_equal(merits, np.sort(merits))
        if load_task(task).has_matches:
            frame = result.to_frame("matches")
            counts = Counter(frame["outcome"])
            if client.ask("overview")["runs"][0]["cases"]["scope"] == "pixels":
                counts = Counter(frame.groupby("outcome")["area"].sum().to_dict())
            assert outcome_counts(client, threshold="-inf") == counts


@pytest.mark.parametrize("task", ["detection", "classification", "semantic"])
def test_the_matrix_is_the_results_and_each_cell_lists_its_cases(task):
    result = module_of(task).evaluate(*samples_of(task))
    if task == "classification":
        rows = result.to_frame("samples").value_counts(["truth", "predicted"]).reset_index().values
    else:
        rows = [list(row.values()) for row in result.explained().tables["confusion"]]
    expected = {
        tuple(str(name).replace("(background)", "(none)") for name in row[:2]): row[2]
        for row in rows
    }
    with serving(result) as client:
        matrix = client.ask("confusion")
        cells = {
            (row["name"], column): count
            for row in matrix["rows"]
            for column, count in zip(matrix["columns"], row["counts"], strict=True)
            if count
        }
        assert cells == expected
        for (truth, predicted), count in cells.items():
            cases = client.exported(view="errors", truth=truth, predicted=predicted)
            sizes = [float(case["area"]) if task == "semantic" else 1 for case in cases]
            assert sum(sizes) == count


def test_two_runs_are_sorted_by_change_whatever_their_order_of_samples():
    truth, ids = [0.0, 0.0, 0.0], ["a", "b", "c"]
    runs = {}
    for name, predictions, step in (("old", [1.0, 5.0, 3.0], 1), ("new", [4.0, 1.0, 3.0], -1)):
        evaluator = snellen.regression.Evaluator()
        evaluator.update(truth, predictions[::step], ids=ids[::step])
        runs[name] = evaluator.compute()
    with serving(runs) as client:
        items = client.ask("listing", run=1, against=0, count=3)["items"]
        changes = [(item["id"], *item["change"].values()) for item in items]
        assert changes == [
            ("a", "+3.0000", "worse"),
            ("c", "same", "same"),
            ("b", "-4.0000", "better"),
        ]
        assert ids_of(client, run=1, against=0, sort="better") == ["b", "c", "a"]
        assert (
            client.ask("details", run=0, sample=items[0]["sample"])["figures"]["error"] == "1.0000"
        )
        assert client.exported(run=1, against=0)[0]["error in old"] == "1.0"


def test_classes_are_ranked_by_their_metric_or_by_its_change(demos):
    runs = demos("detection")
    old, new = ([row["AP"] for row in run.per_class.values()] for run in runs.values())
    with serving(runs) as client:
        changes, values = client.ask("overview")["runs"][1]["cases"]["class_scores"]
    for scores, expected in ((values, new), (changes, np.subtract(new, old))):
        assert [float(score["text"]) for score in scores] == pytest.approx(expected, abs=1e-4)
        assert [score["place"] for score in scores] == np.argsort(np.argsort(expected)).tolist()


def test_suspect_labels_are_a_kind_of_error(demos):
    result = demos("detection")["new"]
    expected = result.explained().tables["suspect_labels"]
    with serving(result) as client:
        rows = client.exported(view="errors", kind="suspect")
        assert [row["id"] for row in rows] == [row["id"] for row in expected]
        assert ids_of(client, kind="suspect")[0] == expected[0]["id"]
        wrong = client.ask("listing", view="errors", kind="suspect: wrong class")
        assert wrong["total"] == sum(row["kind"] == "wrong class" for row in expected) > 0


def test_a_wrongly_classified_sample_says_so(demos):
    with serving(demos("classification")["new"]) as client:
        items = client.ask("listing", count=200, sort="id")["items"]
    expected = [item["figures"]["truth"] != item["figures"]["predicted"] for item in items]
    assert [item["is_wrong"] for item in items] == expected and any(expected)


def test_a_miss_that_a_false_prediction_shows_already_comes_last(demos):
    with serving(demos("text-spotting")["new"]) as client:
        rows = client.exported(view="errors")
    are_repeats = [row["outcome"] == "FN" and row["IoU"] != "" for row in rows]
    assert are_repeats == sorted(are_repeats) and any(are_repeats)


def test_pages_join_up_to_the_export(demos):
    with serving(demos("detection")["new"]) as client:
        pages = [client.ask("items", start=start, count=70) for start in (0, 70, 140)]
        assert [item["id"] for page in pages for item in page] == [
            row["id"] for row in client.exported()
        ]


def test_no_name_becomes_a_formula_in_the_export():
    with serving(boxes_run("=1+1", ("@a", "-b", 'c,"\n'))) as client:
        assert {row["id"] for row in client.exported()} == {"'@a", "'-b", 'c,"\n'}
        assert {row["class"] for row in client.exported(view="errors")} == {"'=1+1", "dog"}
        assert client.exported(search="nothing") == []


def test_a_photograph_is_turned_upright_and_cropped(tmp_path):
    stored = Image.new("RGB", (160, 200), "blue")
    stored.paste("red", (0, 100, 160, 200))  # the left half, once it is turned
    exif = Image.Exif()
    exif[0x0112] = 6
    stored.save(tmp_path / "a.jpg", exif=exif)
    (tmp_path / "b.jpg").write_bytes(b"not a picture")
    with serving(boxes_run(), tmp_path) as client:
        number = client.ask("drawing", sample=0)["panels"][0]["photograph"]
        crop = Image.open(
            io.BytesIO(client.api("photograph", number=number, region="0,0,40,80").body)
        )
        assert crop.size == (80, 160) and np.asarray(crop)[..., 0].min() > 240
        assert client.api("photograph", number=number, region="500,0,9,9").status == 400
        assert client.ask("drawing", sample=1)["panels"][0]["photograph"] is None


def test_an_object_of_a_volume_is_shown_in_its_own_slice(tmp_path):
    truth = np.zeros((6, 20, 30), np.uint8)
    truth[0:2, 2:12, 2:12], truth[4, 10:14, 20:26] = 1, 2
    for name, volume in (("truth", truth), ("predicted", np.zeros_like(truth))):
        np.save(tmp_path / f"{name}.npy", volume)
    with serving(
        snellen.instances.evaluate(tmp_path / "truth.npy", tmp_path / "predicted.npy")
    ) as client:
        key = client.ask("listing", view="errors", sort="low area")["items"][0]["case"]["key"]
        drawing = client.ask("drawing", **key)
        assert drawing["position"].items() >= {"noun": "slice", "index": 4, "count": 6}.items()
        assert [mark["box"] for mark in drawing["marks"]] == [[20, 10, 6, 4]]
        assert client.ask("drawing", position=1, **key)["marks"] == []


def test_an_identity_switch_is_an_error_in_its_own_frame(demos):
    result = demos("tracking")["new"]
    with serving(result) as client:
        errors = client.exported(view="errors")
        assert len(errors) == result["FP"] + result["FN"] + result["IDSW"]
        query = {"view": "errors", "kind": "TP: switch"}
        item, row = client.ask("listing", **query)["items"][0], client.exported(**query)[0]
        drawing = client.ask("drawing", sample=item["sample"], **item["case"]["key"])
        assert drawing["panels"][1]["title"].split(":")[0] == f"frame {row['frame']}"
        assert len(drawing["marks"]) == 2 and drawing["has_charts"]


@pytest.mark.parametrize("task", ["semantic", "tracking"])
def test_a_run_whose_files_have_gone_still_lists_its_samples_and_says_why(task, tmp_path):
    demo = load_task(task).write_demo(str(tmp_path))
    result = module_of(task).evaluate(demo.truth, demo.predictions)
    os.rename(demo.predictions, tmp_path / "moved")
    with serving(result) as client:
        assert "moved or changed" in client.ask("overview")["runs"][0]["hint"]
        assert client.ask("listing")["total"] == len(result.tally)


def ask_everything(client):
    (run,) = client.ask("overview")["runs"]
    views = ["samples", "errors"] if run["cases"] and run["cases"]["has_boxes"] else ["samples"]
    for view in views:
        listing = client.ask("listing", view=view)
        assert len(client.exported(view=view)) == listing["total"]
        for sort in listing["sorts"]:
            assert client.ask("listing", view=view, sort=sort["value"])["sort"] == sort["value"]
    client.ask("confusion")
    for case in client.ask("details")["cases"][:2]:
        client.ask("drawing", **case["key"])
    assert client.ask("listing")["total"] == run["samples"]


@pytest.mark.parametrize("path", OLD_RUNS, ids=lambda path: path.stem)
def test_runs_of_the_first_release_open(path):
    with serving(path) as client:
        ask_everything(client)


@pytest.mark.parametrize("task", ENTRIES)
@pytest.mark.parametrize("model", ["perfect", "empty"])
def test_perfect_and_empty_predictions_open(task, model):
    truth, _ = samples_of(task)
    predictions = list(map(getattr(ENTRIES[task], model), truth))
    with serving(module_of(task).evaluate(truth, predictions)) as client:
        ask_everything(client)

"""``only_images`` in the tasks on tables and text, and the names by which their files pair."""

import json

import numpy as np
import pandas as pd
import pytest

import snellen
from snellen import InputError, InputWarning, classification, regression, text_recognition

IDS = ["a", "b", 139, 285]
BOX = [[0, 0], [9, 0], [9, 9], [0, 9]]
WORD = [{"points": BOX, "text": "x"}]
FAR_WORD = [{"points": np.add(BOX, 50), "text": "x"}]
LINE = "0,0,9,0,9,9,0,9,x\n"
TASKS = {  # a metric, the truth, and predictions that are right and wrong in turn
    "classification": ("top1", [0, 1, 2, 1], [0, 2, 2, 0]),
    "regression": ("MAE", [1, 2, 3, 4], [1, 5, 3, 9]),
    "text_recognition": ("CER", ["ab", "cd", "ef", "gh"], ["ab", "xd", "ef", "xx"]),
    "text_detection": ("Hmean", [WORD] * 4, [WORD, FAR_WORD, WORD, FAR_WORD]),
    "text_spotting": ("Hmean", [WORD] * 4, [WORD, FAR_WORD, WORD, FAR_WORD]),
}


def by_id(values, ids=IDS):
    return {key: values[IDS.index(key)] for key in ids}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("name", TASKS)
def test_a_subset_scores_as_its_samples_alone(name, tmp_path):
    task, (metric, truth, predictions) = getattr(snellen, name), TASKS[name]
    chosen = ["a", "b", 139]
    expected = task.evaluate(by_id(truth, chosen), by_id(predictions, chosen))
    assert expected[metric] != task.evaluate(by_id(truth), by_id(predictions))[metric]
    (tmp_path / "val.txt").write_text("images/a.jpg\nb\n\n139.png\n")

    results = [task.evaluate(by_id(truth), by_id(predictions, chosen), only_images="predicted")]
    for subset in (chosen, "a,b,139", tmp_path / "val.txt", f"@{tmp_path}/val.txt"):
        for given in (IDS, chosen[::-1]):
            sides = by_id(truth), by_id(predictions, given)
            results.append(task.evaluate(*sides, only_images=subset))
        lists, dictionaries = task.Evaluator(only_images=subset), task.Evaluator(only_images=subset)
        for at, key in enumerate(IDS):
            lists.update(truth[at : at + 1], predictions[at : at + 1], ids=[key])
            dictionaries.update(by_id(truth, [key]), by_id(predictions, [key]))
        results += [lists.compute(), dictionaries.compute()]
    for result in results:
        assert (result.metrics, result.signature) == (expected.metrics, expected.signature)


@pytest.mark.parametrize("name", TASKS)
def test_a_listed_id_that_never_comes_is_refused(name):
    task, (_, truth, predictions) = getattr(snellen, name), TASKS[name]
    with pytest.raises(InputError, match='has no "z"'):
        task.evaluate(by_id(truth), by_id(predictions), only_images="a,z")
    with pytest.raises(InputError, match="needs samples that have ids"):
        task.evaluate(truth, predictions, only_images="0,1")
    first, second = task.Evaluator(only_images="a,139"), task.Evaluator(only_images="a,139")
    first.update(truth[:2], predictions[:2], ids=IDS[:2])
    with pytest.raises(InputError, match="has no 139"):
        first.compute()
    second.update(truth[2:], predictions[2:], ids=IDS[2:])
    assert len(first.merge(second).compute().tally) == 2


def test_a_listed_sample_may_be_ignored():
    options = {"only_images": "a,b", "ignore": -100}
    sides = {"a": 2, "b": -100, "c": 0}, {"a": 2, "b": 1, "c": 1}
    assert classification.evaluate(*sides, **options)["top1"] == 1
    evaluator = classification.Evaluator(**options)
    evaluator.update(*sides)
    with pytest.warns(InputWarning, match='ignored: "b"'):
        assert evaluator.compute()["top1"] == 1


def test_the_refusal_of_a_missing_row_leads_to_the_subset(tmp_path, command):
    write(tmp_path, {"t.csv": "id,value\na,1\nb,2\nc,3\n", "p.csv": "id,value\nc,4\na,3\n"})
    arguments = ["regression", str(tmp_path / "t.csv"), str(tmp_path / "p.csv"), "--json"]
    status, _, messages = command(*arguments)
    assert status == 2 and "--only-images predicted" in messages
    _, output, _ = command(*arguments, "--only-images", "predicted")
    assert json.loads(output)["metrics"]["MAE"] == 1.5


def test_a_subset_does_not_hide_names_that_never_pair():
    with pytest.raises(InputError, match="no prediction"):
        regression.evaluate({"a": 1}, {"b": 1}, only_images="predicted")


def test_given_ids_join_with_those_of_the_predictions():
    evaluator = regression.Evaluator()
    for keys, words in (("cbd", 'no prediction for "a"'), ("xyz", "join_by")):
        with pytest.raises(InputError, match=words):
            evaluator.update([0, 1, 2], dict(zip(keys, [2, 1, 0], strict=True)), ids=list("abc"))
    evaluator.update([0, 1, 2], {"c": 2, "b": 1, "a": 0}, ids=list("abc"))
    assert evaluator.compute()["MAE"] == 0


@pytest.mark.parametrize("name", ["text_recognition", "text_detection", "text_spotting"])
@pytest.mark.parametrize(
    ("true_name", "predicted_name", "given"),
    [
        ("day/p{}.txt", "p{}.txt", ""),
        ("p{}_gt.txt", "ocr-{}.txt", ""),
        ("{}.txt", "run/{}/best.txt", "run/*/best.txt"),
    ],
)
def test_text_files_pair(name, true_name, predicted_name, given, tmp_path):
    for number in (1, 2, 10):
        line = LINE.replace("9", str(9**number % 1000)).replace("x", f"word{number}")
        files = {f"t/{true_name}": line, f"p/{predicted_name}": line}
        write(tmp_path, {path.format(number): text for path, text in files.items()})
    result = getattr(snellen, name).evaluate(tmp_path / "t", tmp_path / "p" / given)
    assert result["word_accuracy" if name == "text_recognition" else "Hmean"] == 1
    assert len(result.tally) == 3


def test_a_table_names_the_texts_of_a_folder_by_their_images(tmp_path):
    write(tmp_path, {"p1.txt": "one", "p2.txt": "two"})
    read = {"scans/p2.png": "two", "scans/p1.png": "one"}
    assert text_recognition.evaluate(tmp_path, read)["CER"] == 0


def test_class_folders_take_patterns_and_affixes(tmp_path):
    names = ["ant/notes.txt", "cat/images/a.jpg", "cat/masks/a.png", "dog/images/b.jpg"]
    write(tmp_path, dict.fromkeys(names, ""))
    truth = f"{tmp_path}/*/images/*.jpg"
    assert classification.evaluate(truth, [1, 2])["top1"] == 1  # ant keeps its index
    table = pd.DataFrame({"path": ["out/b_crop.png", "out/a_crop.png"], "label": ["dog", "cat"]})
    assert classification.evaluate(truth, table)["top1"] == 1
    assert len(classification.evaluate(truth, {"b": "dog"}, only_images="predicted").tally) == 1
    with pytest.raises(InputError, match="which folders are the classes"):
        classification.evaluate(f"{tmp_path}/cat/images/*.jpg", [0])

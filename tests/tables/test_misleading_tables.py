"""Input that would score as something else than was meant."""

import numpy as np
import pandas as pd
import pytest

from snellen import (
    InputError,
    InputWarning,
    classification,
    regression,
    text_detection,
    text_recognition,
)

SQUARE = "0,0,90,0,90,20,0,20"


@pytest.fixture
def files(tmp_path):
    def write(ending, *contents):
        paths = [tmp_path / side / f"a.{ending}" for side in ("truth", "own")]
        for path, content in zip(paths, contents, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_text(content.replace(" / ", "\n"))
        return paths

    return write


@pytest.mark.parametrize(
    ("task", "title"),
    [(classification, "label"), (regression, "value"), (text_recognition, "text")],
)
def test_a_copy_of_the_truth_beside_the_predictions_is_not_scored(task, title, files):
    truth = f"id,{title} / a,0 / b,1"
    with pytest.raises(InputError, match='equals the ground truth in every row, and "y_pred"'):
        task.evaluate(*files("csv", truth, f"id,{title},y_pred / b,1,0 / a,0,1"))
    with pytest.raises(InputError, match="--prediction-column mine"):
        task.evaluate(*files("csv", truth, f"id,{title},mine / b,1,0 / a,0,1"))
    assert task.evaluate(*files("csv", truth, f"id,{title},prob / b,1,1 / a,1,1")).notes == ()


def test_a_column_that_numbers_the_rows_is_no_output(files):
    truth = "patient,age / 1,30 / 2,40 / 3,50"
    with pytest.raises(InputError, match=r'"patient" in .* seems to number the rows'):
        regression.evaluate(*files("csv", truth, "patient,age / 3,52 / 2,42 / 1,32"))
    assert regression.evaluate(*files("csv", truth, truth))["MAE"] == 0


def test_an_index_in_another_order_is_noticed_beside_ids():
    frame = pd.DataFrame({"id": list("abc"), "value": [1.0, 2, 3]})
    for own in (frame.value[::-1], frame.set_index("id").rename_axis(None).value[::-1]):
        with pytest.raises(InputError, match="same index in different orders"):
            regression.evaluate(frame, own)
    with pytest.raises(InputError, match="name their rows differently"):
        regression.evaluate(pd.Series([1, 2], list("ab")), pd.Series([1, 2], list("bc")))
    assert regression.evaluate(pd.Series([1, 2], [7, 0]), pd.Series([1, 2]))["MAE"] == 0


def test_thousands_are_not_read_as_decimals(files):
    truth = "id;value / a;1200 / b;950,5"
    with pytest.raises(InputError, match=r'line 2.*"1.200" may mean thousands'):
        regression.evaluate(*files("csv", truth, "id;value / a;1.200 / b;950,5"))
    assert regression.evaluate(*files("csv", truth, "id;value / a;1200.0 / b;950.500"))["MAE"] == 0


def test_labels_that_may_be_no_class_are_not_scored_as_one():
    assert classification.evaluate(["cat", "sea lion"], ["Cat", "sea_lion"])["F1"] == 1
    with pytest.raises(InputError, match="spellings are almost the same"):
        classification.evaluate(["cat", "Cat"], ["cat", "Cat"])
    names = ["polish", "Polish"]
    assert classification.evaluate(names, ["polish"] * 2, classes=names)["top1"] == 0.5
    with pytest.raises(InputError, match="--ignore=-100"):
        classification.evaluate([1, 0, -100], [0.9, 0.1, 0.9], positive=1)
    with pytest.raises(InputError, match='"#N/A" is not a label'):
        classification.evaluate(["1", "#N/A"], [1, 0])
    assert classification.evaluate(["a", "A"], ["a", "a"])["top1"] == 0.5
    assert classification.evaluate([-1, 1], [0.2, 0.8], positive=1)["top1"] == 1


def test_scores_may_be_objects():
    assert classification.evaluate([0, 1], np.array([0.2, 0.8], object))["AUROC"] == 1


def test_true_polygons_without_texts_keep_their_last_point(files):
    with pytest.raises(InputError, match="true polygons need one"):
        text_detection.evaluate(*files("txt", SQUARE, SQUARE), polygons=True)
    for text in ("", "7"):
        sides = files("txt", f"{SQUARE},{text}", SQUARE)
        assert text_detection.evaluate(*sides, protocol="totaltext")["Hmean"] == 1


def test_ignored_regions_among_the_predictions_suggest_a_swap(files):
    with pytest.warns(InputWarning, match="truth must be the first argument"):
        text_detection.evaluate(*files("txt", SQUARE, f"{SQUARE},###"))


@pytest.mark.parametrize("content", ["filename\ttext / a\tx", "\ttext / 0\tx", "0\t1\t12"])
def test_tables_that_pandas_separated_by_tabs_are_not_lines_of_words(content, files):
    with pytest.raises(InputError, match=r"\.csv"):
        text_recognition.evaluate(*files("tsv", content, content))


def test_one_table_with_repeated_ids_scores_by_position_when_asked(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text("image,true,guess\na.jpg,1,2\na.jpg,3,3\nb.jpg,5,7\n")
    columns = {"truth_column": "true", "prediction_column": "guess"}
    with pytest.raises(InputError, match=r"(?s)more than once.*--join-by position"):
        regression.evaluate(path, **columns)
    assert regression.evaluate(path, join_by="position", **columns).metrics["MAE"] == 1


def test_one_table_gets_a_guess_at_its_columns(tmp_path):
    path = tmp_path / "results.csv"
    path.write_text("image,true_label,predicted_label\na.jpg,cat,dog\n")
    with pytest.raises(InputError, match="--truth-column true_label --prediction-column pred"):
        classification.evaluate(path)

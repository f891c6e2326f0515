"""Which columns are scored and how rows pair, for files and data frames alike."""

import io

import numpy as np
import pandas as pd
import pytest

from snellen import InputError, classification, regression, text_recognition

WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "xlsx": pd.DataFrame.to_excel,
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.fixture(params=["frame", *WRITERS])
def table(request, tmp_path):
    def make(text):
        frame = pd.read_csv(io.StringIO(text.replace(" / ", "\n")))
        if request.param == "frame":
            return frame
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.{request.param}"
        WRITERS[request.param](frame, path, index=False)
        return path

    return make


@pytest.mark.parametrize("labels", [("cat", "dog", "fox"), (0, 1, 2)])
def test_the_predicted_label_beside_the_scores_is_no_class(table, labels):
    scores = "id,cat,dog,fox,pred / a,.8,.1,.1,{} / b,.1,.8,.1,{} / c,.1,.1,.8,{}".format(*labels)
    result = classification.evaluate(table("id,label / a,cat / b,dog / c,fox"), table(scores))
    assert result["top1"] == 1 and list(result.per_class) == ["cat", "dog", "fox"]
    assert '"pred"' in result.inferred[0]


def test_a_confidence_is_not_the_score_of_the_positive_class(table):
    truth, confident = table("label / 0 / 1"), table("pred,score / 0,.9 / 1,.7")
    with pytest.raises(InputError, match="--score-column score"):
        classification.evaluate(truth, confident)
    result = classification.evaluate(
        truth, confident, prediction_column="pred", score_column="score"
    )
    assert (result["top1"], result["ECE"]) == (1, pytest.approx(0.2))
    assert classification.evaluate(truth, table("pred,score / 0,.1 / 1,.7"))["AUROC"] == 1


@pytest.mark.parametrize(
    "rows", ["0,.9 / 1,.8", "0,.1 / 1,.8", "cat,.9 / dog,.6", "0,.4 / 1,.9 / 2,.7"]
)
def test_a_perfect_model_may_have_a_probability(table, rows):
    truth = table("label / " + " / ".join(row.split(",")[0] for row in rows.split(" / ")))
    assert classification.evaluate(truth, table(f"label,prob / {rows}"))["top1"] == 1


@pytest.mark.parametrize("titles", ["y_true,y_pred", "a,b"])
@pytest.mark.parametrize("task", [classification, regression])
def test_one_table_needs_its_columns_named(table, task, titles):
    both, (true, predicted) = table(f"{titles} / 0,1 / 1,1"), titles.split(",")
    for sides in ([both], [both, both]):
        with pytest.raises(InputError, match=rf'(?s)"{true}", "{predicted}".*--truth-column'):
            task.evaluate(*sides)
        with pytest.raises(InputError, match="against itself"):
            task.evaluate(*sides, truth_column=true, prediction_column=true)
        result = task.evaluate(*sides, truth_column=true, prediction_column=predicted)
        assert next(iter(result.metrics.values())) == 0.5 and result.inferred == ()


def test_the_truth_is_not_taken_from_a_column_of_predictions(table):
    with pytest.raises(InputError, match="--truth-column"):
        regression.evaluate(table("id,age,pred / a,1,2"), table("id,pred / a,2"))


@pytest.mark.parametrize(
    ("true", "predicted"), [("ImageId", "ImageId"), ("id", "file"), ("path", "id")]
)
def test_shuffled_rows_are_joined_by_what_names_them(table, true, predicted):
    truth = table(f"{true},Label / 5,0 / 6,1 / 7,2")
    shuffled = classification.evaluate(truth, table(f"{predicted},Label / 7,2 / 5,0 / 6,1"))
    in_order = classification.evaluate(truth, table(f"{predicted},Label / 5,0 / 6,1 / 7,2"))
    assert shuffled["top1"] == 1 and shuffled.signature == in_order.signature
    with pytest.raises(InputError, match="name their rows differently"):
        classification.evaluate(truth, table(f"{predicted},Label / 7,2 / 5,0 / 9,1"))


def test_keys_that_may_be_positions_are_not_joined_as_listed():
    keyed = {2: 20, 0: 0, 1: 10}
    for sides in ((keyed, [0, 10, 20]), ([0, 10, 20], keyed)):
        with pytest.raises(InputError, match="out of order"):
            regression.evaluate(*sides)
        assert regression.evaluate(*sides, join_by="id")["MAE"] == 0
    assert regression.evaluate({"b": 1, "a": 2}, [1, 2])["MAE"] == 0
    evaluator = regression.Evaluator()
    evaluator.update([1, 2], {"b": 2, "a": 1}, ids=["a", "b"])
    assert evaluator.compute()["MAE"] == 0


def test_only_the_true_columns_that_are_predicted_are_scored(table):
    truth = table("id,sex,x,y,z / a,f,1,2,3 / b,m,4,5,6")
    result = regression.evaluate(truth, table("id,y,x / b,5,6 / a,2,3"))
    assert {name: row["MAE"] for name, row in result.per_class.items()} == {"x": 2, "y": 0}
    assert '"sex", "z"' in result.inferred[0]


def test_named_columns_pair_in_order(table):
    truth, predictions = table("x,y / 1,10"), table("q,p / 13,2")
    result = regression.evaluate(truth, predictions, truth_column="y,x", prediction_column="q,p")
    assert {name: row["MAE"] for name, row in result.per_class.items()} == {"y": 3, "x": 1}


@pytest.mark.parametrize(
    "option", ["id_column", "truth_column", "prediction_column", "score_column"]
)
def test_a_column_that_is_not_there_is_refused(table, option):
    with pytest.raises(InputError, match="does not apply"):
        classification.evaluate([0, 1], [0, 1], **{option: "x"})
    with pytest.raises(InputError, match='no column "x"'):
        classification.evaluate(table("label / 0"), table("label / 0"), **{option: "x"})


def test_text_comes_from_named_columns(table):
    both = table("file,gt,ocr / a,exit,exlt")
    assert (
        text_recognition.evaluate(both, truth_column="gt", prediction_column="ocr")["CER"] == 0.25
    )


def test_codes_in_a_named_column_keep_their_zeros(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n007,007\nabc,007\n")
    assert classification.evaluate(path, truth_column="a", prediction_column="b")["top1"] == 0.5


@pytest.mark.parametrize(
    "text", ["0\n2\n1\n", "0,2,1", "0 2 1\n", "0;2;1\r\n", "0.0e+00\n2.0\n\n1"]
)
def test_one_row_or_column_of_numbers_is_an_array(text, tmp_path):
    (path := tmp_path / "a.txt").write_text(text)
    assert classification.evaluate([0, 2, 1], path)["top1"] == 1
    assert regression.evaluate(path, [1, 3, 2])["bias"] == 1


def test_predictions_may_follow_an_option(command, tmp_path):
    for name, values in (("a", [1, 2]), ("b", [2, 3])):
        np.save(tmp_path / name, values)
    status, output, _ = command("regression", tmp_path / "a.npy", "--json", tmp_path / "b.npy")
    assert status == 0 and '"MAE": 1.0' in output
    assert "no predictions" in command("regression", tmp_path / "a.npy")[2]


@pytest.mark.parametrize("task", [classification, regression, text_recognition])
@pytest.mark.parametrize("name", ["a.pkl", "a.json", "a.xls", "a.npz", "a.csv.gz"])
def test_other_formats_are_named(task, name, tmp_path):
    (tmp_path / name).write_bytes(b"\x80\x04\xff")
    with pytest.raises(InputError, match=r"(?s)is not read here.*\.parquet"):
        task.evaluate(tmp_path / name, tmp_path / name)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(name, tmp_path):
    (tmp_path / name).write_text("id,value\na,1\n")
    with pytest.raises(InputError, match="cannot be read as"):
        regression.evaluate(tmp_path / name, [1])


def test_a_workbook_with_two_sheets_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as writer:
        for name in ("val", "test"):
            pd.DataFrame({"value": [1]}).to_excel(writer, sheet_name=name)
    with pytest.raises(InputError, match='"val", "test"'):
        regression.evaluate(tmp_path / "a.xlsx", [1])


def test_slices_come_in_every_form_of_table(table):
    result = regression.evaluate({"a": 1, "b": 2}, {"a": 1, "b": 4})
    rows = result.sliced(table("file,light / b,night / a,day")).tables["slices"]
    assert [(row["value"], row["MAE"]) for row in rows] == [("day", 0), ("night", 2)]


def test_a_parquet_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "values.parquet"
    pd.DataFrame({"id": [1, 2, 3], "value": [1.0, 2.0, 3.0]}).to_parquet(path, row_group_size=2)
    monkeypatch.setattr("snellen.formats.tables.workbooks.MOST_PARQUET_VALUES", 6)
    assert regression.evaluate(path, path)["MAE"] == 0
    monkeypatch.setattr("snellen.formats.tables.workbooks.MOST_PARQUET_VALUES", 5)
    with pytest.raises(InputError, match="more values than the limit of 5"):
        regression.evaluate(path, path)


def test_yaml_past_the_limit_of_nesting_is_refused(tmp_path):
    (tmp_path / "data.yaml").write_text("names: " + "[" * 2000)
    with pytest.raises(InputError, match="nested too deeply"):
        classification.evaluate([0], [0], classes=tmp_path / "data.yaml")

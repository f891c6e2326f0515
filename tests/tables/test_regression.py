import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from snellen import InputError
from snellen.regression import evaluate


@given(st.integers(0, 2**32), st.integers(1, 50), st.integers(1, 3))
def test_equals_scikit_learn(seed, count, outputs):
    sides = np.random.default_rng(seed).normal(0, 100, (2, count, outputs))
    result, square = evaluate(*sides), metrics.mean_squared_error(*sides)
    expected = [
        metrics.mean_absolute_error(*sides),
        square,
        square**0.5,
        (sides[1] - sides[0]).mean(),
    ]
    assert list(result.metrics.values()) == pytest.approx(expected)
    each = metrics.root_mean_squared_error(*sides, multioutput="raw_values")
    assert [row["RMSE"] for row in result.per_class.values()] == pytest.approx(each)


def test_outputs_join_by_name_and_unlike_units_are_not_averaged():
    truth, own = (
        pd.DataFrame({"x": [1, 2], "yaw": [0, 0]}),
        pd.DataFrame({"yaw": [1, -1], "x": [4, 2]}),
    )
    result = evaluate(truth, own, unit="x=m,yaw=rad")
    assert set(result.metrics.values()) == {None}
    assert [(row["unit"], row["MAE"], row["bias"]) for row in result.per_class.values()] == [
        ("m", 1.5, 1.5),
        ("rad", 1, 0),
    ]
    assert "in (m/s)²" in str(evaluate(truth, own, unit="m/s"))
    with pytest.raises(InputError, match="outputs are"):
        evaluate(truth, own, unit="x=m")
    with pytest.raises(InputError, match='only one has "y", "yaw"'):
        evaluate(truth, own.rename(columns={"yaw": "y"}))


@pytest.mark.parametrize(
    "text",
    [
        "depth\n1.5\n4\n",
        "Model B, value\nid,value\na,1.5\nb,4\n",
        "Run 7\n\nDepth\n1.5\n4\n",
        "Run 7;;\n;depth;\n0;1,5;\n1;4;\n",
        "Unnamed: 0,image,depth\n0,a.png,1.5\n1,b.png,4\n",
    ],
)
def test_tables_without_the_usual_names(text, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert evaluate(tmp_path / "t.csv", [2, 4])["MAE"] == 0.25


def test_a_table_without_a_header_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("1.5,2\n4,3\n")
    with pytest.raises(InputError, match="no header"):
        evaluate(tmp_path / "t.csv", tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["patient_id", "sample"])
def test_a_first_column_that_names_the_rows_is_no_output(name):
    truth, own = (
        pd.DataFrame({name: [1, 2], "age": [10, 20]}),
        pd.DataFrame({name: [2, 1], "age": [22, 12]}),
    )
    assert evaluate(truth, own)["MAE"] == evaluate(truth.reset_index(), own)["MAE"] == 2


def test_what_would_be_misjoined_or_misread_is_refused(tmp_path):
    with pytest.raises(InputError, match="different orders"):
        evaluate(pd.DataFrame({"id": ["a", "b"], "value": [1, 5]}), pd.Series({"b": 5, "a": 1}))
    with pytest.raises(InputError, match="masked"):
        evaluate(np.ma.array([1, -999], mask=[0, 1]), [1, 2])
    pd.DataFrame({"value": [1, None]}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="line 3"):
        evaluate(tmp_path / "t.csv", tmp_path / "t.csv")

"""The table reader's limits."""

import numpy as np
import pytest

from snellen import InputError, classification, regression


def test_a_fault_after_many_plain_lines_has_its_own_line(tmp_path):
    rows = [f"s{at},{at}" for at in range(40_000)]
    (path := tmp_path / "a.csv").write_text("\n".join(["id,value", *rows, "", "last,much"]))
    with pytest.raises(InputError, match=r'line 40,003 \(id "last"\), column "value"'):
        regression.evaluate(path, path)


def test_a_row_may_be_longer_than_a_cell(tmp_path):
    scores = np.full((2, 21_000), 0.5 / 20_999)
    scores[[0, 1], [20_999, 3]] = 0.5
    header = ",".join(f"class{at}" for at in range(21_000))
    np.savetxt(path := tmp_path / "a.csv", scores, "%.9f", ",", header=header, comments="")
    assert classification.evaluate(["class20999", "class4"], path, metrics="top1")["top1"] == 0.5


@pytest.mark.parametrize("before", [0, 50])
def test_a_cell_beyond_the_limit_is_refused(tmp_path, before):
    rows = [f"s{at},1" for at in range(before)]
    (path := tmp_path / "a.csv").write_text("\n".join(["id,value", *rows, "x" * 131_073 + ",1"]))
    with pytest.raises(InputError, match="131072"):
        regression.evaluate(path, path)


@pytest.mark.parametrize("cells", [("1.200", "0,5"), ("0,5", "1.200")])
def test_thousands_are_noticed_however_far_from_a_decimal_comma(tmp_path, cells):
    rows = [f"s{at};{cell}" for at, cell in enumerate([cells[0], *["7"] * 40_000, cells[1]])]
    (path := tmp_path / "a.csv").write_text("\n".join(["id;value", *rows]))
    with pytest.raises(InputError, match=r'column "value": "1\.200" may mean thousands'):
        regression.evaluate(path, path)


def test_thousands_are_noticed_in_slices(tmp_path):
    result = regression.evaluate({"a": 1, "b": 2}, {"a": 1, "b": 4})
    (path := tmp_path / "a.csv").write_text("id;distance\na;0,5\nb;1.200")
    with pytest.raises(InputError, match=r'line 3 .*"distance": "1\.200" may mean thousands'):
        result.sliced(path)

"""The table reader's two routes, and its limits."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen import InputError, classification, regression
from snellen.formats.tables import csv_reader

NUMBERS = st.floats().map(repr) | st.integers(-99, 99).map(str)
ODD = [
    "",
    " ",
    " 1 ",
    "1_0",
    "1,5",
    "1.500",
    "0x1",
    "1e",
    "True",
    "٣",
    "#1",
    '"a\nb"',
    "가 나",
    "1\0",
]
PLAIN = st.lists(st.lists(NUMBERS, min_size=4, max_size=4), min_size=1, max_size=4)
ANY = st.lists(st.lists(NUMBERS | st.sampled_from(ODD), max_size=5), max_size=4)


def outcome(path, numeric):
    try:
        table = csv_reader.CsvTable(path, ["id"], lambda _: numeric)
    except InputError as error:
        return str(error)
    texts = [table.cells(at) for at in range(4) if at not in numeric]
    return texts, repr(table.values.ravel().tolist()), list(map(table.place, range(len(table))))


@pytest.mark.parametrize("mark", ",;\t")
@given(PLAIN, st.sampled_from(ODD), st.integers(0, 3), ANY, st.sets(st.integers(1, 3)))
def test_plain_lines_read_as_they_would_with_care(
    tmp_path_factory, mark, plain, odd, column, rest, numeric
):
    rows = [*plain, [odd if at == column else cell for at, cell in enumerate(plain[0])], *rest]
    path = tmp_path_factory.mktemp("table") / "a.csv"
    lines = map(mark.join, [["A title"], ["id", "a", "b", "c"], *rows])
    path.write_text("\n".join(lines), encoding="utf-8")
    with mock.patch.object(csv_reader, "BLOCK", 1):
        found = outcome(path, numeric)
        with mock.patch.object(csv_reader.CsvTable, "_plain_block", return_value=None):
            assert found == outcome(path, numeric)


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

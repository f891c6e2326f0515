"""A large file is read by Arrow, with its ids packed. It must give just what a small one does."""

import contextlib
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen
from snellen import InputError, classification, regression
from snellen.core.signature import id_digests
from snellen.formats.folders import text_ids
from snellen.formats.tables import csv_reader, plain_rows, values
from snellen.formats.tables.packed_texts import PackedIds, PackedTexts

pytestmark = pytest.mark.kernels

NUMBERS = st.floats(allow_nan=False).map(repr) | st.integers(-99, 99).map(str)
ODD_CELLS = [
    *("", " ", " 1 ", "  1", "1_0", "1,5", "1.500", "0x1", "1e", "+.5", "nan", "-Infinity", "True"),
    *("٣", "#1", "가 나", "1\0", "\xa0a", "\ufeffa", "a\rb", "a\r", "a.b,c", "a\n"),
    *('"a\nb"', '"1"', '""', '"a""b"', '"a"b', 'a"b', ' "a"', '"a" ', '"', '"a;b,c\td"'),
]
ROWS = st.lists(st.lists(NUMBERS, min_size=4, max_size=4), min_size=1, max_size=4)
ENDINGS = st.sampled_from(["", "\n", "\n\n \n", "\n,,,\n", "\n;;;", "\na", "\r"])
TEXTS = st.lists(
    st.sampled_from(["0", "1", "2", "01", "-1", "é", "e\u0301", "a\0"])
    | st.text("ab", max_size=20),
    min_size=1,
    max_size=12,
)


@contextlib.contextmanager
def as_large_files(*, must_be_plain=False):
    """Every file counts as large, and has small blocks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_reader, "SMALLEST_LARGE_FILE", 0)
        patch.setattr(plain_rows, "BLOCK", 1000 if must_be_plain else 20)
        patch.setattr(plain_rows, "BLOCK_A_COLUMN", 1)
        if must_be_plain:
            patch.setattr(csv_reader.CsvTable, "_read_rows", None)
        yield


def contents_of(path, numeric, decimal=None):
    try:
        table = csv_reader.CsvTable(path, ["id"], lambda _: numeric, decimal)
        texts = [table.cells_with_points(at) for at in range(len(table.keys)) if at not in numeric]
    except InputError as error:
        return str(error)
    return texts, repr(table.values.ravel().tolist()), list(map(table.place, range(len(table))))


def outcome_of(task, *paths, **options):
    try:
        result = task.evaluate(*paths, **options)
    except InputError as error:
        return str(error)
    return result.metrics, result.signature, result.inferred, list(result.tally.ids)


@pytest.mark.parametrize("separator", ",;\t")
@settings(max_examples=200, deadline=None)
@given(ROWS, st.sets(st.integers(1, 3)), ENDINGS, st.data())
def test_odd_cells_read_alike(tmp_path_factory, separator, rows, numeric, ending, data):
    decimal = data.draw(st.sampled_from([None, "comma", "point"]))
    if separator == ";" and data.draw(st.booleans()):
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    for odd_cell in data.draw(st.lists(st.sampled_from(ODD_CELLS), max_size=2)):
        data.draw(st.sampled_from(rows))[data.draw(st.integers(0, 3))] = odd_cell
    lines = map(separator.join, [["A title"], ["id", "a", "b", "c"], *rows])
    path = tmp_path_factory.getbasetemp() / "odd.csv"
    path.write_bytes((data.draw(st.sampled_from(["\n", "\r\n"])).join(lines) + ending).encode())
    expected = contents_of(path, numeric, decimal)
    with as_large_files(), mock.patch.object(csv_reader, "SAMPLE", 20):
        assert contents_of(path, numeric, decimal) == expected


@pytest.mark.parametrize(
    "text",
    [
        "id,value\na.jpg,0.5\nb,1200",
        "\ufeffDepths\r\n\r\nid,value\r\na.jpg,5e-1\r\nb,1200\r\n,\r\n\r\n",
        '"id","value"\n"a.jpg","0.5"\n"b",1200\n',
        "id, value\na.jpg , 0.5\nb, 1200\n",
        "id\tvalue\na.jpg\t.5\nb\t1200\n",
        "id;value\na.jpg;0,5\nb;1200\n",
        "id;value\na.jpg;0.5\nb;1200.000\n",
    ],
)
def test_usual_styles_are_plain(tmp_path, text):
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    with as_large_files(must_be_plain=True):
        assert contents_of(path, [1])[:2] == ([["a.jpg", "b"]], "[0.5, 1200.0]")


def test_a_zero_byte_in_a_number_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"id,value\na,1\0\n")
    with as_large_files(), pytest.raises(InputError, match=r"line 2 .* is not a number"):
        regression.evaluate(path, path)


@pytest.mark.parametrize("first", ["0,5", "7"])
def test_a_grouped_number_far_down_is_refused_with_its_line(tmp_path, first):
    rows = [f"sample{at};{first}" for at in range(50_000)]
    (path := tmp_path / "a.csv").write_text("\n".join(["id;value", *rows, "last;1.200"]))
    assert csv_reader.is_large_csv(str(path))
    with pytest.raises(InputError, match=r'line 50,002 \(id "last"\).*may mean thousands'):
        regression.evaluate(path, path)


@pytest.mark.parametrize(
    "content",
    ["id,a\nx,y\n".encode("utf-16"), b"id,a\n" + b"x,y\n" * 3000 + b"\xc3,\xa9\n", b"id,a\rx,y\r"],
    ids=["UTF-16", "Latin-1", "carriage returns"],
)
def test_other_encodings_and_line_ends_read_alike(tmp_path, content):
    (path := tmp_path / "a.csv").write_bytes(content)
    expected = contents_of(path, [])
    with as_large_files():
        assert contents_of(path, []) == expected


def test_numbers_round_as_python_rounds_them(tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 0x7FF0 << 48, 20_000).view(np.float64).tolist()
    cells = [*map(repr, numbers), *(f"{number:.25e}" for number in numbers), "9007199254740993"]
    (path := tmp_path / "a.csv").write_text("\n".join(["id,value", *(f"a,{c}" for c in cells)]))
    with mock.patch.object(csv_reader.CsvTable, "_read_rows", None):
        table = csv_reader.CsvTable(path, ["id"], lambda _: [1])
    assert table.values[:, 0].tolist() == list(map(float, cells))


@settings(max_examples=150, deadline=None)
@given(TEXTS, st.data())
def test_ids_join_and_are_refused_alike(tmp_path_factory, ids, data):
    if data.draw(st.booleans()):
        ids = list(dict.fromkeys(ids))
    predicted_ids = data.draw(st.permutations(ids) | st.just(ids) | TEXTS)
    paths = [tmp_path_factory.getbasetemp() / name for name in ("true.csv", "predicted.csv")]
    for path, keys in zip(paths, (ids, predicted_ids), strict=True):
        rows = [f"{key},{row**2}" for row, key in enumerate(keys)]
        path.write_text("\n".join(["id,value", *rows]), encoding="utf-8")
    choices = [{}, {"only_images": "predicted"}, {"only_images": [1]}, {"join_by": "position"}]
    options = data.draw(st.sampled_from(choices))
    expected = outcome_of(regression, *paths, **options)
    with as_large_files():
        assert outcome_of(regression, *paths, **options) == expected


@given(TEXTS)
def test_packed_texts_answer_as_lists_do(texts):
    packed, ids = PackedTexts.of(texts), text_ids(texts)
    assert packed.tolist() == texts
    distinct, codes = packed.distinct()
    assert distinct == list(dict.fromkeys(texts))
    assert [distinct[code] for code in codes] == texts
    packed_ids = PackedIds(packed)
    assert packed_ids == ids
    assert packed_ids.has_repeats() == (len(set(ids)) < len(ids))
    assert packed_ids.counts_from_zero() == (set(ids) == set(range(len(ids))))
    assert packed_ids.digests().tolist() == id_digests(ids).tolist()


def test_many_ids_find_their_partners():
    """With so many, some share the part of their hash that the table holds."""
    texts = [f"image_{number}" for number in range(200_000)]
    order = np.random.default_rng(0).permutation(len(texts))
    shuffled = PackedIds(PackedTexts.of([texts[at] for at in order]))
    assert np.array_equal(shuffled.order_in(PackedIds(PackedTexts.of(texts))), order)
    assert shuffled.order_in(PackedIds(PackedTexts.of([*texts[1:], "other"]))) is None


@pytest.mark.parametrize("odd_id", ["a", "7", "é", "two\nlines", 7.0])
def test_a_program_s_many_ids_join_as_few_do(odd_id):
    truth = {"b": 1.0, odd_id: 2.0, "10": 4.0}
    predictions = {"10": 5.0, "b": 3.0, odd_id: 8.0}
    expected = outcome_of(regression, truth, predictions)
    assert expected[0]["MAE"] == 3
    with mock.patch.object(values, "WORTH_PACKING", 0):
        assert outcome_of(regression, truth, predictions) == expected


def test_a_run_with_packed_ids_is_saved_pickled_and_merged(tmp_path):
    paths = [tmp_path / "true.csv", tmp_path / "predicted.csv"]
    paths[0].write_text("id,label\nb,cat\n7,dog\na,dog\n")
    paths[1].write_text("id,cat,dog\na,0.6,0.4\nb,0.9,0.1\n7,0.2,0.8\n")
    evaluator = classification.Evaluator()
    with as_large_files(must_be_plain=True):
        result = classification.evaluate(*paths)
        evaluator.update(*paths)
    result.save(tmp_path / "a.run")
    merged = classification.Evaluator().merge(evaluator).compute()
    for copy in (snellen.load(tmp_path / "a.run"), pickle.loads(pickle.dumps(result)), merged):
        assert (copy["top1"], copy.signature) == (2 / 3, result.signature)
        assert set(copy.tally.ids) == {"a", "b", 7}

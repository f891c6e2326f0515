"""The scanner reads what ``json`` reads, and refuses what ``json`` refuses."""

import io
import json
import math
import os
import threading
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from snellen import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.coco.document import Document
from snellen.formats.objects.coco.fields import FIELDS, NAMED, SCALARS, field_bits
from snellen.formats.source import Source

pytestmark = pytest.mark.kernels

space = st.text(" \t\r\n", max_size=2) | st.just(" " * 70)
numbers = st.one_of(
    st.from_regex(r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,28})?([eE][-+]?[0-9]{1,3})?", fullmatch=True),
    st.floats().map(json.dumps),
    st.floats(0, 1000, width=32).map(repr),
    st.integers(0, 99).map(str),
)


def spelt(text):
    """Any of JSON's ways to write a string."""

    def character(c):
        forms = [json.dumps(c)[1:-1], json.dumps(c, ensure_ascii=False)[1:-1]]
        return forms + ([f"\\u{ord(c):04X}", "\\/" if c == "/" else forms[0]] if c < "\x7f" else [])

    mixed = st.tuples(*(st.sampled_from(character(c)) for c in text)).map("".join)
    return st.just(json.dumps(text)) | mixed.map('"{}"'.format)


def joined(items, brackets):
    return st.builds(
        lambda parts, a, b: brackets[0] + a + f"{b},{a}".join(parts) + b + brackets[1],
        items,
        space,
        space,
    )


def array_of(items, **sizes):
    return joined(st.lists(items, **sizes), "[]")


def member(key, value):
    keys = spelt(key) if isinstance(key, str) else key
    return st.builds("{}{}:{}{}".format, keys, space, space, value)


decoys = st.sampled_from(['},{"image_id":1,"score":2},{', "}]", '{"image_id": 7}', "\\", '"'])
strings = (st.text(max_size=6) | decoys).flatmap(spelt)
anything = st.recursive(
    numbers
    | strings
    | st.sampled_from(["true", "false", "null", '[{"image_id":5},{"image_id":6}]']),
    lambda inner: (
        array_of(inner, max_size=3) | joined(st.lists(member(strings, inner), max_size=3), "{}")
    ),
    max_leaves=5,
)
rle_text = st.text([chr(code) for code in range(48, 112)], max_size=20).flatmap(spelt)
rle_members = st.tuples(
    member("size", array_of(st.integers(0, 999).map(str), min_size=2, max_size=2)),
    member("counts", rle_text | array_of(numbers, max_size=4)),
    member(strings, anything),
)
usual = {
    "image_id": numbers | strings,
    "category_id": numbers | strings,
    "bbox": array_of(numbers, min_size=4, max_size=4),
    "segmentation": array_of(array_of(numbers, max_size=6), max_size=3)
    | joined(rle_members.flatmap(st.permutations), "{}"),
    "keypoints": array_of(numbers, max_size=6),
} | dict.fromkeys(SCALARS, numbers)
members = st.one_of(
    *(member(field, values) for field, values in usual.items()),
    member(st.sampled_from(FIELDS).flatmap(spelt), anything),
    member(strings, anything),
)
documents = array_of(joined(st.lists(members, max_size=6), "{}"), max_size=6)
blocks = st.integers(1, 300)


def scan(text, block=1 << 20, threads=3, fields=FIELDS):
    content = text.encode() if isinstance(text, str) else text
    source = Source("x.json", io.BytesIO(content))
    return Document(source, field_bits(*fields), Workers(threads), block).read(["categories"])


def as_numbers(value, length=None):
    if isinstance(value, list) and all(type(item) in (int, float) for item in value):
        return [float(item) for item in value] if length in (None, len(value)) else None
    return None


def expected_value(field, value):
    """A field in the form that ``scanned_rows`` gives, or None if it is malformed."""
    if field in ("image_id", "category_id"):
        return value if type(value) in (int, float, str) else None
    if field in SCALARS:
        is_flag = field in ("iscrowd", "ignore") and type(value) is bool
        return float(value) if is_flag or type(value) in (int, float) else None
    if field != "segmentation":
        return as_numbers(value, 4 if field == "bbox" else None)
    if isinstance(value, list):
        polygons = [as_numbers(polygon) for polygon in value]
        flat = [x for polygon in polygons if polygon is not None for x in [len(polygon), *polygon]]
        return None if None in polygons else [[math.nan] * 2, [], flat]
    if not isinstance(value, dict) or not (size := as_numbers(value.get("size"), 2)):
        return None
    if isinstance(counts := value.get("counts"), str):
        return [size, list(counts.encode()), []]
    return None if as_numbers(counts) is None else [size, [], as_numbers(counts)]


def scanned_rows(records):
    columns = records.columns
    strings, outlines, points = (
        [
            part.tolist()
            for part in np.split(columns[f"{name}s"], columns[f"{name}_lengths"].cumsum())
        ]
        for name in ("string", "outline", "point")
    )
    for row in range(len(records)):
        values = {field: columns[field][row].tolist() for field in FIELDS if field in columns}
        values["segmentation"] = [columns["mask_sizes"][row].tolist(), strings[row], outlines[row]]
        values["keypoints"] = points[row]
        found = {}
        for field, value in values.items():
            if columns["malformed"][row] & field_bits(field):
                found[field] = None
            elif records.has(field)[row]:
                is_name = field.endswith("_id") and value < NAMED // 2
                found[field] = records.names[value - NAMED] if is_name else value
        yield found


def assert_agrees(records, parsed):
    expected = [
        {f: expected_value(f, record[f]) for f in FIELDS if record.get(f) not in (None, [])}
        for record in parsed
    ]
    for found, wanted in zip(scanned_rows(records), expected, strict=True):
        assert found.keys() == wanted.keys()
        for field in found:
            np.testing.assert_equal(_unsigned_zero(found[field]), _unsigned_zero(wanted[field]))


def _unsigned_zero(value):
    if isinstance(value, list):
        return [_unsigned_zero(item) for item in value]
    return 0 if value == 0 else value


@given(documents, blocks)
def test_records_agree_with_json(text, block):
    assert_agrees(scan(text, block), json.loads(text))


@given(documents, anything, anything, blocks, st.data())
def test_a_truth_agrees_with_json(annotations, categories, other, block, data):
    parts = {"annotations": annotations, "categories": categories, "info": other}
    parts["images"] = '[{"id": 4, "height": 2, "note": "},{", "width": 3}, {"id": 5}]'
    order = st.tuples(*(member(key, st.just(text)) for key, text in parts.items()))
    text = data.draw(joined(order.flatmap(st.permutations), "{}"))
    content, parsed = scan(text, block), json.loads(text)
    assert_agrees(content["annotations"], parsed["annotations"])
    assert json.dumps(content["categories"]) == json.dumps(parsed["categories"])
    assert json.loads(content["images"].text) == parsed["images"]
    assert content["images"].records.columns["image_id"].tolist() == [4, 5]


@given(documents, blocks, st.data())
def test_damaged_text_is_refused_exactly_when_json_refuses_it(text, block, data):
    for _ in range(20):
        start = data.draw(st.integers(0, len(text)))
        stop = data.draw(st.sampled_from([start, start + 1, start + 2, len(text)]))
        damaged = (
            text[:start] + data.draw(st.text('{}[]",:\\0.-eun\x00\n', max_size=2)) + text[stop:]
        )
        try:
            parsed = json.loads(damaged)
        except ValueError:
            parsed = None
        if isinstance(parsed, list) and all(isinstance(record, dict) for record in parsed):
            assert len(scan(damaged, block)) == len(parsed)
            assert len(scan(damaged, block, fields=[])) == len(parsed)
        elif not isinstance(parsed, dict):
            for fields in (FIELDS, []):
                with pytest.raises(InputError, match=r"x\.json"):
                    scan(damaged, block, fields=fields)


@given(
    st.binary(max_size=80),
    st.sampled_from([b"", b"[{", b'[{"bbox":[', b'{"annotations":[{"']),
    blocks,
)
@example(b'"segmentation":{"counts":"\\u00', b"[{", 3)
def test_any_bytes_are_read_or_refused(content, prefix, block):
    try:
        scan(prefix + content, block)
    except InputError as error:
        assert "x.json" in str(error)
    else:
        assert isinstance(json.loads((prefix + content).decode(errors="replace")), list | dict)


def test_numbers_round_as_float_does():
    rng = np.random.default_rng(0)
    doubles = (rng.random(20_000) * 10.0 ** rng.integers(-25, 12, 20_000)).tolist()
    texts = [repr(x) for x in doubles] + [repr(float(np.float32(x))) for x in doubles]
    for x in doubles:  # as near as 15 to 19 digits come to halfway between two doubles
        halfway = (Decimal(x) + Decimal(math.nextafter(x, math.inf))) / 2
        texts += [f"{halfway:.{places}e}" for places in range(14, 19)] + [f"{halfway:.18f}"]
    texts += [f"{2**52 + n}.5" for n in range(9)] + [str(2**53 + n) for n in range(9)]
    texts += [f"{2**51 + n}25e-2" for n in range(9)] + ["1e-400", "1e400", "0e99999999999999999999"]
    found = scan(f'[{{"keypoints": [{",".join(texts)}]}}]').columns["points"]
    assert found.tolist() == [float(text) for text in texts]


def test_the_densest_text_fits_the_columns():
    for record in (
        "{}",
        '{"keypoints":[' + "0," * 999 + "0]}",
        '{"segmentation":[' + "[]," * 999 + "[]]}",
    ):
        assert len(scan(f"[{','.join([record] * 50)}]", 2048)) == 50


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b'[\n {"score": 1},\n {"score": 0.', "line 3, column 12: the file ends"),
        (b'[{"score": 1},\n]', "line 2, column 1: unexpected"),
        (b"[{'score': 1}]", "column 3: unexpected"),
        (b'{"score": 1}\n{"score": 2}\n', "JSON Lines"),
        (b"PK\x03\x04", "Unpack"),
        (json.dumps(dict.fromkeys(range(9999), 0)).encode(), "1,000 keys or more"),
        ("[]".encode("utf-16"), "not UTF-8"),
        ('{"categories": [{"name": "café"}]}'.encode("latin-1"), "not UTF-8"),
        (b'[{"x": ' + b"[" * 100_000, "nested deeper"),
        (b'{"info": ' + b'{"a":' * 100_000, "nested deeper"),
    ],
    ids=range(11),
)
def test_messages(content, words):
    with pytest.raises(InputError, match=words):
        scan(content)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_whole(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["[{}, {}]"]).start()
    with Source.open(pipe) as source:
        assert len(Document(source, 0, Workers()).read([])) == 2


def test_a_file_that_shrinks_is_refused(tmp_path):
    (path := tmp_path / "x.json").write_text("[{}, {}]")
    with Source.open(path) as source, pytest.raises(InputError, match="changed while it was read"):
        path.write_text("[]")
        Document(source, 0, Workers()).read([])


def test_a_long_number_may_be_cut_anywhere_by_a_window():
    number = "1" * 70 + "." + "5" * 70 + "e-60"
    for block in range(1, 200):
        assert scan(f'[{{"score": {number}}}]', block).columns["score"].tolist() == [float(number)]

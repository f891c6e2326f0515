"""The quick routes for folders of numbers and of JPEGs give what the general ones give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from snellen import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.images.jpeg_sizes import sizes_of_many
from snellen.formats.objects.lines import text_lines
from snellen.formats.objects.lines.number_lines_kernel import scan_numbers

DECIMALS = st.from_regex(r"-?[0-9]{0,9}\.?[0-9]{1,20}(e-?[0-9])?", fullmatch=True)
SCRAPS = st.text("0123456789.-+e_x", min_size=1, max_size=4)


@pytest.mark.kernels
@given(
    st.lists(st.lists(DECIMALS | SCRAPS, max_size=3), max_size=3),
    st.sampled_from(["\n", "\r\n", "\r", " \n\t"]),
)
def test_numbers_are_pythons(lines, ending):
    data = "".join(" ".join(line) + ending for line in lines).encode()
    scanned = scan_numbers(data)
    try:
        expected = [float(field.replace("_", "x")) for line in lines for field in line]
    except ValueError:
        assert scanned is None
        return
    numbers, counts, offsets = scanned
    assert numbers.tobytes() == np.array(expected).tobytes()
    assert counts.tolist() == [len(line) for line in lines if line]
    assert [data[at:].split()[0].decode() for at in offsets] == [line[0] for line in lines if line]


@pytest.mark.kernels
def test_text_must_end_its_last_line():
    assert scan_numbers(b"1 2") is None


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["cat", "7", "étoile", "stop sign", "a\tb", "route 66"]),
            st.lists(DECIMALS | st.sampled_from(["inf", "+1", "1E3"]), min_size=2, max_size=2),
        ),
        max_size=4,
    ),
    st.sampled_from([" ", "\t", " \t ", "\u00a0"]),
)
def test_names_and_numbers_are_as_written(rows, gap):
    lines = [gap.join([name, *fields]) for name, fields in rows]
    folder = text_lines.LabelLines("labels", {}, True, Workers(1))
    names, numbers = folder.named_numbers(lines, 2, "a name and two numbers")
    assert names == [name for name, _ in rows]
    assert numbers.tolist() == [list(map(float, fields)) for _, fields in rows]


@pytest.mark.parametrize("short_line", ["cat", "cat 1"])
def test_a_long_line_does_not_make_up_for_a_short_one(tmp_path, short_line):
    path = tmp_path / "a.txt"
    path.write_text(f"dog 1 2 3\n{short_line}\n")
    folder = text_lines.LabelLines("labels", {"a": str(path)}, True, Workers(1))
    with pytest.raises(InputError, match=r"line 2: it has \d fields"):
        folder.named_numbers(folder.text, 2, "a name and two numbers")


def test_blocks_of_numbers_and_of_words(tmp_path, monkeypatch):
    monkeypatch.setattr(text_lines, "FILES_AT_ONCE", 2)
    monkeypatch.setattr(text_lines, "SAMPLE_SIZE", 3)
    contents = [b"\xef\xbb\xbf1 2\r\n\r\n3", b"", b"4\r5 nan ", b"6\n", b"\n", b" 7 8"]
    paths = {at: str(tmp_path / f"{at}.txt") for at in range(len(contents))}
    for at, content in enumerate(contents):
        (tmp_path / f"{at}.txt").write_bytes(content)
    lines = text_lines.LabelLines("folder", paths, True, Workers(1))
    assert lines.counts == [2, 0, 2, 1, 0, 1]
    assert lines.text == ["1 2", "3", "4", "5 nan", "6", "7 8"]
    assert lines.sample == [["1", "2"], ["5", "nan"]]
    numbers, counts = lines.all_numbers()
    np.testing.assert_array_equal(numbers, [1, 2, 3, 4, 5, np.nan, 6, 7, 8])
    assert counts.tolist() == [2, 1, 1, 2, 1, 2]
    assert lines.place(1).endswith("0.txt, line 3")


def test_sizes_of_plain_and_other_jpegs(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    ways = [{}, {"progressive": True}, {"comment": "x" * 2000}, {"format": "PNG"}, {"exif": turned}]
    paths = [str(tmp_path / f"{at}.jpg") for at in range(len(ways))]
    for path, options in zip(paths, ways, strict=True):
        Image.new("RGB", (300, 260)).save(path, **options)
    assert sizes_of_many(paths).tolist() == [[300, 260]] * 4 + [[260, 300]]
    (tmp_path / "0.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(InputError, match=r"0\.jpg"):
        sizes_of_many(paths)

import zipfile

import jiwer
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from snellen import InputError, text_detection, text_recognition, text_spotting
from snellen.formats import archives
from snellen.geometry.polygons import Polygons
from snellen.geometry.polygons_kernel import extents, shared_areas

pytestmark = pytest.mark.kernels
TEXTS = st.text("ab가나 \u00a0", max_size=9)


@given(st.lists(st.tuples(TEXTS.filter(str.strip), TEXTS), min_size=1, max_size=8))
def test_recognition_equals_jiwer(rows):
    truth, read = map(list, zip(*rows, strict=True))
    result, expected = text_recognition.evaluate(truth, read), jiwer.process_characters(truth, read)
    spaced = ([text.replace("\u00a0", " ") for text in side] for side in (truth, read))
    assert (result["CER"], result["WER"]) == pytest.approx((expected.cer, jiwer.wer(*spaced)))
    assert result.tables["edits"] == [
        {key: getattr(expected, key) for key in ("substitutions", "insertions", "deletions")}
    ]


@pytest.mark.parametrize("protocol", text_recognition.PROTOCOLS)
@pytest.mark.parametrize(
    "pair", [("간판", "간관"), ("कि", "की"), ("มา", "ม้า"), ("باب", "بيت"), ("東京", "京都")]
)
def test_every_script_survives(protocol, pair):
    result = text_recognition.evaluate([pair[0]] * 2, pair, protocol=protocol)
    assert result["word_accuracy"] == 0.5


def test_the_commonest_edits():
    result = text_recognition.evaluate(["lol", "ab", "l"], ["1o1", "abc", ""], confusions=3)
    assert [tuple(row.values()) for row in result.tables["confusions"]] == [
        ("l", "1", 2),
        ("", "c", 1),
        ("l", "", 1),
    ]


def scene(rng, count):
    """Star-shaped polygons, so that none crosses itself."""
    regions = []
    for corners in rng.integers(4, 9, count):
        angles = (
            (np.arange(corners) + rng.random(corners) / 2)
            * 2
            * np.pi
            / corners
            * rng.choice([-1, 1])
        )
        regions.append(
            rng.uniform(0, 25, 2)
            + rng.uniform(15, 22, (corners, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        )
    return regions


@given(st.integers(0, 2**32))
def test_detection_equals_the_rule_on_shapelys_areas(seed):
    rng = np.random.default_rng(seed)
    truth, own = ([scene(rng, rng.integers(1, 6)) for _ in range(3)] for _ in range(2))
    texts = [rng.choice(["###", "a", "b", "c"], len(image)) for image in truth]
    hits = counted = 0
    for image, words, guesses in zip(truth, texts, own, strict=True):
        shapes = np.array([shapely.Polygon(each) for each in image])
        free = [
            g
            for g in map(shapely.Polygon, guesses)
            if not any((g & s).area > g.area / 2 for s in shapes[words == "###"])
        ]
        counted += len(free)
        for shape in shapes[words != "###"]:
            if close := [g for g in free if (g & shape).area / (g | shape).area > 0.5]:
                free.remove(close[0])
                hits += 1
    words = sum((each != "###").sum() for each in texts)
    regions = [
        [{"points": p, "text": t} for p, t in zip(*pair, strict=True)]
        for pair in zip(truth, texts, strict=True)
    ]
    result = text_detection.evaluate(regions, own)
    assert result["precision"] == (hits / counted if counted else None)
    assert result["recall"] == (hits / words if words else None)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=3, max_size=8))
def test_any_outline_has_its_even_odd_area(points):
    outline = np.array(points, float)
    shape, _ = Polygons(outline, np.array([0, len(points)])).even_odd()
    x, y = np.meshgrid(np.arange(0.0031, 4, 0.0213), np.arange(0.0057, 4, 0.0197))
    inside = np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, 0), strict=True):
        inside ^= ((y0 > y) != (y1 > y)) & (
            ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0)) == (y1 > y0)
        )
    area, row = extents(*shape)[0][0], np.zeros(1, np.int64)
    assert area == pytest.approx(inside.mean() * 16, abs=0.1)
    assert shared_areas(*shape, row, *shape, row)[0] == pytest.approx(area, abs=1e-9)


def test_spotting_shows_what_detection_and_reading_each_lose():
    def word(row, text):
        return {
            "points": [0, 50 * row, 90, 50 * row, 90, 50 * row + 20, 0, 50 * row + 20],
            "text": text,
        }

    truth = [word(row, text) for row, text in enumerate(["(a)", "b", "c", "d"])]
    result = text_spotting.evaluate(
        [truth], [[word(0, "A"), word(1, "x"), word(2, "c"), word(9, "d")]]
    )
    assert (result["Hmean"], result["detection_Hmean"], result["reading_accuracy"]) == (
        0.5,
        0.75,
        2 / 3,
    )
    assert [(row["words"], row["Hmean"]) for row in result.tables["losses"]] == [(1, 0.25)] * 2


def test_zips_that_are_too_large_or_damaged_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "gt.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/gt_1.TXT", "0,0,9,0,9,9,0,9,x" + "\n" * 9000)
        archive.writestr("a/._gt_1.txt", b"\xff")
    assert text_detection.evaluate(path, path)["Hmean"] == 1
    (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        text_detection.evaluate(path, tmp_path / "cut.zip")
    monkeypatch.setattr(archives, "MOST_UNPACKED", 1000)
    with pytest.raises(InputError, match="limit"):
        text_detection.evaluate(path, path)

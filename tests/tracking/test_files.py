"""Files as people save them give the clean file's numbers, or a message that names the cause."""

import gzip
import json
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen import InputError, InputWarning, tracking
from snellen.formats.tracks.rows import TrackRequest
from snellen.formats.tracks.text import read_track_text

pytestmark = pytest.mark.kernels
TRUTH = "".join(f"{frame},1,{100 + frame},200,40,90,1,1,1\n" for frame in range(1, 5))
LINES = [f"{frame},{7 + frame // 3},{100 + frame}.5,200,40,90,0.9" for frame in range(1, 5)]
CLEAN = "\n".join(LINES) + "\n"
CORNERS = re.sub(r"(\d+)\.5,200,40,90", lambda x: f"{x[1]}.5,200,{int(x[1]) + 40}.5,290", CLEAN)
KITTI = "0 1 Car 0 0 -10 100 100 180 160\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def score(predictions=CLEAN, truth=TRUTH, **options):
    write({"t.txt": truth, "p.txt": predictions})
    return tracking.evaluate("t.txt", "p.txt", **options)


def test_the_clean_file():
    result = score()
    assert (result["MOTA"], result["IDF1"], result["IDSW"]) == (0.75, 0.5, 1)
    assert result["MOTP"] == pytest.approx(39.5 / 40.5)


SPELLINGS = {
    "no last line end": CLEAN.strip(),
    "BOM, CRLF and empty rows": "\ufeff\r\n" + "\r\n,,,,,,\r\n \r\n".join(LINES),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", "  ").replace("\n", " \n "),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "padding": CLEAN.replace(",", " , "),
    "a comma at the end": CLEAN.replace(",0.9", ","),
    "quotes": re.sub(r"[\d.]+", r'"\g<0>"', CLEAN),
    "exponents": re.sub(r"[\d.]+", lambda number: f"{float(number[0]):+.18E}", CLEAN),
    "a header": "# Frame, ID, X, Y, W, H, Score\n" + CLEAN,
    "a title above the header": "Results of 2024\n\nsep=,\nframe,id,x,y,w,h,score\n" + CLEAN,
    "any order": "\n".join(LINES[::-1]),
    "ids that a float joins": CLEAN.replace(",7,", f",{2**60},").replace(",8,", f",{2**60 + 1},"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_another_spelling(name):
    assert score(SPELLINGS[name]).metrics == score().metrics


NUMBERS = st.floats(-1e30, 1e30).flatmap(
    lambda value: st.sampled_from([repr(value), f"{value:.18e}", f"{value:.3f}", f"{value:.25f}"])
)


@given(st.lists(NUMBERS, min_size=4, max_size=4))
def test_numbers_round_as_python_rounds_them(numbers):
    line = f"1,1,{','.join(numbers)}\n".encode()
    rows = read_track_text("p", line * 1100, TrackRequest(False, box_format="xyxy"))
    assert (np.array(list(map(float, numbers))) == rows.corners.T).all()


def test_long_numbers_near_a_tie_round_as_python_rounds_them():
    values = np.random.default_rng(0).uniform(1, 2000, 4000)
    halves = [Decimal(value) + Decimal(np.spacing(value)) / 2 for value in values]
    numbers = [f"{half:.{16 + at % 3}e}" for at, half in enumerate(halves)]
    data = "".join(f"1,1,{number},0,0,0\n" for number in numbers).encode()
    rows = read_track_text("p", data, TrackRequest(False, box_format="xyxy"))
    assert rows.corners[0].tolist() == list(map(float, numbers))


@given(
    st.lists(st.sampled_from([*'10.,;e-+" \t\r\n\0é', "1,2,3,4,5,6", "Car", KITTI])), st.booleans()
)
def test_any_text_is_read_or_refused(pieces, is_kitti):
    data = "".join(pieces).encode()
    try:
        rows = read_track_text("p", data, TrackRequest(True, is_kitti))
    except InputError as error:
        assert str(error).startswith("p")
    else:
        lines = re.split(b"\n" if b"\n" in data else b"\r", data)
        assert len(rows) == sum(bool(re.search(rb"\d", line)) for line in lines)


FAULTS = [
    (CLEAN + "\n\n5,8,105,200\n", "p.txt, line 7 has only 4 fields"),
    (CLEAN + "5,8,105,200,40,9", "line 5 has 6 fields, but the first line has 7"),
    (CLEAN.replace("0.9\n", "0.9", 1), "line 2 has 7 fields, but the first line has 13"),
    (CLEAN.replace("102.5", "nan"), 'line 2: the left "nan" is not a finite number'),
    (CLEAN.replace("101.5", "NA").replace("\n", ",-1,-1,-1\n"), 'line 1: the left "NA"'),
    (CLEAN.replace("102.5", "\uff11"), "line 2: the left"),
    (CLEAN.replace("102.5", "1e999"), "line 2: the box .* is not finite"),
    (CLEAN.replace(",", ";").replace(".", ","), "(?s)line 1: .*decimals with a point"),
    (CLEAN.replace(",", "\t").replace(".", ","), "line 1"),
    ("\n" + CLEAN.replace("\n3,", "\n\n2.5,"), "line 5: the frame 2.5 is not a whole number"),
    (CLEAN.replace(",8,", ",1e20,"), "line 3: the id 1e.20 is too large"),
    (CLEAN + LINES[1], "line 5: frame 2 has the id 7 twice"),
    (re.sub(",[78],", ",-1,", CLEAN), "detections and not tracks"),
    (CLEAN.replace("4,8", "0,8"), "line 4: there is no frame 0"),
    ("id,frame,x,y,w,h\n" + CLEAN, "line 1 is a header"),
    ("My tracker\n" + CLEAN, "line 1 is a header"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
]


@pytest.mark.parametrize(("predictions", "message"), FAULTS, ids=[each[1] for each in FAULTS])
def test_a_fault_is_named(predictions, message):
    with pytest.raises(InputError, match=message):
        score(predictions)


def test_faults_of_the_truth_and_of_the_options():
    with pytest.raises(InputError, match=r"t\.txt, line 2: the id is -1"):
        score(truth=TRUTH.replace("2,1,", "2,-1,"))
    assert score(truth=TRUTH + "2,-1,500,500,9,9,0,3,1\n" * 2).metrics == score().metrics
    with pytest.raises(InputError, match=r"no classes in p\.txt"):
        score(labels=1)
    with pytest.raises(InputError, match="scores only pedestrians"):
        score(protocol="mot17", labels=1)
    with pytest.raises(InputError, match='has "cyclist"'):
        score(KITTI, KITTI, protocol="kitti", labels="Cyclist")
    with pytest.raises(InputError, match="not in KITTI's format"):
        score(protocol="kitti")


PAIR = {"truth/a.txt": TRUTH, "tracker/a.txt": CLEAN}
CENTRES = re.sub(r"(\d+)\.5,200", lambda x: f"{int(x[1]) + 20}.5,245", CLEAN)
ADVICE = {
    "corners": PAIR | {"tracker/a.txt": CORNERS},
    "a header of corners": PAIR | {"tracker/a.txt": "frame,id,x1,y1,x2,y2,score\n" + CORNERS},
    "a header of centres": PAIR | {"tracker/a.txt": "frame,id,cx,cy,w,h,score\n" + CENTRES},
    "a missing sequence": PAIR | {"truth/b.txt": TRUTH},
    "a spare sequence": PAIR | {"tracker/b.txt": CLEAN},
    "MOT20": {"truth/MOT20-01/gt/gt.txt": TRUTH, "tracker/MOT20-01.txt": CLEAN},
}


@pytest.mark.parametrize("name", ADVICE)
def test_the_advice_gives_the_right_numbers(name, command):
    write(ADVICE[name])
    status, _, message = command("tracking", "truth", "tracker")
    assert status == 2
    advised = re.search(r"[Uu]se (--\S+) (\S+)", message).groups()
    _, output, _ = command("tracking", "truth", "tracker", *advised, "--json")
    assert json.loads(output)["metrics"] == score().metrics


def test_boxes_near_the_origin_are_not_taken_for_corners():
    rows = "1,1,5,5,40,90\n"
    assert score(rows, rows)["HOTA"] == 1
    assert score(CORNERS, box_format="xywh")["MOTA"] == -1


WARNINGS = [
    ("", TRUTH, "no boxes in p.txt", {"FN": 4, "LocA": None}),
    (
        CLEAN + "2,-1,102,200,40,90,1\n" * 2,
        TRUTH,
        "dropped: 2 boxes, from p.txt, line 5",
        {"FP": 0},
    ),
    (CLEAN.replace("104.5,200,40,90", "144,290,-40,-90"), TRUTH, "line 4", {"FP": 1, "FN": 1}),
    (CLEAN + "9,8,102,200,40,90,1\n", TRUTH, "truth ends at frame 4", {"FP": 1}),
    (CLEAN, TRUTH.replace("90,1", "90,0"), "has 0 in column 7", {"FP": 4, "MOTA": None}),
    (CLEAN, TRUTH.replace("1,1,1\n", "1,3,1\n", 1), "--labels 1,3", {"FP": 0}),
]


@pytest.mark.parametrize(("predictions", "truth", "message", "expected"), WARNINGS)
def test_what_is_scored_with_a_warning(predictions, truth, message, expected):
    with pytest.warns(InputWarning, match=message):
        result = score(predictions, truth)
    assert {name: result[name] for name in expected} == expected


@pytest.mark.parametrize("kind", ["Person", "PERSON_SITTING"])
def test_a_sitting_person_is_a_distractor_and_is_counted(kind):
    result = score(KITTI.replace("Car", "Pedestrian"), KITTI.replace("Car", kind), protocol="kitti")
    assert result["FP"] == 0
    assert "1 true box that KITTI's rules leave out, and 1 prediction" in result.inferred[0]


def test_every_layout_gives_one_result():
    names = ("0001", "b")
    for name in names:
        write({f"flat/{name}.txt": TRUTH, f"mot/{name}/gt/gt.txt": TRUTH})
        write({f"mot/{name}/seqinfo.ini": "[Sequence]\nseqLength = 4\n", f"mot/{name}/img1/1": ""})
        write({f"run/data/{name}.txt": CLEAN, "run/data/pedestrian_summary.txt": "HOTA\n70"})
    with zipfile.ZipFile("run.zip", "w") as archive:
        archive.writestr("__MACOSX/._b.txt", b"\0\5")
        for name in names:
            archive.writestr(f"mine/{name}.txt", CLEAN)
    results = [
        tracking.evaluate("mot", "run"),
        tracking.evaluate("flat", "run.zip"),
        tracking.evaluate({name: Path("mot", name) for name in names}, "run/data"),
    ]
    assert len({json.dumps([each.signature, each.tables]) for each in results}) == 1
    assert [row["sequence"] for row in results[0].tables["sequences"]] == list(names)
    assert "pedestrian_summary.txt" in results[0].inferred[0]
    for truth in ("mot/b", "mot/b/gt/gt.txt", "flat/b.txt"):
        assert tracking.evaluate(truth, "run/data/0001.txt").tally.ids == ["b"]

    write({"late.txt": CLEAN + "9,8,102,200,40,90,1\n"})
    with pytest.raises(InputError, match=r"line 5: frame 9 is past the end.*seqLength 4"):
        tracking.evaluate("mot/b", "late.txt")
    with pytest.raises(InputError, match='names "c"'):
        tracking.evaluate("mot", "run", sequences="b,c")
    with pytest.raises(InputError, match="holds no sequence"):
        tracking.evaluate("mot", "mot")


def test_the_truth_may_lie_directly_in_each_sequences_folder():
    write({"truth/hall/gt.txt": TRUTH, "truth/hall/test.txt": CLEAN, "tracker/hall.txt": CLEAN})
    assert tracking.evaluate("truth", "tracker").metrics == score().metrics
    assert tracking.evaluate("truth/hall", "truth/hall/test.txt").metrics == score().metrics


def test_swapped_files_get_a_warning():
    write({"gt.txt": TRUTH, "hall.txt": CLEAN})
    with pytest.warns(InputWarning, match="named like ground truth"):
        tracking.evaluate("hall.txt", "gt.txt")


def test_the_fingerprint_covers_the_truth_but_not_its_order():
    signature = score().signature
    assert score(truth="".join(reversed(TRUTH.splitlines(True)))).signature == signature
    for old, new in (("102,", "103,"), ("2,1,", "2,5,"), ("90,1,1,1\n", "90,0,1,1\n")):
        assert score(truth=TRUTH.replace(old, new, 1)).signature != signature

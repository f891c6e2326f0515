"""Results that the command scans while it imports read as they would without that."""

import json
import subprocess
import sys

import numpy as np
import pytest

from snellen import InputError
from snellen.cli.early_reading import reading_early
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.coco import head_start
from snellen.formats.objects.coco.document import Document
from snellen.formats.objects.coco.fields import ID_FIELDS, NAMED, PREDICTED_FIELDS, field_bits
from snellen.formats.source import Source

pytestmark = pytest.mark.kernels


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(head_start, "SMALLEST_FILE", 0)
    monkeypatch.setattr(head_start, "WINDOW", 700)


def results(count=200):
    rng = np.random.default_rng(0)
    return [
        {
            "image_id": f"image {number // 3}" if number % 7 else number,
            "category_id": number % 5,
            "bbox": rng.random(4).tolist(),
            "segmentation": {"size": [4, 5], "counts": "1" * number} if number % 2 else [[1.5] * 6],
            "keypoints": rng.random(6).tolist(),
            "score": rng.random(),
        }
        for number in range(count)
    ]


def read(path, shape):
    wanted = field_bits(*ID_FIELDS, *PREDICTED_FIELDS[shape])
    with Source.open(path) as source:
        records = Document(source, wanted, Workers(2), block=900).read([])
    columns = {name: column.tobytes() for name, column in records.columns.items()}
    ids = records.columns["image_id"].tolist()
    return columns | {"image_id": [records.names[key - NAMED] if key < 0 else key for key in ids]}


def read_with_head_start(path, shape, guess=None):
    """Also returns how many records were scanned ahead."""
    with head_start.scanning_ahead(str(path), guess or shape):
        head = head_start._under_way[str(path)]
        head._thread.join()
        return read(path, shape), head.scanner.rows


@pytest.mark.parametrize("shape", ["box", "mask", "keypoints"])
@pytest.mark.parametrize("room", [1, 20_000, 1 << 20])
def test_the_reader_goes_on_from_wherever_the_scan_stopped(tmp_path, monkeypatch, shape, room):
    monkeypatch.setattr(head_start, "ROOM", room + 2)
    path = tmp_path / "results.json"
    path.write_text(" " + json.dumps(results()))
    columns, rows = read_with_head_start(path, shape)
    assert columns == read(path, shape)
    assert rows == 200 if room > path.stat().st_size else 0 < rows < 200


def test_a_scan_for_other_fields_is_dropped(tmp_path):
    path = tmp_path / "results.json"
    path.write_text(json.dumps(results()))
    assert read_with_head_start(path, "mask", guess="box") == (read(path, "mask"), 200)


def test_a_record_longer_than_the_window_is_left_to_the_reader(tmp_path):
    records = results()
    records[50]["note"] = "x" * 1000
    path = tmp_path / "results.json"
    path.write_text(json.dumps(records))
    assert read_with_head_start(path, "box") == (read(path, "box"), 50)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-40],
        lambda text: text + b" []",
        lambda text: text.replace(b'"image 30"', b'"image \xff"'),
        lambda text: text.replace(b'"image 30"', b"image 30"),
    ],
)
def test_faults_are_reported_as_usual(tmp_path, damage):
    path = tmp_path / "results.json"
    path.write_bytes(damage(json.dumps(results()).encode()))
    with pytest.raises(InputError) as usual:
        read(path, "box")
    with pytest.raises(InputError) as ahead:
        read_with_head_start(path, "box")
    assert str(ahead.value) == str(usual.value)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ([], "box"),
        (["--json", "--geometry", "boundary"], "mask"),
        (["--geometry=keypoints"], "keypoints"),
        (["--geometry", "circle"], None),
        (["--threads=1"], None),
        (["--dask", "address"], None),
    ],
)
def test_the_command_guesses_the_fields_and_leaves_nothing_behind(tmp_path, options, shape):
    path = tmp_path / "results.json"
    path.write_text(json.dumps(results(3)))
    interval = sys.getswitchinterval()
    with reading_early("detection", ["truth.json", str(path), *options]):
        guesses = [head.wanted for head in head_start._under_way.values()]
    assert guesses == ([field_bits(*ID_FIELDS, *PREDICTED_FIELDS[shape])] if shape else [])
    assert not head_start._under_way and sys.getswitchinterval() == interval


def test_the_scan_need_not_wait_for_numpy():
    modules = "snellen.cli.main, snellen.formats.objects.coco.head_start"
    program = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

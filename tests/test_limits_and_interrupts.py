"""Odd paths, input past the limits, and Ctrl-C."""

import gzip
import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from pathlib import Path

import nibabel
import numpy as np
import pytest

from snellen import InputError
from snellen.formats.npy import read_npy
from snellen.tasks import TASKS
from tests.every_task import module_of

posix = pytest.mark.skipif(
    sys.platform != "linux", reason="needs Linux's signals and memory limits"
)
COMMAND = [sys.executable, "-m", "snellen"]


@pytest.mark.parametrize("task", TASKS)
def test_spaces_korean_upper_case_and_stray_files(task, command, tmp_path):
    demo = module_of(task).Evaluator.task_type.write_demo(str(tmp_path))
    (home := tmp_path / "내 실험 [1]").mkdir()
    paths = []
    for given in map(Path, demo[1:3]):
        paths.append(target := home / f"새 {given.stem}{given.suffix.upper()}")
        if given.is_file():
            shutil.copy(given, target)
            continue
        target.mkdir()
        for file in given.iterdir():
            copy = shutil.copytree if file.is_dir() else shutil.copy
            copy(file, target / f"{file.stem} 사진{file.suffix.upper()}")
            (target / f"._{file.name}").write_bytes(b"\0\5\x16\7\xff")
        (target / ".DS_Store").write_bytes(b"\0\0\0\1Bud1\xff")
        (target / "Thumbs.db").write_bytes(b"\xd0\xcf")
    clean, odd = (json.loads(command(task, *each, "--json")[1]) for each in (demo[1:3], paths))
    assert odd["metrics"] == pytest.approx(clean["metrics"]) and odd["notes"] == clean["notes"]


def coco(segmentation, side=10):
    annotation = {
        "id": 1,
        "image_id": 1,
        "category_id": 1,
        "score": 1,
        "segmentation": segmentation,
    }
    truth = {"images": [{"id": 1, "width": side, "height": side}], "categories": [{"id": 1}]}
    return json.dumps(truth | {"annotations": [annotation]}).encode()


def png(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header))


def npy(shape):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def nifti(side):
    (header := nibabel.Nifti1Header()).set_data_shape((side,) * 3)
    return gzip.compress(header.binaryblock + bytes(8))


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.txt", "0,0,1,0,1,1,0,1")
        archive.filelist[0].file_size = 1 << 31


def scribble(points):
    return (
        ",".join(map(str, np.random.default_rng(0).integers(0, 999, 2 * points))).encode() + b",x"
    )


MASKS = ["--geometry", "mask"]
TOO_MUCH = {
    "nesting": ("detection", "a.json", b'{"info":' + b"[" * 10**6, [], "limit of 200"),
    "panoptic nesting": ("panoptic", "a.json", b"[" * 10**6, [], "not valid JSON"),
    "paddle nesting": ("text-detection", "a.txt", b"a\t" + b"[" * 10**6, [], "JSON"),
    "mask size": ("detection", "a.json", coco([[0, 0, 9, 0, 9, 9]], 10**6), MASKS, "4,294,967,295"),
    "coordinate": ("detection", "a.json", coco([[0, 0, 1e12, 0, 9, 9]]), MASKS, "limit"),
    "png": ("semantic", "a.png", png(60_000), [], "limit"),
    "photograph": ("restoration", "a.png", png(60_000), [], "limit"),
    "bmp": (
        "saliency",
        "a.bmp",
        b"BM" + struct.pack("<IIIIiiHH", 0, 0, 54, 40, 60_000, 60_000, 1, 24) + bytes(24),
        [],
        "limit",
    ),
    "array": ("classification", "a.npy", npy((10**6, 10**6)), [], "too short"),
    "nifti": ("overlap", "a.nii.gz", nifti(30_000), [], "limit"),
    "nrrd": (
        "overlap",
        "a.nrrd",
        b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 9000 9000 9000\nencoding: gzip\n\n",
        [],
        "limit",
    ),
    "label": (
        "overlap",
        "a.npy",
        lambda path: np.save(path, np.full((2, 2), 2**40)),
        [],
        "outside",
    ),
    "zip": ("text-detection", "a.zip", zipped, [], "limit of 1 GiB"),
    "points": ("text-detection", "a.txt", scribble(10**5), ["--polygons"], "5,000"),
    "crossings": ("text-detection", "a.txt", scribble(4000), ["--polygons"], "limit"),
    "text": ("text-recognition", "a.txt", b"a\t" + b"x" * 10**7, [], "limit"),
}


@posix
@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused_in_little_memory(name, tmp_path):
    import resource

    task, file, content, options, words = TOO_MUCH[name]
    content(tmp_path / file) if callable(content) else (tmp_path / file).write_bytes(content)
    run = subprocess.run(
        [*COMMAND, task, file, file, *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=30,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (500 << 20,) * 2),
    )
    assert run.returncode == 2 and file in run.stderr and words in run.stderr, run.stderr


@posix
def test_ctrl_c_stops_a_step_that_python_cannot_interrupt_and_removes_the_draft(tmp_path):
    program = """
import hashlib, signal, snellen.cli.main
from snellen.core.paths.outputs import drafted

def endless(_):
    with drafted("out.run") as draft:
        open(draft, "w").close()
        print(flush=True)
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
snellen.cli.main.main = endless
snellen.cli.run()
"""
    process = subprocess.Popen(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.readline()
    time.sleep(0.1)
    assert len(list(tmp_path.iterdir())) == 1
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30) == (b"", b"")
    assert process.returncode == 130 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("missing", "arguments", "extra"),
    [("torch", ["--metrics", "LPIPS"], "networks"), ("distributed", ["--dask", "x"], "dask")],
)
def test_a_missing_extra_names_its_command(missing, arguments, extra, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((32, 32), np.uint8))
    program = f"import sys, snellen.cli; sys.modules[{missing!r}] = None; snellen.cli.run()"
    run = subprocess.run(
        [sys.executable, "-c", program, "restoration", "a.npy", "a.npy", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2 and f"pip install '.[{extra}]'" in run.stderr


def test_one_image_with_20000_objects_and_as_many_predictions():
    corners = np.stack(np.divmod(np.arange(20_000), 200), axis=1) * 12.0
    boxes, labels = np.c_[corners, corners + 10], np.zeros(20_000, int)
    own = {"boxes": boxes + 0.5, "labels": labels, "scores": np.linspace(0, 1, 20_000)}
    result = module_of("detection").evaluate(
        [{"boxes": boxes, "labels": labels}], [own], max_detections=20_000
    )
    assert (result["AP75"], result["AR20000"]) == pytest.approx((1, 0.7))
    assert [row["count"] for row in result.explained().tables["errors"]] == [0] * 6


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">i2", "?", "<U3"])
def test_an_array_is_read_in_pieces(order, dtype, tmp_path, monkeypatch):
    monkeypatch.setattr("snellen.formats.npy.PIECE", 7)
    values = np.arange(30).reshape(2, 3, 5).astype(dtype, order=order)
    np.save(path := tmp_path / "a.npy", values)
    assert np.array_equal(read_npy(path, "bifU"), values)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="too short"):
        read_npy(path, "bifU")

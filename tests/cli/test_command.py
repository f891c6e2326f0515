import json
import os
import re
import subprocess
import sys

import pytest

from snellen.cli.progress import progress_line
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate


@pytest.fixture
def files(saved):
    truth, results = random_coco(0)
    return saved("truth.json", truth), saved("results.json", results)


def process(*arguments, **options):
    command = [sys.executable, "-m", "snellen", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_json_is_one_object_and_equals_python(files):
    run = process("detection", *files, "--json", "--max-detections", "1,7")
    assert (run.returncode, run.stderr) == (0, "")
    assert json.loads(run.stdout) == evaluate(*files, max_detections=[1, 7]).to_dict()


def test_text_has_full_names_classes_and_the_signature(files, command):
    status, output, _ = command("detection", *files)
    result = evaluate(*files)
    assert status == 0 and output == f"{result}\n"
    assert re.search(rf"AP +{result['AP']:.4f} +COCO AP@\[\.50:\.95\]", output)
    assert re.search(r"class 17 +0 +\d+ +n/a", output)
    assert output.endswith(f"\n{result.signature}\n") and "mAP" not in output


def test_a_long_class_table_shows_its_extremes():
    truth = [{"boxes": [[0, 0, 10, 10]] * 150, "labels": range(150)}]
    found = [{"boxes": [[0, 0, 10, 10]] * 75, "labels": range(75), "scores": [1] * 75}]
    text = str(evaluate(truth, found))
    assert len(re.findall(r"^\d+ .* 1\.0000$", text, re.M)) == 15
    assert len(re.findall(r"^\d+ .* 0\.0000$", text, re.M)) == 15


def test_names_cannot_steer_the_terminal(saved):
    truth, results = random_coco(0)
    truth["categories"][0]["name"] = "\x1b[2J사람\nAP 1.0\ud800"
    files = saved("t.json", truth), saved("r.json", results)
    run = process("detection", *files, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert run.returncode == 0 and r"\x1b[2J\uc0ac\ub78c\nAP 1.0\ud800" in run.stdout
    results[0]["image_id"] = "\x1b[2J"
    run = process("detection", files[0], saved("r.json", results))
    assert run.returncode == 2 and r"\x1b[2J" in run.stderr and "\x1b" not in run.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "usage"),
        (["detect"], 'Did you mean "detection"'),
        (["detection", "only.json"], "required: PREDICTIONS"),
        (["detection", "absent.json", "b.json"], "absent.json: No such file"),
        (["detection", "a", "b", "--geometri", "mask"], 'Did you mean "--geometry"'),
        (["detection", "a", "b", "--max-detections", "1", "10"], "commas"),
        (["detection", "a", "b", "--threads", "many"], "not a number"),
    ],
)
def test_misuse_exits_with_a_message(arguments, words, command):
    status, output, messages = command(*arguments)
    assert (status, output) == (2, "") and words in messages


def test_help_and_version(command):
    assert "detection" in command("--help")[1]
    assert "--box-format xywh|xyxy|cxcywh" in command("detection", "--help")[1]
    assert re.fullmatch(r"snellen \d+\.\d+\.\d+\n", command("--version")[1])


def test_the_demo_runs_anywhere_and_prints_a_command_that_repeats_it(tmp_path):
    (here := tmp_path / "here").mkdir()
    run = process("demo", cwd=here, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert run.returncode == 0 and "generated" in run.stdout and not list(here.iterdir())
    folder, command, *_ = re.findall(r"^\$ (?:cd|snellen) (.*)", run.stdout, re.M)
    again = process(*command.split(), cwd=folder)
    assert "dog" in run.stdout.partition("got worse")[2] and os.path.exists(f"{folder}/report.html")
    assert "COCO AP@[.50:.95]" in again.stdout and again.stdout in run.stdout


def test_the_demo_writes_its_files_only_into_a_new_folder(command, tmp_path):
    folder = tmp_path / "example"
    assert command("demo", "regression", "--files", folder)[0] == 0
    assert sorted(os.listdir(folder)) == ["baseline.csv", "predictions.csv", "truth.csv"]
    (folder / "truth.csv").write_text("mine")
    status, _, message = command("demo", "regression", "--files", folder)
    assert status == 2 and "already exists" in message
    assert (folder / "truth.csv").read_text() == "mine"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_progress_is_drawn_only_on_a_terminal_and_only_when_late():
    with progress_line(sys.stderr) as progress:
        assert progress is None
    screen, terminal = os.openpty()
    with open(terminal, "w") as stream:
        for label, delay in (("quick", 100), ("slow", 0)):
            with progress_line(stream, delay) as progress:
                progress(label, 0.5)
        drawn = os.read(screen, 4096).decode()
    os.close(screen)
    assert "50% slow" in drawn and "quick" not in drawn

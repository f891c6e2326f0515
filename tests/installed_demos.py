"""Run every task's demo with the installed snellen. It needs no other package and no checkout."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import snellen
from snellen.tasks import TASKS


def run_demo(task):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snellen", "demo", task]
        environment = os.environ | {"TMPDIR": folder}  # the demo writes into a temporary folder
        subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)
        assert list(Path(folder).rglob("report.html")), f"The demo of {task} wrote no report."


def check_a_known_value():
    """One of two objects is found, so precision is 1 at 51 of COCO's 101 recalls."""
    truth = [{"boxes": [[0, 0, 10, 10], [20, 20, 40, 40]], "labels": [1, 1]}]
    predictions = [{"boxes": [[0, 0, 10, 10]], "labels": [1], "scores": [0.9]}]
    assert abs(snellen.detection.evaluate(truth, predictions)["AP"] - 51 / 101) < 1e-12


if __name__ == "__main__":
    check_a_known_value()
    for each in TASKS:
        run_demo(each)
    print(f"The {len(TASKS)} demos run.")

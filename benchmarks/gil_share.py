"""The share of each task's time that holds the GIL: python -m benchmarks.gil_share [NAME ...]

However many cores there are, threads can gain at most one over that share. Each task's command runs
again and again on one thread, after its imports. py-spy samples it twice for the same time: once
keeping every sample, and once only those that hold the GIL.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.__main__ import HOME, ROOT, generate_data
from benchmarks.every_task import TASK_BENCHMARKS
from benchmarks.harness import Workload
from benchmarks.segmentation.workloads import STREETS

PY_SPY = str(Path(sys.executable).with_name("py-spy"))
SAMPLES_A_SECOND = 200
# The data and the command of each row: every task's large input, and maps of Cityscapes' size.
RUNS = {task: (each.large, f"{task} {each.command}") for task, each in TASK_BENCHMARKS.items()} | {
    "panoptic/streets": (STREETS, "panoptic truth.json predictions.json"),
    "semantic/streets": (STREETS, "semantic truth-classes predictions-classes --classes 19"),
}


def score_for_ever(command: str) -> None:
    """Prints a line after the first run, which loads what the others need."""
    from snellen.cli.main import main

    def score() -> None:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            status = main([*command.split(), "--json", "--threads", "1"])
        if status:
            raise SystemExit(f"failed: snellen {command}")

    score()
    print("ready", flush=True)
    while True:
        score()


def count_samples(process: int, seconds: int, *flags: str) -> int:
    """Of the main thread, which is the one that has ``score_for_ever`` on its stack."""
    with tempfile.TemporaryDirectory() as folder:
        stacks = Path(folder, "stacks.txt")
        timing = ["--duration", str(seconds), "--rate", str(SAMPLES_A_SECOND)]
        output = ["--format", "raw", "--output", str(stacks)]
        command = [PY_SPY, "record", "--pid", str(process), "--idle", *flags, *timing, *output]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        lines = stacks.read_text().splitlines()
    return sum(int(line.rpartition(" ")[2]) for line in lines if "score_for_ever" in line)


def gil_share(command: str, folder: Path, seconds: int) -> float:
    scoring = [sys.executable, "-m", "benchmarks.gil_share", "--score", command]
    paths = filter(None, [str(ROOT.resolve()), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with subprocess.Popen(scoring, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout.readline():
                raise SystemExit(1)
            return count_samples(process.pid, seconds, "--gil") / count_samples(
                process.pid, seconds
            )
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tasks, by the start of their name")
    parser.add_argument("--seconds", type=int, default=10, help="of each of the two recordings")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=HOME)
    parser.add_argument("--score", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.score:
        score_for_ever(arguments.score)
    print("| Task | Share that holds the GIL |\n| --- | --- |")
    for name, (data, command) in RUNS.items():
        if name.startswith(tuple(arguments.names) or ""):
            workload = Workload(name, data, {}, target=0)
            folder = generate_data(workload, arguments.data.resolve(), arguments.seed)
            print(f"| `{name}` | {gil_share(command, folder, arguments.seconds):.1%} |", flush=True)


if __name__ == "__main__":
    main()

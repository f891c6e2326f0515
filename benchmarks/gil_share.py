"""The share of each task's time that holds the GIL: python -m benchmarks.gil_share [NAME ...]

However many cores there are, threads can gain at most one over that share. Each task evaluates
files again and again on one thread. py-spy samples it twice for the same time: once keeping every
sample, and once only those that hold the GIL. Start-up and printing are left out.
"""

import argparse
import importlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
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
    """Prints the seconds of the second run. The first loads what the others need."""
    task, truth, predictions, *flags = command.split()
    options = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    module = importlib.import_module(f"snellen.{task.replace('-', '_')}")
    for run in itertools.count():
        start = time.process_time()
        module.evaluate(truth, predictions, threads=1, **options)
        if run == 1:
            print(time.process_time() - start, flush=True)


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


def gil_share(command: str, folder: Path, seconds: int) -> tuple[float, float]:
    """The share, and the CPU seconds of one run."""
    scoring = [sys.executable, "-m", "benchmarks.gil_share", "--score", command]
    paths = filter(None, [str(ROOT.resolve()), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with subprocess.Popen(scoring, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        try:
            run_seconds = process.stdout.readline()
            if not run_seconds:
                raise SystemExit(f"failed: {command}")
            holding = count_samples(process.pid, seconds, "--gil")
            return holding / count_samples(process.pid, seconds), float(run_seconds)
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
    print("| Task | One thread | Share that holds the GIL |\n| --- | --- | --- |")
    for name, (data, command) in RUNS.items():
        if name.startswith(tuple(arguments.names) or ""):
            workload = Workload(name, data, {}, target=0)
            folder = generate_data(workload, arguments.data.resolve(), arguments.seed)
            share, seconds = gil_share(command, folder, arguments.seconds)
            print(f"| `{name}` | {seconds:.3g} s | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main()

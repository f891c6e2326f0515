"""Time contestants side by side, each run in a fresh process."""

import math
import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

SNELLEN = str(Path(sys.executable).with_name("snellen"))
ENOUGH_SECONDS = 20  # after which a slow contestant is not run again
LAUNCHER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("measure_process.py")))


class DataGenerator(Protocol):
    """A seeded generator. Its ``repr`` names the folder that holds its files."""

    def write(self, folder: Path, seed: int) -> None: ...


@dataclass(frozen=True)
class Workload:
    """Commands that must print the same number for the same files.

    A command prints ``"AP": 0.5`` (see ``check``), or ``"value": 0.5``. One that also prints
    ``"seconds": 0.1`` is judged by that figure, and any other by its whole process.
    """

    name: str
    data: DataGenerator
    contestants: dict[str, list[str]]  # snellen first
    target: float
    check: str = "AP"
    tolerance: float = 1e-6


@dataclass
class Timing:
    """One contestant's runs, and the number that it printed."""

    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0
    value: float = float("nan")

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def as_text(self) -> str:
        return f"{self.median:.3g} s, {self.megabytes:,.0f} MB"


def script(module: str, *arguments: str) -> list[str]:
    """The command that runs one of the benchmark's scripts."""
    return [sys.executable, "-m", f"benchmarks.{module}", *arguments]


def timed(module, name, data, target, peers, route, *arguments, **others) -> Workload:
    """A workload whose contestants are one of the routes that ``timing.main`` runs."""
    commands = {each: script(module, route, each, *arguments) for each in ("snellen", *peers)}
    return Workload(name, data, commands, target, **others)


def time_contestants(workload: Workload, folder: Path, repeats: int) -> dict[str, Timing]:
    """Run the contestants in turn, so that a change in the machine's load falls on all."""
    for path in filter(Path.is_file, folder.rglob("*")):  # or the first alone waits for the disk
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    timings = {name: Timing() for name in workload.contestants}
    for _ in range(repeats):
        for name, command in workload.contestants.items():
            if sum(timings[name].seconds) < ENOUGH_SECONDS:
                _run_once(command, folder, workload.check, timings[name])
    return timings


def _run_once(command: list[str], folder: Path, check: str, timing: Timing) -> None:
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    output = subprocess.check_output([*LAUNCHER, *command], cwd=folder, env=environment, text=True)
    status, seconds, megabytes = map(float, output.splitlines()[-1].split())
    is_killed = status < 0 and "snellen" not in " ".join(command[:4])  # a peer out of memory
    if status and not is_killed:
        raise SystemExit(f"failed: {' '.join(command)}")
    timing.megabytes = max(timing.megabytes, megabytes)
    if is_killed:
        timing.seconds.append(math.inf)
        timing.value = math.nan
    else:
        timing.seconds.append(_printed_number("seconds", output) or seconds)
        timing.value = _printed_number(f"{re.escape(check)}|value", output)


def _printed_number(key: str, output: str) -> float | None:
    found = re.search(rf'"(?:{key})": ([-+.\de]+)', output)
    return float(found[1]) if found else None

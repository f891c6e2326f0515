"""Time snellen beside its peers: python -m benchmarks [NAME ...]"""

import argparse
import compileall
import hashlib
import multiprocessing
from pathlib import Path

from benchmarks import every_task, frameworks, long_loops
from benchmarks.detection import workloads as detection
from benchmarks.harness import Timing, Workload, time_contestants
from benchmarks.images import workloads as images
from benchmarks.segmentation import instances
from benchmarks.segmentation import workloads as segmentation
from benchmarks.tables import workloads as tables
from benchmarks.tracking import workloads as tracking

ROOT = Path(__file__).parent.parent
HOME = ROOT.resolve() / "build" / "benchmark-data"
WORKLOADS = (
    detection.WORKLOADS
    + tracking.WORKLOADS
    + segmentation.WORKLOADS
    + instances.WORKLOADS
    + images.WORKLOADS
    + tables.WORKLOADS
    + frameworks.WORKLOADS
    + every_task.WORKLOADS
    + long_loops.WORKLOADS
)


def generate_data(workload: Workload, home: Path, seed: int) -> Path:
    """Generate the files in another process, which gives its memory back."""
    folder = home / hashlib.sha1(f"{workload.data!r} {seed}".encode()).hexdigest()[:10]
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(workload.data.write, (folder, seed))
        (folder / "done").write_text(workload.name)
    return folder


def fastest_peer(timings: dict[str, Timing]) -> str:
    """The first contestant is snellen, and the others are its peers."""
    _, *peers = timings
    return min(peers, key=lambda name: timings[name].median)


def speed_ratio(timings: dict[str, Timing]) -> float:
    """How many times as long the fastest peer takes."""
    ours = next(iter(timings.values()))
    return timings[fastest_peer(timings)].median / ours.median


def table_row(workload: Workload, timings: dict[str, Timing]) -> str:
    """For the table in docs/performance.md."""
    ours = next(iter(timings.values()))
    peer = fastest_peer(timings)
    cells = (
        f"`{workload.name}`",
        ours.as_text(),
        f"{peer} {timings[peer].as_text()}",
        f"{speed_ratio(timings):.2f}",
    )
    return f"| {' | '.join(cells)} |"


def describe_timings(workload: Workload, timings: dict[str, Timing]) -> str:
    ours = next(iter(timings.values()))
    ratio = speed_ratio(timings)
    verdict = "met" if ratio >= workload.target else "MISSED"
    lines = [
        f"{workload.name}: {ratio:.2f}x the fastest peer (target {workload.target}x, {verdict})"
    ]
    for name, timing in timings.items():
        line = f"  {name:<24}{timing.median:9.4f} s{timing.megabytes:7.0f} MB  {timing.value:.6f}"
        agrees = abs(timing.value - ours.value) <= workload.tolerance
        lines.append(line if agrees else f"{line}  DIFFERS")
    return "\n".join(lines)


def choose_workloads(names: list[str]) -> list[Workload]:
    """Those that start with one of the names. By default, all but the large ones."""
    if names:
        return [workload for workload in WORKLOADS if workload.name.startswith(tuple(names))]
    return [workload for workload in WORKLOADS if not workload.name.startswith("large/")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads, by the start of their name")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--data", type=Path, default=HOME)
    arguments = parser.parse_args()
    for tree in ("src", "benchmarks"):  # pip compiled the peers' bytecode when it installed them
        compileall.compile_dir(ROOT / tree, quiet=1)
    rows = []
    for workload in choose_workloads(arguments.names):
        folder = generate_data(workload, arguments.data.resolve(), arguments.seed)
        timings = time_contestants(workload, folder, arguments.repeats)
        print(describe_timings(workload, timings), flush=True)
        rows.append((speed_ratio(timings) / workload.target, table_row(workload, timings)))
    print("\nFurthest from its target first:")
    for _, row in sorted(rows):
        print(row)


if __name__ == "__main__":
    main()

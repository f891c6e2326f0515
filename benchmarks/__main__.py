"""Time snellen beside its peers: python -m benchmarks [NAME ...]"""

import argparse
import compileall
import hashlib
import multiprocessing
from pathlib import Path

from benchmarks import every_task
from benchmarks.detection import workloads as detection
from benchmarks.harness import Record, Workload, race
from benchmarks.images import workloads as images
from benchmarks.segmentation import instances
from benchmarks.segmentation import workloads as segmentation
from benchmarks.tables import workloads as rows

ROOT = Path(__file__).parent.parent
HOME = ROOT.resolve() / "build" / "benchmark-data"
WORKLOADS = (
    detection.WORKLOADS
    + segmentation.WORKLOADS
    + instances.WORKLOADS
    + images.WORKLOADS
    + rows.WORKLOADS
    + every_task.WORKLOADS
)


def prepare(workload: Workload, home: Path, seed: int) -> Path:
    """Generate the files in another process, which gives its memory back."""
    folder = home / hashlib.sha1(f"{workload.data!r} {seed}".encode()).hexdigest()[:10]
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(workload.data.write, (folder, seed))
        (folder / "done").write_text(workload.name)
    return folder


def ratio_of(records: dict[str, Record]) -> float:
    ours, *peers = records.values()
    return min(peer.median for peer in peers) / ours.median


def row_of(workload: Workload, records: dict[str, Record]) -> str:
    """For the table in docs/performance.md."""
    (_, ours), *peers = records.items()
    name, peer = min(peers, key=lambda each: each[1].median)
    figures = [f"{each.median:.3g} s, {each.megabytes:,.0f} MB" for each in (ours, peer)]
    cells = (
        workload.name,
        figures[0],
        f"{name} {figures[1]}",
        f"{ratio_of(records):.2f}",
        f"{workload.target:g}",
    )
    return f"| {' | '.join(cells)} |"


def report(workload: Workload, records: dict[str, Record]) -> str:
    ours, ratio = next(iter(records.values())), ratio_of(records)
    verdict = "met" if ratio >= workload.target else "MISSED"
    lines = [
        f"{workload.name}: {ratio:.2f}x the fastest peer (target {workload.target}x, {verdict})"
    ]
    for name, record in records.items():
        agrees = abs(record.value - ours.value) <= workload.tolerance
        lines.append(
            f"  {name:<24}{record.median:9.4f} s{record.megabytes:7.0f} MB"
            f"  {record.value:.6f}{'' if agrees else '  DIFFERS'}"
        )
    return "\n".join(lines)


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
    for workload in WORKLOADS:
        if workload.name.startswith(tuple(arguments.names) or "") and (
            arguments.names or not workload.name.startswith("large/")
        ):
            folder = prepare(workload, arguments.data.resolve(), arguments.seed)
            records = race(workload, folder, arguments.repeats)
            print(report(workload, records), flush=True)
            rows.append((ratio_of(records) / workload.target, row_of(workload, records)))
    print("", "Furthest from its target first:", *(row for _, row in sorted(rows)), sep="\n")


if __name__ == "__main__":
    main()

"""The CPU time of pairing files, beside that of listing them: python -m benchmarks.pairing"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from snellen.formats.pairing.pictures import by_key, keyed, paired

ENDINGS = {".png"}
LAYOUTS = {  # the name of each true file, and of its prediction
    "equal names": ("img{:06}.png", "img{:06}.png"),
    "affixes": ("img{:06}_mask.png", "pred_{:06}_x4.png"),
    "subfolders and affixes": ("{1}/img{0:06}_mask.png", "{1}/pred_{0:06}_x4.png"),
}


def write_empty_files(folder: Path, template: str, count: int) -> str:
    for number in range(count):
        path = folder / template.format(number, f"scene{number % 100}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return str(folder)


def least_cpu_time(work, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def list_plainly(folder: str) -> list[str]:
    """What a script would do."""
    return sorted(os.path.join(root, name) for root, _, names in os.walk(folder) for name in names)


def compare(truth: str, predictions: str, count: int, repeats: int) -> str:
    true_side = keyed(truth, "truth", ENDINGS, is_truth=True)
    predicted_side = keyed(predictions, "predictions", ENDINGS, is_truth=False)
    assert len(by_key(true_side, predicted_side).ids) == count
    listing = least_cpu_time(lambda: (list_plainly(truth), list_plainly(predictions)), repeats)
    pairing = least_cpu_time(lambda: by_key(true_side, predicted_side), repeats)
    both = least_cpu_time(lambda: paired(truth, predictions, None, ENDINGS, 2), repeats)
    return f"os.walk {listing:.3f} s, pairing {pairing:.3f} s, listing and pairing {both:.3f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000, help="on each side")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    for name, (true_template, predicted_template) in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as home:
            truth = write_empty_files(Path(home, "truth"), true_template, arguments.files)
            predictions = write_empty_files(Path(home, "out"), predicted_template, arguments.files)
            print(f"{name}: {compare(truth, predictions, arguments.files, arguments.repeats)}")


if __name__ == "__main__":
    main()

"""How soon the explorer shows and filters, in Chromium: python -m benchmarks.explorer [--large]

The first screen counts from the start of the command, and is answered when it prints its address.
A filter counts from the click, and is answered when the page has the new list and counts.
Both are timed again when every tile in the window has its drawing.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

import snellen
from benchmarks.__main__ import HOME, ROOT, generate_data
from benchmarks.detection.scenes import Scenes, Streamed
from benchmarks.harness import Workload
from snellen.formats.demo_files import scenery

WINDOW = {"width": 1440, "height": 900}
PHOTOGRAPHS = 20  # distinct files, which the images' names are links to
# Each is a control, and the value to give it or None to click it. They are applied in turn.
STEPS = {
    "a class": ("#classes button", None),
    "a kind of error": ("#kinds .kind", None),
    "crops of errors": ("#toolbar [data-key=Errors]", None),
    "another sort": ("#toolbar select", "high area"),
    "clearing the filters": ("#status .link", None),
    "another threshold": ("#filters [type=range]", "0.5"),
    "every prediction": ("#filters [type=range]", "0"),
    "a class among those": ("#classes button", None),
}
IN_THE_PAGE = """
const frame = () => new Promise(requestAnimationFrame);
const isOnScreen = (tile) => tile.getBoundingClientRect().top < innerHeight;
window.tilesDrawn = async () => {
  const waits = () => [...document.querySelectorAll(".tile[aria-busy=true]")].some(isOnScreen);
  while (!document.querySelector(".tile") || waits()) await frame();
};
window.timeStep = async (selector, value) => {
  const [control, oldList] = [selector, ".grid"].map((each) => document.querySelector(each));
  const start = performance.now();
  if (value === null) control.click();
  else {
    control.value = value;
    control.dispatchEvent(new Event(control.tagName === "SELECT" ? "change" : "input"));
  }
  while (oldList.isConnected) await frame();
  const listed = performance.now();
  await tilesDrawn();
  return [(listed - start) / 1000, (performance.now() - start) / 1000];
};
"""


@dataclass(frozen=True)
class SavedRun:
    """A scored run of generated scenes, and a JPEG file of 640 x 480 for each image."""

    images: int

    def write(self, folder: Path, seed: int) -> None:
        Streamed(Scenes(self.images, outlines=False)).write(folder, seed)
        files = [folder / "truth.json", folder / "predictions.json"]
        snellen.detection.evaluate(*files).save(folder / "a.run")
        for path in files:
            path.unlink()
        (folder / "images").mkdir()
        rng = np.random.default_rng(seed)
        for number in range(self.images):
            path = folder / "images" / f"{number}.jpg"
            if number < PHOTOGRAPHS:
                pixels = scenery(rng, 480, 640) + rng.normal(0, 8, (480, 640, 3))
                Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
            else:
                os.link(path.with_stem(str(number % PHOTOGRAPHS)), path)


def time_session(browser: Browser, folder: Path) -> dict[str, list[float]]:
    """The seconds of each step, in a new server and a new page."""
    page = browser.new_page(viewport=WINDOW)
    page.add_init_script(IN_THE_PAGE)
    command = [sys.executable, "-m", "snellen", "explore", "a.run", "--images", "images"]
    start = time.perf_counter()
    with subprocess.Popen([*command, "--no-browser"], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().split()[1].decode()
            listening = time.perf_counter() - start
            page.goto(address)
            page.evaluate("tilesDrawn()")
            seconds = {"first screen": [listening, time.perf_counter() - start]}
            return seconds | {name: time_step(page, *step) for name, step in STEPS.items()}
        finally:
            page.close()
            server.terminate()


def time_step(page: Page, selector: str, value: str | None) -> list[float]:
    page.wait_for_timeout(500)  # the tiles below the window are fetched meanwhile
    return page.evaluate("(step) => timeStep(...step)", [selector, value])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="ten times COCO's size")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--data", type=Path, default=HOME)
    arguments = parser.parse_args()
    images = 50_000 if arguments.large else 5000
    compileall.compile_dir(ROOT / "src", quiet=1)
    folder = generate_data(
        Workload("explorer", SavedRun(images), {}, 1), arguments.data.resolve(), 0
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        sessions = [time_session(browser, folder) for _ in range(arguments.repeats)]
    print(f"{images:,} images and {100 * images:,} predictions; medians, in seconds\n")
    print("| Step | Answered | Tiles drawn |\n| --- | ---: | ---: |")
    for name in sessions[0]:
        answered, drawn = map(
            statistics.median, zip(*(each[name] for each in sessions), strict=True)
        )
        print(f"| {name} | {answered:.3f} | {drawn:.3f} |")


if __name__ == "__main__":
    main()

"""Make docs/explorer.png: python -m tools.picture_explorer

The data is that of ``snellen demo``. It has no images, so a figure is painted into each true box.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

import snellen
from snellen.detection.demo import write_demo
from snellen.explore.app import create_app
from snellen.explore.server import Server

TARGET = Path(__file__).parent.parent / "docs" / "explorer.png"
WINDOW = {"width": 1360, "height": 790}
VIEW = "?view=errors"
FINENESS = 2  # painted pixels to one of the image's

DARK, GLASS, SKIN = "#2b303a", "#d5e8f4", "#e8bf9c"
COATS = ("#c8553d", "#3d6fb4", "#e0a83c", "#4f8f6b", "#7d5ba6", "#f2f2ee")
FURS = ("#9c6b3f", "#d9b47e", "#5b4636", "#ece4d6")
SKIES = ((205, 225, 240), (238, 224, 205), (214, 219, 228))
GROUNDS = ((150, 165, 150), (160, 160, 168), (186, 172, 146))
# Each part is a shape, its box as fractions of the object's, and a colour; None is the object's.
FIGURES = {
    "person": [
        ("block", (0.26, 0.58, 0.47, 1), DARK),
        ("block", (0.53, 0.58, 0.74, 1), DARK),
        ("block", (0, 0.27, 1, 0.38), None),
        ("block", (0.24, 0.25, 0.76, 0.65), None),
        ("disc", (0.36, 0, 0.64, 0.26), SKIN),
    ],
    "car": [
        ("block", (0.2, 0, 0.8, 0.55), None),
        ("block", (0, 0.38, 1, 0.82), None),
        ("block", (0.26, 0.08, 0.48, 0.38), GLASS),
        ("block", (0.52, 0.08, 0.74, 0.38), GLASS),
        ("disc", (0.1, 0.66, 0.34, 1), DARK),
        ("disc", (0.66, 0.66, 0.9, 1), DARK),
    ],
    "bicycle": [
        ("ring", (0, 0.42, 0.44, 1), DARK),
        ("ring", (0.56, 0.42, 1, 1), DARK),
        ("line", (0.22, 0.71, 0.38, 0.26, 0.7, 0.26, 0.5, 0.71, 0.22, 0.71), None),
        ("line", (0.5, 0.71, 0.35, 0.14), None),
        ("line", (0.78, 0.71, 0.66, 0.03, 0.8, 0.03), None),
        ("block", (0.26, 0.08, 0.46, 0.16), DARK),
    ],
    "dog": [
        ("line", (0.02, 0.12, 0.16, 0.42), None),
        ("block", (0.1, 0.34, 0.76, 0.7), None),
        ("block", (0.12, 0.55, 0.25, 1), None),
        ("block", (0.6, 0.55, 0.73, 1), None),
        ("disc", (0.56, 0.02, 0.9, 0.46), None),
        ("block", (0.76, 0.2, 1, 0.38), None),
        ("disc", (0.56, 0, 0.68, 0.3), DARK),
        ("disc", (0.78, 0.13, 0.83, 0.19), DARK),
    ],
    "traffic light": [
        ("block", (0, 0, 1, 1), DARK),
        ("disc", (0.3, 0.06, 0.7, 0.32), "#ef4b4b"),
        ("disc", (0.3, 0.37, 0.7, 0.63), "#f5c542"),
        ("disc", (0.3, 0.68, 0.7, 0.94), "#46c97a"),
    ],
}


def paint_images(truth_path: str, folder: Path) -> None:
    """One file for each image of the demo's truth."""
    truth = json.loads(Path(truth_path).read_text(encoding="utf-8"))
    names = {category["id"]: category["name"] for category in truth["categories"]}
    rng = np.random.default_rng(0)
    folder.mkdir()
    for image in truth["images"]:
        column = np.linspace(rng.choice(SKIES), rng.choice(GROUNDS), 64).astype(np.uint8)
        size = FINENESS * image["width"], FINENESS * image["height"]
        canvas = Image.fromarray(column[:, None]).resize(size, Image.Resampling.BILINEAR)
        objects = [each for each in truth["annotations"] if each["image_id"] == image["id"]]
        for each in sorted(objects, key=lambda each: -each["bbox"][2] * each["bbox"][3]):
            name = names[each["category_id"]]
            colour = str(rng.choice(FURS if name == "dog" else COATS))
            paint_figure(ImageDraw.Draw(canvas), name, FINENESS * np.array(each["bbox"]), colour)
        canvas.save(folder / image["file_name"], quality=92)


def paint_figure(pen: ImageDraw.ImageDraw, name: str, box: np.ndarray, own_colour: str) -> None:
    stroke = max(round(min(box[2:]) / 20), 1)
    for shape, fractions, given_colour in FIGURES[name]:
        points = (box[:2] + np.reshape(fractions, (-1, 2)) * box[2:]).ravel().tolist()
        colour = given_colour or own_colour
        if shape == "block":
            pen.rounded_rectangle(points, 1.5 * stroke, colour)
        elif shape == "disc":
            pen.ellipse(points, colour)
        elif shape == "ring":
            pen.ellipse(points, outline=colour, width=stroke)
        else:
            pen.line(points, colour, stroke, joint="curve")


def photograph_page(address: str, target: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW, device_scale_factor=1.5)
        page.goto(address)
        page.wait_for_selector(".tile .scene")
        page.wait_for_load_state("networkidle")
        page.screenshot(path=target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", type=Path, default=TARGET)
    target = parser.parse_args().target
    with tempfile.TemporaryDirectory() as folder:
        demo = write_demo(folder)
        paint_images(demo.truth, Path(folder, "images"))
        runs = {
            "old.run": snellen.detection.evaluate(demo.truth, demo.baseline),
            "new.run": snellen.detection.evaluate(demo.truth, demo.predictions),
        }
        server = Server(create_app(runs, Path(folder, "images")))
        with server.in_background():
            photograph_page(server.address + VIEW, target)


if __name__ == "__main__":
    main()

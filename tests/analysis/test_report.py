import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import snellen
from snellen.report.gallery import gallery_of
from snellen.report.photographs import PhotographFolder
from snellen.tasks import TASKS
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate
from tests.every_task import module_of

HOSTILE = [
    '</script><img src=x onerror="document.title=1">',
    "$\\frac{$ _x",
    "{{7*7}}\x1b\u202e",
    "고양이",
]
pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None and os.environ.get("CI") == "true":
        pytest.fail("Chromium is not installed, and CI must test the report in a browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Open a page on a phone, offline. Any error, and any request for more, fails the test."""
    faults = []
    page = browser.new_context(offline=True, viewport={"width": 380, "height": 800}).new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request()
            or request.url.startswith("data:")
            or faults.append(request.url)
        ),
    )

    def open_page(path):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        return page

    yield open_page
    page.close()
    assert not faults


@pytest.mark.parametrize("task", TASKS)
def test_every_task_has_plots_and_a_gallery(task, opened, tmp_path):
    demo = module_of(task).Evaluator.task_type.write_demo(str(tmp_path))
    result = module_of(task).evaluate(demo.truth, demo.predictions)
    snellen.write_report(result, tmp_path / "r.html", resamples=20)
    page = opened(tmp_path / "r.html")
    assert page.locator(".charts img").count() >= 2 and page.locator(".sample").count() == 8
    assert (
        page.locator(".headlines strong").first.inner_text()
        == f"{next(iter(result.metrics.values())):.4f}"
    )
    has_drawings = task not in ("classification", "regression", "generation")
    assert bool(page.locator(".sample svg, .sample mark").count()) == has_drawings


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
def test_hostile_names_stay_text_and_photographs_are_found(geometry, opened, tmp_path):
    truth, results = random_coco(2, geometry)
    for category, name in zip(truth["categories"], HOSTILE, strict=True):
        category["name"] = name
    for image in truth["images"]:
        image["file_name"] = f"val/사진 <b>{image['id']}.JPG"
        Image.new("RGB", (image["width"], image["height"]), "navy").save(
            tmp_path / image["file_name"][4:], "JPEG"
        )
    runs = {
        name: evaluate(truth, results[at:], geometry=geometry)
        for at, name in enumerate(HOSTILE[:2])
    }
    snellen.write_report(runs, tmp_path / "r.html", images=tmp_path, resamples=20)
    page = opened(tmp_path / "r.html")
    assert page.title() == "Detection report" and not page.locator("img[src=x]").count()
    assert {HOSTILE[0], HOSTILE[3]} <= set(
        page.locator("article:visible .classes td.text").all_inner_texts()
    )
    assert page.locator("image").first.get_attribute("href").startswith("data:image/jpeg")
    assert "No photograph" not in page.content()
    page.locator("nav button").first.click()
    assert (
        page.locator("article").first.is_visible() and not page.locator("article").last.is_visible()
    )


def test_the_explorer_and_the_sorting(opened, tmp_path):
    snellen.write_report(
        snellen.classification.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]), tmp_path / "r.html"
    )
    page = opened(tmp_path / "r.html")
    thresholds = page.evaluate(
        "JSON.parse(document.querySelector('.explorer script').textContent).classes[0].thresholds"
    )
    page.fill("input[name=FN]", "4")

    def quote_for_message(threshold, *keys):
        if threshold is not None:
            page.fill("input[name=threshold]", str(thresholds.index(threshold)))
        return [page.inner_text(f"[data-show={key}]") for key in keys]

    assert [quote_for_message(t, "cost") for t in (0.8, 0.5, 0.3)] == [["4"], ["5"], ["1"]]
    assert quote_for_message(1, "precision", "recall", "FN") == ["undefined", "0.0000", "2"]
    page.click("button[name=cost]")
    assert quote_for_message(None, "threshold", "cost") == ["0.4", "1"]
    page.fill("input[name=FP]", "")
    assert quote_for_message(None, "cost") == ["undefined"]
    for column, expected in (
        ("class", ["0", "1"]),
        ("class", ["1", "0"]),
        ("AUROC", ["1", "0"]),
        ("AUROC", ["1", "0"]),
    ):
        page.locator(".classes th", has_text=column).click()
        assert page.locator(".classes td.text").all_inner_texts() == expected


def test_the_explorer_finds_the_cost_that_the_command_does(opened, tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.random((5000, 2)) < 0.4
    run = snellen.classification.evaluate(truth, (rng.random(truth.shape) ** (3 - 2 * truth)))
    snellen.write_report(run, tmp_path / "r.html", resamples=20)
    page = opened(tmp_path / "r.html")
    for price in (1, 3, 50):
        costs = snellen.threshold(run, cost={"FP": 1, "FN": price}, per_class=True).per_class
        page.fill("input[name=FN]", str(price))
        for title, row in costs.items():
            page.select_option("select[name=class]", label=title)
            page.click("button[name=cost]")
            assert page.inner_text("[data-show=cost]") == f"{row['cost']:,.0f}"


def test_a_drawing_whose_file_has_changed_is_left_out_with_a_note(tmp_path):
    demo = snellen.semantic.Evaluator.task_type.write_demo(str(tmp_path))
    result = snellen.semantic.evaluate(demo.truth, demo.predictions)
    shutil.copytree(demo.baseline, demo.predictions, dirs_exist_ok=True, copy_function=shutil.copy)
    snellen.write_report(result, tmp_path / "r.html", resamples=20)
    page = (tmp_path / "r.html").read_text()
    assert "gone or changed" in page and "<svg" not in page and str(tmp_path) not in page


@pytest.mark.parametrize("task", ["semantic", "panoptic"])
def test_a_cityscapes_frame_is_drawn_on_its_photograph(task, tmp_path):
    frame = "ulm_000001_000019"
    Image.new("RGB", (8, 8)).save(tmp_path / f"{frame}_leftImg8bit.png")
    truth = np.repeat([1, 2], 32).reshape(8, 8)
    evaluator = getattr(snellen, task).Evaluator()
    evaluator.update([truth], [np.roll(truth, 1, axis=0)], ids=[frame])
    gallery = gallery_of(evaluator.compute(), PhotographFolder(tmp_path))
    assert [card["id"] for card in gallery["cards"]] == [frame]
    assert not [remark for remark in gallery["remarks"] if "photograph" in remark]

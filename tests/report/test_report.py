import io

import numpy as np
import pytest
from PIL import Image

import snellen
from snellen.tasks import TASKS
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate
from tests.report.runs import demo_run, pets

HOSTILE = [
    '</script><img src=x onerror="document.title=1">',
    "$\\frac{$ _x",
    "{{7*7}}\x1b\u202e",
    "고양이",
]
pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


# What print would lose, if anything: the parts that reach past the paper's edge or their card's.
CUT_OFF = """[...document.querySelectorAll("table, img, .panels svg")]
    .filter((part) => part.getBoundingClientRect().right
        > part.closest(".card").getBoundingClientRect().right)
    .map((part) => part.closest(".card").textContent.trim().slice(0, 40))"""
A4_WIDTH = 703  # CSS pixels, inside the margins


def style_of(locator, name):
    return locator.first.evaluate("(part, name) => getComputedStyle(part)[name]", name)


def brightness(page, selector):
    shot = Image.open(io.BytesIO(page.locator(selector).first.screenshot()))
    return np.asarray(shot.convert("L"))


@pytest.mark.parametrize("task", TASKS)
def test_every_task_has_plots_and_a_gallery_and_fits_on_paper(task, report, tmp_path):
    result = demo_run(task, tmp_path)
    page = report(result)
    assert page.locator(".charts figure").count() >= 2
    assert page.locator(".gallery").first.locator(".sample").count() == min(len(result.tally), 8)
    assert (
        page.locator(".headlines strong").first.inner_text()
        == f"{next(iter(result.metrics.values())):.4f}"
    )
    has_drawings = task not in ("classification", "regression", "generation")
    assert bool(page.locator(".sample svg, .sample mark").count()) == has_drawings

    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_WIDTH


def test_each_run_has_its_own_true_verdict(report):
    truth = np.repeat(["a", "b", "c"], 200)

    def run(wrong_of_each_class):
        is_wrong = np.arange(600) % 200 < np.repeat(wrong_of_each_class, 200)
        return snellen.classification.evaluate(
            truth, np.where(is_wrong, np.roll(truth, 200), truth)
        )

    runs = {"old": [60, 60, 60], "good": [5, 5, 5], "bad": [150, 150, 150], "mixed": [140, 18, 18]}
    page = report({name: run(wrong) for name, wrong in runs.items()} | {"same": run(runs["old"])})
    verdicts = []
    for tab in page.locator("nav button").all():
        tab.click()
        verdicts.append(page.locator("article:visible .verdict").inner_text())
    assert verdicts[0].startswith("old is the baseline.")
    assert verdicts[1].startswith("good is better than old. top1 rose from 0.7000 to 0.9750")
    assert verdicts[2].startswith("bad is worse than old. top1 fell from 0.7000 to 0.2500")
    assert verdicts[3].startswith("mixed is not clearly better or worse than old. top1 rose")
    assert 'It got worse for "a"' in verdicts[3] and "got worse" not in verdicts[1]
    assert verdicts[4].startswith("same has the same top1 as old.")
    assert "Other classes that changed most" in page.locator("article").nth(1).text_content()
    assert "improved overall" not in page.content()

    page.locator("nav button").nth(1).click()
    assert "mixed" not in page.locator("article:visible").inner_text()
    page.goto("about:blank")
    page.go_back()
    assert page.locator("article:visible .verdict").inner_text() == verdicts[1]


def test_a_change_without_a_test_is_called_untested(report):
    real = np.random.default_rng(0).normal(size=(40, 3))
    runs = {name: snellen.generation.evaluate(real, real + by) for name, by in (("a", 2), ("b", 1))}
    verdict = report(runs).locator("article:visible .verdict").inner_text()
    assert verdict.startswith("b has a better FID than a, untested. FID fell")


def test_print_has_every_run_and_keeps_its_colours(report):
    truth = ["open", "exit"]
    runs = [snellen.text_recognition.evaluate(truth, [read, "exit"]) for read in ("0pen", "opem")]
    page = report(runs)
    page.emulate_media(media="print", color_scheme="dark")
    assert page.locator("article:visible").count() == 2
    assert style_of(page.locator("mark"), "printColorAdjust") == "exact"
    assert style_of(page.locator("mark"), "textDecorationLine") == "underline"
    assert style_of(page.locator(".card"), "backgroundColor") == "rgb(255, 255, 255)"


def test_the_dark_theme_reaches_the_charts(report):
    page = report(pets())
    light = brightness(page, ".charts img")
    page.emulate_media(color_scheme="dark")
    page.reload()
    dark = brightness(page, ".charts img")
    assert np.median(light) == 255 and np.median(dark) < 50
    labels = np.s_[-len(dark) // 6 :]  # of the x axis
    assert light[labels].min() < 130 and dark[labels].max() > 140


def test_on_a_phone_the_class_names_stay_in_view(report):
    page = report(pets())
    name = page.locator(".classes td.text").first
    before = name.bounding_box()["x"]
    assert page.locator(".classes .scroll").evaluate("(box) => box.scrollLeft = 300") == 300
    assert page.locator(".classes td").nth(1).bounding_box()["x"] < 0
    assert name.bounding_box()["x"] == before


def test_the_confusion_matrix_has_shares_counts_and_a_scale(report):
    page = report(snellen.classification.evaluate(list("aaaabb"), list("aaabbb")))
    rows = [row.inner_text().split() for row in page.locator(".matrix tbody tr").all()]
    assert rows == [["a", "75%", "3", "25%", "1", "4"], ["b", "100%", "2", "2"]]
    cell = page.locator(".matrix .share").first.bounding_box()
    assert cell["width"] >= 40 and cell["height"] >= 30
    assert "0%" in page.inner_text(".scale") and "100%" in page.inner_text(".scale")


def test_classes_sort_with_the_undefined_last(report):
    page = report(snellen.classification.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]))
    for column, expected in (
        ("class", ["0", "1"]),
        ("class", ["1", "0"]),
        ("AUROC", ["1", "0"]),
        ("AUROC", ["1", "0"]),
    ):
        page.locator(".classes th", has_text=column).click()
        assert page.locator(".classes td.text").all_inner_texts() == expected


def test_a_shortened_table_says_so(report):
    names = [f"c{number}" for number in range(30)]
    page = report(snellen.classification.evaluate(names, names[::-1]))
    assert "These are the first 10 of 30 rows." in page.inner_text("article")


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
    assert np.median(brightness(page, "article:visible .panels svg")) < 100  # navy, not paper
    assert "No photograph" not in page.content()
    page.locator("nav button").first.click()
    assert (
        page.locator("article").first.is_visible() and not page.locator("article").last.is_visible()
    )

import contextlib
import csv
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from snellen import tracking
from snellen.tasks import TASKS
from tests.explore.serving import boxes_run, serving

HOSTILE = '</script><img src=x onerror="document.title=1">'
PHONE = {"width": 380, "height": 700}
DESKTOP = {"width": 1100, "height": 640}
pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, as a new one takes longer than most of them."""
    return browser.new_page()


@pytest.fixture
def explored(tab):
    """Serve runs and open them. Any error, and any request to another place, fails the test."""
    faults, requests = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: requests.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    with contextlib.ExitStack() as stack:
        addresses = ["data:"]

        def explore(runs, view="", window=DESKTOP, **options):
            addresses.append(stack.enter_context(serving(runs, **options)).address)
            tab.set_viewport_size(window)
            tab.goto(addresses[-1] + view)
            expect(tab.locator("#results")).to_have_attribute("aria-busy", "false")
            return tab

        yield explore
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
        tab.goto("about:blank")
    assert not faults
    assert not [url for url in requests if not url.startswith(tuple(addresses))]


def titles(page):
    return page.locator(".tile h3 bdi")


def shapes(page, looks=""):
    return page.locator(f".stage .outline{looks}")


def overflows(page, selector):
    return page.locator(selector).evaluate("(node) => node.scrollWidth > innerWidth")


@pytest.mark.parametrize("task", TASKS)
def test_every_task_lists_and_enlarges_its_samples_on_a_phone(task, demos, explored):
    page = explored(demos(task), "?against=0", PHONE)
    first = page.locator("[data-index='0']")
    expect(first).not_to_have_attribute("aria-busy", "true")
    assert not overflows(page, "html")
    name = first.locator("bdi").first if first.locator("th").count() else titles(page).first
    expected = name.inner_text()
    first.click()
    expect(page.locator("#viewer > header h2")).to_have_text(expected)
    runs = 2 if demos(task)["new"].explainer.pairs_samples else 1
    expect(page.locator(".stage section:has(.scene, .lines, .bare)")).to_have_count(runs)
    assert not overflows(page, "#viewer")


def test_back_forward_and_reload_restore_the_list_and_its_controls(explored):
    page = explored(boxes_run(), "?threshold=0.5", slices={"a": "rain", "b": "sun", "c": "sun"})
    dog = page.locator("#classes button", has_text="dog")
    dog.click()
    expect(titles(page)).to_have_text(["a", "b"])
    page.get_by_label("slice", exact=True).select_option("sun")
    expect(titles(page)).to_have_text(["b"])
    page.locator(".tile").click()
    expect(page.locator("#viewer")).to_be_visible()
    page.reload()
    expect(page.locator("#viewer > header h2")).to_have_text("b")

    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    page.go_back()
    expect(titles(page)).to_have_text(["a", "b"])
    expect(page.get_by_label("slice", exact=True)).to_have_value("")
    expect(dog).to_have_attribute("aria-pressed", "true")
    page.go_back()
    expect(titles(page)).to_have_text(["a", "b", "c"])
    expect(dog).to_have_attribute("aria-pressed", "false")
    page.go_forward()
    expect(page.locator(".chip")).to_have_text(["classdog×"])  # noqa: RUF001


def test_the_threshold_recounts_and_a_drag_is_one_step_back(explored):
    page = explored(boxes_run(), "?threshold=0.5")
    expect(page.locator(".rates dd")).to_have_text(["0.6667", "0.4000", "0.5000"])
    for value in ("0.4", "0.3", "0.1"):
        page.get_by_label("Score threshold", exact=True).fill(value)
    expect(page.locator(".rates dd")).to_have_text(["0.6000", "0.6000", "0.6000"])
    page.go_back()
    expect(page.get_by_label("Score threshold, exactly")).to_have_value("0.5")
    expect(page.locator(".rates dd").first).to_have_text("0.6667")


def test_a_confusion_cell_shows_its_crops_and_they_export(explored, tmp_path):
    Image.new("RGB", (100, 80), "white").save(tmp_path / "a.png")
    page = explored(boxes_run(), "?view=confusion&threshold=0.5", images=tmp_path)
    with page.expect_response(re.compile("photograph.*region")) as photograph:
        page.get_by_label("dog, predicted as cat: 1 object").click()
    assert photograph.value.ok
    expect(titles(page)).to_have_text(["dog as cat"])
    expect(page.locator(".tile .scene")).to_have_attribute("viewBox", "53 3 34 34")
    expect(page.locator(".tile .label")).to_have_text(["dog", "cat 0.80"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["id"], row["class"], row["partner_class"]) == ("a", "cat", "dog")


def test_the_keyboard_works_the_large_view(explored):
    page = explored(boxes_run(), "?threshold=0.35")
    press = page.keyboard.press
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        press(key)
    expect(page.locator("#viewer .place")).to_have_text("2 of 3")
    press("ArrowLeft")
    expect(page.locator("#viewer > header h2")).to_have_text("a")
    expect(shapes(page)).to_have_count(4)
    press("t")
    expect(shapes(page, ".truth")).to_have_count(0)
    press("[")
    expect(shapes(page, ".false")).to_have_count(2)
    expect(page.locator("#viewer > header .figures")).to_contain_text("FP 2")
    press("l")
    expect(page.locator(".stage .label")).to_have_count(0)
    press("2")
    expect(page.locator(".stage figcaption")).to_have_text(["truth", "prediction"])

    press("+")
    regions = page.locator(".stage .scene").evaluate_all(
        "(all) => all.map((s) => s.viewBox.baseVal.width)"
    )
    assert regions == pytest.approx([100 / 1.5] * 2)
    press("ArrowRight")
    expect(page.locator("#viewer > header h2")).to_have_text("b")
    press("Escape")
    expect(page.locator("[data-index='1']")).to_be_focused()
    expect(page).not_to_have_url(re.compile("open="))


def test_the_wheel_zooms_at_the_pointer_and_a_case_can_be_singled_out(explored):
    page = explored(boxes_run(), "?threshold=0.5&open=0")
    false = shapes(page, ".false")
    before = false.bounding_box()
    centre = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
    page.mouse.move(*centre)
    page.mouse.wheel(0, -500)
    expect(page.locator(".stage")).to_have_class(re.compile("zoomed"))
    after = false.bounding_box()
    assert after["width"] > 2 * before["width"]
    assert after["x"] + after["width"] / 2 == pytest.approx(centre[0], abs=3)
    page.locator(".case", has_text="TP").click()
    expect(shapes(page, ".marked.right")).to_have_count(2)
    expect(shapes(page, ".dimmed")).to_have_count(2)


def test_the_arrows_step_through_frames_beside_the_timeline(demos, explored):
    page = explored(demos("tracking")["new"], "?open=0&position=11")
    expect(page.locator(".stage figcaption").nth(1)).to_have_text("frame 11")
    expect(page.get_by_label("Slice or frame, exactly")).to_have_value("11")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".stage figcaption").nth(1)).to_have_text("frame 12")
    expect(page.locator("#viewer .charts img")).to_be_visible()


def test_two_trackers_are_shown_at_the_same_frames(explored):
    truth = np.array([[frame, 1, 10, 10, 40, 90] for frame in range(3, 10)])
    early = np.array([[1, 5, 10, 10, 40, 90], *truth])
    switched = np.array([[3, 7, 10, 10, 40, 90], [8, 9, 10, 10, 40, 90]])
    runs = {"old": tracking.evaluate(truth, early), "new": tracking.evaluate(truth, switched)}
    page = explored(runs, "?against=0&open=0")
    frames = [re.compile(rf"^frame {frame}\b") for frame in (3, 8, 9)]
    expect(page.locator(".stage figcaption")).to_have_text(frames * 2)
    expect(page.locator("#viewer .charts h2 bdi")).to_have_text(["old", "new"])


def test_scrolling_adds_pages_and_back_returns_to_them(demos, explored):
    page = explored(demos("detection")["new"])
    page.locator("[data-index='59']").scroll_into_view_if_needed()
    expect(page.locator("[data-index='60'] .scene")).to_be_attached()
    assert page.locator("[data-index='119'] .scene").count() == 0
    page.locator("[data-index='90']").scroll_into_view_if_needed()
    page.get_by_role("button", name="Confusion", exact=True).click()
    expect(page.locator(".tile")).to_have_count(0)
    page.go_back()
    expect(page.locator("[data-index='90']")).to_be_in_viewport()


def test_a_tables_heading_sorts_it(demos, explored):
    result = demos("regression")["new"]
    ids = result.to_frame("samples").sort_values("truth")["id"].tolist()
    page = explored(result)
    for first in (ids[-1], ids[0]):
        page.get_by_title("Sort by truth").click()
        expect(page.locator("[data-index='0'] th")).to_have_text(first)


def test_the_grids_legend_follows_its_panel(demos, explored):
    result = demos("semantic")["new"]
    page = explored(result)
    expect(page.locator("main .legend")).to_contain_text("wrong class")
    page.get_by_role("button", name="Prediction").click()
    expect(page.locator("main .legend bdi")).to_have_count(len(result.per_class))
    assert set(page.locator("main .legend bdi").all_inner_texts()) == set(result.per_class)


def test_names_stay_text(explored):
    run = boxes_run(HOSTILE, (HOSTILE, "b", "c"))
    page = explored({HOSTILE: run, "new": run}, "?against=0&sort=id&open=0", slices={"b": HOSTILE})
    expect(page.locator("#viewer > header h2")).to_have_text(HOSTILE)
    expect(page.locator(".case", has_text=HOSTILE).first).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Confusion").click()
    page.locator(".matrix button").first.click()
    expect(page.locator(".chip bdi")).to_have_text([HOSTILE, HOSTILE])
    assert page.title() == "new · snellen" and page.locator("img[src=x]").count() == 0


def test_the_theme_switches_and_a_phone_reaches_the_filters(explored):
    page = explored(boxes_run(), window=PHONE)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Switch between the light").click()
    expect(page.locator("body")).not_to_have_css("background-color", light)
    page.get_by_role("button", name="Filters").click()
    page.locator("#classes button", has_text="dog").click()
    page.get_by_role("button", name="Show the results").click()
    expect(page.get_by_role("status")).to_have_text("2 of 3 images")
    expect(page.locator("#filters")).to_be_hidden()

import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

import snellen
from snellen.analysis.samples import worst_samples
from snellen.core.explain.drawing import Drawing, Outline, Panel
from snellen.report.captions import shortened_pieces
from snellen.report.photographs import PhotographFolder
from snellen.report.sections.cards import MOST_OUTLINES, CardMaker
from snellen.report.sections.gallery import galleries_of
from tests.report.runs import box_run, demo_run, pets

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")

LABEL_BOXES = """(svg) => [...svg.querySelectorAll("text")]
    .map((text) => [text, text.previousElementSibling].map((part) => part.getBoundingClientRect()))
    .filter(([text]) => text.width)
    .map(([text, { top, bottom }]) => [text.left, top, text.right, bottom])"""


def crowded_run():
    """100 objects are found, and after those come 30 that are missed and 5 false predictions."""
    boxes = [(5 + 28 * (at % 14), 2 + 29 * (at // 14), 26, 26) for at in range(135)]
    names = ["found"] * 100 + ["a missed class with a long name"] * 30
    objects = [(1, name, box) for name, box in zip(names, boxes, strict=False)]
    found = [(1, "found", box, 0.5) for box in boxes[:100]]
    return box_run(objects, found + [(1, "ghost", box, 0.7) for box in boxes[130:]])


def test_every_mistake_is_drawn_and_named_and_labels_stay_apart(report):
    page = report(crowded_run())
    card = page.locator(".sample").first
    assert "FP 5 FN 30" in " ".join(card.inner_text().split())
    drawn = {role: card.locator(f"polygon.{role}").count() for role in ("false", "missed", "right")}
    assert drawn == {"false": 5, "missed": 30, "right": 200}
    assert "(30)" in card.locator(".mistakes").inner_text()
    assert "false: ghost (5)" in card.locator(".mistakes").inner_text()

    small = card.locator("svg").first
    small.click()
    enlarged = page.locator("dialog svg")
    assert enlarged.bounding_box()["width"] > 2 * small.bounding_box()["width"]
    counts = []
    for picture in (small, enlarged):
        frame, labels = picture.bounding_box(), picture.evaluate(LABEL_BOXES)
        counts.append(len(labels))
        for left, top, right, bottom in np.array(labels) - [frame["x"], frame["y"]] * 2:
            assert min(left, top, frame["width"] - right, frame["height"] - bottom) > -0.5
        for one, other in combinations(np.array(labels), 2):
            assert (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).min() < 0.5
    assert 0 < counts[0] < counts[1]

    page.keyboard.press("ArrowRight")
    assert enlarged.get_attribute("aria-label") == "prediction"
    page.keyboard.press("Escape")
    assert not enlarged.is_visible()


def test_past_the_limit_the_right_shapes_go_first_and_are_counted():
    square = np.array([[1, 1], [5, 1], [5, 5], [1, 5]])
    roles = ["missed"] * 3 + ["right"] * MOST_OUTLINES + ["missed"] * 4
    drawing = Drawing([Panel("truth", (9, 9), None, [Outline(role, "", square) for role in roles])])
    panel = CardMaker(pets(), None, {}).card(0, {}, drawing)["panels"][0]
    assert [shape["role"] for shape in panel["shapes"]].count("missed") == 7
    assert panel["left_out"] == 7


def test_a_sequence_has_its_frames_on_their_own_photographs_and_a_timeline(tmp_path):
    result = demo_run("tracking", tmp_path)
    sample = worst_samples(result, 1)[0]
    frames = [panel.photograph for panel in result.explainer.drawing(sample).panels]
    for shade, frame in enumerate(frames):
        sequence, number = frame.split("/")
        path = tmp_path / "photos" / sequence / "img1" / f"{int(number):06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (64, 48), 80 * shade).save(path)
    card = galleries_of(result, PhotographFolder(tmp_path / "photos"), [], {})[0]["cards"][0]
    assert len({panel["picture"] for panel in card["panels"]}) == len(frames) > 1
    assert not card["lacks_photograph"]
    assert "switch" in card["charts"][0]["plot"].note


def test_a_long_text_keeps_its_last_mistake():
    result = snellen.text_recognition.evaluate(["a" * 5000 + "x"], ["a" * 5000 + "y"])
    (right, _), wrong = shortened_pieces(result.explainer.drawing(0).lines[1][1])
    assert wrong == ("y", True) and "[4,880 right characters]" in right


def test_the_weakest_classes_have_galleries_unless_one_is_named(command, opened, tmp_path):
    pets().save(tmp_path / "pets.run")
    arguments = ["report", tmp_path / "pets.run", "-o", tmp_path / "r.html", "--resamples", 20]

    def galleries(*more):
        assert command(*arguments, *more)[0] == 0
        page = opened(tmp_path / "r.html")
        return page, [
            (each.locator("h2").inner_text(), each.locator("h3").all_inner_texts())
            for each in page.locator(".gallery").all()
        ]

    assert galleries()[1][1:] == [
        ('The worst images for "owl"', ["3"]),
        ('The worst images for "dog"', ["2"]),
        ('The worst images for "cat"', ["2"]),
    ]
    page, named = galleries("--class", "dog")
    assert named[0] == ('The worst images for "dog"', ["2"]) and len(named) == 2
    assert page.input_value("select[name=class]") == "dog"
    card = page.locator(".sample").first
    assert card.locator("polygon title").all_text_contents() == ["dog", "cat 0.80"]

    status, _, message = command(*arguments, "--class", "Dog")
    assert status == 2 and 'Did you mean "dog"?' in message


@pytest.mark.parametrize("task", ["detection", "panoptic", "semantic", "classification"])
def test_a_class_s_mistakes_add_up_to_its_metrics(task, tmp_path):
    result = demo_run(task, tmp_path)
    for title, row in result.per_class.items():
        columns = result.explainer.class_samples(title).columns
        if task == "semantic":
            assert 1 - columns["missed"].sum() / row["pixels"] == pytest.approx(
                row["mean_accuracy"]
            )
            continue
        false, missed = columns["FP"].sum(), columns["FN"].sum()
        if task == "classification":
            right = result.explainer.support()[list(result.per_class).index(title)] - missed
            assert 2 * right / (2 * right + false + missed) == pytest.approx(row["F1"])
            continue
        if task == "detection":
            cut = result.explainer.drawing(0).threshold
            row = snellen.threshold(result, at=cut, per_class=True).per_class[title]
        assert (false, missed) == (row["FP"], row["FN"])


@pytest.mark.parametrize("task", ["semantic", "panoptic", "overlap"])
def test_maps_have_both_sides_and_visible_errors(task, tmp_path):
    result = demo_run(task, tmp_path)
    for card in galleries_of(result, None, [], {})[0]["cards"]:
        assert [panel["title"] for panel in card["panels"]] == ["truth", "prediction", "errors"]
        assert bool(card["class_key"]) == (len(result.per_class) > 1)
        assert card["class_key"].keys() <= result.per_class.keys()
        assert len({panel["picture"] for panel in card["panels"]}) == 3


def test_a_drawing_whose_file_has_changed_is_left_out_with_a_note(tmp_path):
    demo = snellen.semantic.Evaluator.task_type.write_demo(str(tmp_path))
    result = snellen.semantic.evaluate(demo.truth, demo.predictions)
    shutil.copytree(demo.baseline, demo.predictions, dirs_exist_ok=True, copy_function=shutil.copy)
    snellen.write_report(result, tmp_path / "r.html", resamples=20)
    page = (tmp_path / "r.html").read_text()
    assert "moved or changed" in page and "<svg" not in page and str(tmp_path) not in page


@pytest.mark.parametrize("task", ["semantic", "panoptic"])
def test_a_cityscapes_frame_is_drawn_on_its_photograph(task, tmp_path):
    frame = "ulm_000001_000019"
    Image.new("RGB", (8, 8)).save(tmp_path / f"{frame}_leftImg8bit.png")
    truth = np.repeat([1, 2], 32).reshape(8, 8)
    evaluator = getattr(snellen, task).Evaluator()
    evaluator.update([truth], [np.roll(truth, 1, axis=0)], ids=[frame])
    gallery = galleries_of(evaluator.compute(), PhotographFolder(tmp_path), [], {})[0]
    assert [card["id"] for card in gallery["cards"]] == [frame]
    assert not [remark for remark in gallery["remarks"] if "photograph" in remark]

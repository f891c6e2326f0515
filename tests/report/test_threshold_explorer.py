import numpy as np
import pytest

import snellen
from snellen.report.sections.threshold_explorer import threshold_explorer
from tests.report.runs import pets, scored_labels

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


def shown(page, *keys):
    return [page.inner_text(f"[data-show={key}]") for key in keys]


def counts_in(point):
    return [f"{point[key]:,}" for key in ("TP", "FP", "FN")]


def test_typed_thresholds_and_prices(report):
    page = report(snellen.classification.evaluate([1, 0, 1, 0], [1.0, 0.6, 0.4, 0.1]))
    page.fill("input[name=FN]", "4")
    for threshold, cost in (("1", "4"), ("0.6001", "4"), ("0.6", "5"), ("0.3", "1"), ("-5", "2")):
        page.fill("input[name=threshold]", threshold)
        assert shown(page, "cost") == [cost]
    page.fill("input[name=threshold]", "1.0001")
    assert shown(page, "precision", "recall", "FN") == ["undefined", "0.0000", "2"]
    page.click("button[name=cost]")
    assert page.input_value("input[name=threshold]") == "0.4" and shown(page, "cost") == ["1"]
    page.fill("input[name=FP]", "")
    assert shown(page, "cost") == ["undefined"]
    assert "IoU" not in page.inner_text(".explorer")


@pytest.mark.parametrize("samples", [300, 6000])  # the page holds every score, or only some
def test_the_page_agrees_with_the_command(samples, report):
    run = scored_labels(samples, 2)
    page = report(run)
    assert shown(page, "TP", "FP", "FN") == counts_in(snellen.threshold(run, best="F1").metrics)
    for step in ("0", "77", page.get_attribute("input[name=slider]", "max")):
        page.fill("input[name=slider]", step)
        printed = float(page.input_value("input[name=threshold]"))
        assert shown(page, "TP", "FP", "FN") == counts_in(
            snellen.threshold(run, at=printed).metrics
        )
    page.fill("input[name=precision]", "0.8")
    point = snellen.threshold(run, min_precision=0.8).metrics
    assert shown(page, "TP", "FP", "FN") == counts_in(point)
    for price in (3, 50):
        costs = snellen.threshold(run, cost={"FP": 1, "FN": price}, per_class=True).per_class
        page.fill("input[name=FN]", str(price))
        for title, row in costs.items():
            page.select_option("select[name=class]", label=title)
            page.click("button[name=cost]")
            assert shown(page, "cost") == [f"{row['cost']:,.0f}"]

    page.select_option("select[name=class]", label="all classes")
    page.fill("input[name=threshold]", "0.430723")
    remark = page.locator(".explorer .note")
    assert remark.is_visible() == (samples > 300)
    counted_at = float(remark.inner_text().split()[5][:-1]) if samples > 300 else 0.430723
    assert shown(page, "TP", "FP", "FN") == counts_in(snellen.threshold(run, at=counted_at).metrics)


def test_after_back_the_figures_are_those_of_the_controls(report):
    page = report(pets())
    assert "IoU threshold of 0.5" in page.inner_text(".explorer")
    assert shown(page, "TP", "FP", "FN") == ["3", "1", "2"]
    page.select_option("select[name=class]", label="cat")
    page.fill("input[name=threshold]", "0.75")
    page.goto("about:blank")
    page.go_back()
    assert page.input_value("select[name=class]") == "cat"
    assert page.input_value("input[name=threshold]") == "0.75"
    assert shown(page, "TP", "FP", "FN") == ["1", "1", "1"]

    page.select_option("select[name=class]", label="owl")
    page.fill("input[name=precision]", "0.5")
    assert page.inner_text(".explorer .note") == "No threshold reaches a precision of 0.5."


def test_scores_that_crowd_under_1_keep_their_digits():
    scores = 1 - np.arange(1, 41) * 1e-9
    run = snellen.classification.evaluate(np.arange(40) % 2, scores)
    curve = threshold_explorer(run, [])["curves"][0]
    assert np.add(curve["TP"], curve["FP"]).tolist() == list(range(40, -1, -1))


def test_every_class_is_offered_in_a_size_that_grows_with_their_number():
    sizes = []
    for classes in (350, 700):
        curves = threshold_explorer(scored_labels(60, classes), [])["curves"]
        assert len(curves) == 1 + classes
        sizes.append(sum(len(curve["thresholds"]) for curve in curves))
    assert sizes[1] < 2.1 * sizes[0]

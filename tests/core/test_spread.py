"""The standard deviation and the median of metrics that are means over samples."""

import json
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen.core.results.spread import Spread, spreads_of

RNG = np.random.default_rng(0)
PHOTOS = RNG.integers(0, 256, (2, 5, 16, 16, 3), np.uint8)
LABELS = RNG.integers(0, 3, (2, 5, 12, 12))
LABELS[0, 0][LABELS[0, 0] == 2] = 0  # a label that one case has only in its prediction
LABELS[:, 1][LABELS[:, 1] == 2] = 0  # and that another has on neither side
OBJECTS = np.kron(
    RNG.permuted(np.tile(np.arange(9), (5, 1)), axis=1).reshape(5, 3, 3), np.ones((5, 5), int)
)
SHIFTED = [np.roll(image, shift, axis=1) for shift, image in enumerate(OBJECTS)]
CASES = {
    "restoration": ("restoration", *PHOTOS, {}, ["PSNR", "SSIM"]),
    "saliency": (
        "saliency",
        PHOTOS[0, ..., 0] > 128,
        PHOTOS[1, ..., 0],
        {"metrics": "S,maxF,MAE"},
        ["S", "MAE"],
    ),
    "overlap": (
        "overlap",
        *map(list, LABELS),
        {"metrics": "Dice,recall", "protocol": "monai"},
        ["Dice", "recall"],
    ),
    "overlap of every label": ("overlap", *map(list, LABELS[:, 2:]), {"metrics": "Dice"}, ["Dice"]),
    "semantic": ("semantic", *LABELS, {}, ["mIoU_per_image"]),
    "instances": ("instances", list(OBJECTS), SHIFTED, {"metrics": "AJI,SEG"}, ["AJI"]),
    "text": ("text_recognition", ["cat", "horse", "ox"], ["cot", "horse", "a"], {}, ["1-NED"]),
    "regression": ("regression", *RNG.normal(size=(2, 5, 2)), {}, ["MAE"]),
}


def expected_spread(values):
    defined = [value for value in values if value is not None]
    return pytest.approx((statistics.stdev(defined), statistics.median(defined), len(defined)))


@given(st.lists(st.floats(-1e300, 1e300), min_size=2))
def test_equals_the_standard_library(values):
    spread = spreads_of({"x": np.array([np.nan, *values])})["x"]
    assert spread == expected_spread(values)
    assert spread == spreads_of({"x": np.array(values[::-1])})["x"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([np.nan], (None, None, 0)),
        ([3], (None, 3, 1)),
        ([1, 2, np.inf], (None, 2, 3)),
        ([1, np.inf], (None, np.inf, 2)),
        ([0.1] * 7, (0, 0.1, 7)),
    ],
)
def test_what_is_undefined_is_none(values, expected):
    assert spreads_of({"x": np.array(values)})["x"] == Spread(*expected)


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("case", CASES)
def test_it_is_that_of_the_samples_scored_alone(case, tmp_path):
    task, truth, predictions, options, names = CASES[case]
    evaluate = getattr(snellen, task).evaluate
    result = evaluate(truth, predictions, **options)
    alone = [
        evaluate(truth[at : at + 1], predictions[at : at + 1], **options)
        for at in range(len(truth))
    ]
    assert result.spread == {name: expected_spread(each[name] for each in alone) for name in names}
    result.save(tmp_path / "run.snellen")
    saved = snellen.load(tmp_path / "run.snellen")
    assert (saved.spread, saved.class_spread) == (result.spread, result.class_spread)

    std, median, _ = result.spread[names[0]]
    assert json.loads(json.dumps(result.to_dict()))["spread"][names[0]]["std"] == std
    snellen.write_report(result, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for text in (str(result), result.to_markdown(), result.to_latex(), result._repr_html_(), page):
        assert f"{std:.4f}" in text and f"{median:.4f}" in text
    assert "median" not in str(alone[2])


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("options", [{}, {"smooth": 1}, {"protocol": "monai"}])
def test_each_label_has_the_scores_that_its_mean_has(options):
    result = snellen.overlap.evaluate(*map(list, LABELS), metrics="Dice,HD", **options)
    scores = result.recipe.task().class_sample_scores(result.tally)
    assert list(scores) == list(result.per_class) == ["1", "2"]
    for label, row in result.per_class.items():
        for name in ("Dice", "HD"):
            assert np.nanmean(scores[label][name]) == pytest.approx(row[name])
    assert result.class_spread["2"]["HD"].std is None  # one distance is infinite
    assert f"{result.class_spread['2']['Dice'].std:.4f}" in str(result)


def test_a_mean_over_labels_that_some_cases_lack_has_only_each_labels_spread():
    truth = [np.array([[1, 1, 2, 2]]), np.array([[1, 1, 0, 0]]), np.array([[1, 1, 0, 0]])]
    predictions = [np.array([[1, 1, 2, 0]]), np.array([[1, 0, 0, 0]]), np.array([[1, 1, 0, 0]])]
    result = snellen.overlap.evaluate(truth, predictions, metrics="IoU")
    assert result["IoU"] == pytest.approx((2.5 / 3 + 0.5) / 2)  # the cases' mean is 0.75
    assert result.spread == {}
    assert result.class_spread["1"]["IoU"] == expected_spread([1, 0.5, 1])
    assert f"{statistics.stdev([1, 0.5, 1]):.4f}" in str(result)

    one_label = snellen.overlap.evaluate(truth, predictions, metrics="IoU", labels=[1])
    assert one_label.spread == {"IoU": expected_spread([1, 0.5, 1])}

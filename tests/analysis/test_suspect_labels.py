import pickle

import numpy as np
import pytest

import snellen
from benchmarks import suspect_labels as benchmark
from benchmarks.detection.scenes import Scenes
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


def suspects_of(result, *keys):
    return [tuple(row[key] for key in keys) for row in result.explained().tables["suspect_labels"]]


def box(left, top=0):
    return [left, top, left + 50, top + 50]


def flawed_labels(score_of=lambda score: score):
    """A good model on five images, of which the first has no fault."""
    clean = [box(100 * at, 200) for at in range(6)]
    labels = [[], [], [(box(0), 2)], [(box(30), 1)], [(box(0), 1), (box(1), 1)]]
    truth = [
        {"boxes": clean + [each for each, _ in own], "labels": [1] * 6 + [key for _, key in own]}
        for own in labels
    ]
    scores = score_of(np.array([0.9, 0.9, 0.8, 0.8, 0.7, 0.6, 0.95, 0.5]))
    found = {"boxes": [*clean, box(0), box(2)], "labels": [1] * 8, "scores": scores}
    return truth, [{key: column[:6] for key, column in found.items()}, *[found] * 4]


@pytest.mark.parametrize("score_of", [lambda s: s, lambda s: 100 * s, lambda s: np.log(s)])
def test_each_kind_is_listed_once_whatever_the_scale_of_the_scores(score_of):
    result = evaluate(*flawed_labels(score_of))
    assert sorted(suspects_of(result, "id", "kind", "class", "predicted", "x")) == [
        ("1", "missing", None, "1", 0),
        ("2", "wrong class", "2", "1", 0),
        ("3", "badly placed", "1", "1", 30),
        ("4", "doubled", "1", None, 1),
    ]
    suspicions = suspects_of(result, "suspicion")
    assert suspicions == sorted(suspicions, reverse=True) and suspicions[0][0] <= 1


def test_sound_labels_have_no_suspects():
    truth, predictions = flawed_labels()
    assert suspects_of(evaluate(truth[:1], predictions[:1])) == []
    assert suspects_of(evaluate(truth[:1], [{"boxes": [], "labels": [], "scores": []}])) == []


def test_only_classes_keeps_the_suspects_in_which_they_take_part():
    keys = ("id", "kind", "class", "predicted", "suspicion")
    whole = suspects_of(evaluate(*flawed_labels()), *keys)
    for key in "12":
        part = suspects_of(evaluate(*flawed_labels(), only_classes=[key]), *keys)
        assert part == [row for row in whole if key in row[2:4]] != []


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
def test_a_suspect_points_to_its_row_of_the_matches(geometry):
    result = evaluate(*random_coco(2, geometry, images=20), geometry=geometry)
    suspects, table = result.explainer.suspect_labels(), result.explainer.matches()
    assert len(suspects.row) > 5 and (table.sample[suspects.row] == suspects.sample).all()
    explained = result.explained()
    assert pickle.loads(pickle.dumps(explained)).tables == explained.tables


def test_planted_errors_rank_better_than_in_hotcoco():
    truth, predictions = Scenes(images=60, predictions=40, outlines=False).generate(seed=7)
    ours, theirs = benchmark.detection_figures(truth, predictions, benchmark.KINDS, 3)
    assert ours > theirs > 0.1


@pytest.mark.parametrize("score_of", [lambda s: s, np.log])
def test_a_sample_is_suspect_by_the_margin_against_its_label(score_of):
    scores = np.array([[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.5, 0.45, 0.05], [0.48, 0.47, 0.05]])
    result = snellen.classification.evaluate([0, 1, 2, 1], score_of(scores))
    assert suspects_of(result, "id", "class", "predicted", "suspicion") == [
        ("2", "2", "0", pytest.approx(0.45)),
        ("1", "1", "0", pytest.approx(0.3)),
    ]


def test_binary_and_several_labels():
    binary = snellen.classification.evaluate([1, 0, 1, 0], [0.3, 0.9, 0.8, 0.1])
    assert suspects_of(binary, "id", "suspicion") == [("1", 0.9), ("0", 0.7)]
    several = snellen.classification.evaluate([[1, 1], [0, 1]], [[0.9, 0.25], [0.8, 0.7]])
    assert suspects_of(several, "id", "kind", "class", "predicted") == [
        ("1", "missing", None, "0"),
        ("0", "extra", "1", None),
    ]


def test_labels_without_scores_cannot_be_ranked():
    result = snellen.classification.evaluate(["a", "b", "c"], ["a", "c", "c"])
    assert "suspect_labels" not in result.explained().tables

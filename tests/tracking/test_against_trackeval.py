"""Every protocol equals TrackEval on seeded files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snellen import tracking
from tests.tracking.reference import kitti_metrics, mot_metrics
from tests.tracking.scenes import FRAMES, crowd, write_kitti, write_mot

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::snellen.InputWarning")]
SEEDS = st.integers(0, 2**32)


def share_of_examples(share):
    return settings(max_examples=round(settings.default.max_examples * share))


def written(folder, scenes):
    for name, sides in scenes.items():
        for side, rows in zip(("truth", "tracker"), sides, strict=True):
            write_mot(folder / side / f"{name}.txt", rows)
    return folder / "truth", folder / "tracker"


@given(SEEDS, st.sampled_from(["motchallenge", "mot17", "mot20"]))
def test_motchallenge_equals_trackeval(tmp_path_factory, seed, protocol):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("mot")
    scenes = {name: crowd(rng, rng.choice([1, 3, 8, 20])) for name in "ab"}
    result = tracking.evaluate(*written(folder, scenes), protocol=protocol)
    # With pedestrians marked and all else not, the default has the rules of MOT17.
    rules = "mot17" if protocol == "motchallenge" else protocol
    expected = mot_metrics(folder, dict.fromkeys(scenes, FRAMES), rules)
    assert result.metrics == pytest.approx(expected, abs=1e-12)

    for truth, predicted in scenes.values():  # TrackEval would run out of memory on these
        truth[:, :2] *= [1e12, 1e14]
        predicted[:, :2] *= [1e12, 1e13]
    renamed = tracking.evaluate(*zip(*scenes.values(), strict=True), protocol=protocol)
    assert renamed.metrics == result.metrics


@share_of_examples(0.05)
@given(SEEDS)
def test_frames_of_hundreds_of_boxes_equal_trackeval(tmp_path_factory, seed):
    folder = tmp_path_factory.mktemp("crowded")
    sides = written(folder, {"a": crowd(np.random.default_rng(seed), 400, 4)})
    expected = mot_metrics(folder, {"a": 4}, "mot20")
    assert tracking.evaluate(*sides, protocol="mot20").metrics == pytest.approx(expected, abs=1e-12)


@share_of_examples(0.3)
@given(SEEDS)
def test_kitti_equals_trackeval(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("kitti")
    lengths = {"0000": FRAMES, "0001": FRAMES}
    for name in lengths:
        write_kitti(folder, name, rng)
    result = tracking.evaluate(folder / "truth", folder / "tracker", protocol="kitti")
    for label, row in result.per_class.items():
        expected = kitti_metrics(folder, lengths, label)
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-12)


@share_of_examples(0.2)
@given(SEEDS)
def test_each_label_scores_as_its_rows_do_alone_in_trackeval(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    scenes = {label: crowd(rng) for label in (3, 5)}  # which use the same ids
    truth, predicted = (
        np.concatenate(
            [
                np.c_[side[:, :6], side[:, 6] if at == 0 else side[:, 0], [label] * len(side)]
                for label, side in ((label, sides[at]) for label, sides in scenes.items())
            ]
        )
        for at in range(2)
    )
    result = tracking.evaluate(truth, predicted, labels=[5, 3])
    for label, sides in scenes.items():
        folder = tmp_path_factory.mktemp("label")
        written(folder, {"a": sides})
        expected = mot_metrics(folder, {"a": FRAMES}, "motchallenge")
        found = {name: result.per_class[str(label)][name] for name in expected}
        assert found == pytest.approx(expected, abs=1e-12)
    rows = list(result.per_class.values())
    assert result["HOTA"] == pytest.approx(np.mean([row["HOTA"] for row in rows]))
    assert result["FN"] == sum(row["FN"] for row in rows)

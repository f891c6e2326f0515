"""Instances against StarDist and Cellpose, and the ways in which ids are stored."""

import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen import InputError, InputWarning, instances
from snellen.core.explain.drawing import COLOURS
from tests.segmentation.files import (
    BLACK,
    GREEN,
    RED,
    save,
    save_in_colour,
    save_nifti,
    save_with_palette,
    square,
    two_squares,
)
from tests.segmentation.maps import blocks, disturbed

pytestmark = pytest.mark.kernels
SEEDS = st.integers(0, 2**32)
THRESHOLDS = st.sampled_from([0.05, 0.2, 0.35, 0.5, 0.75, 1.0])
TEN = [step / 100 for step in range(50, 100, 5)]


def reference(module):
    """Only for the import is their folder on the path, as it also has torchvision."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(sys.prefix, "references"))
        patch.setattr(warnings, "formatwarning", warnings.formatwarning)  # StarDist replaces it
        return pytest.importorskip(module, exc_type=ImportError)  # Numba refuses a newer NumPy


def scenes(seed, shape=(40, 48)):
    """Three images whose ids count up from 1, and which have a background and an object."""
    rng = np.random.default_rng(seed)
    truths = [blocks(rng, shape, range(30), 25) for _ in range(3)]
    predictions = [disturbed(rng, truth, range(40)) for truth in truths]
    predictions[2] = blocks(rng, shape, range(30), 25)  # so that objects compete
    for side in (truths, predictions):
        for ids in side:
            ids.flat[:2] = 0, 1
            ids[...] = np.unique(ids, return_inverse=True)[1].reshape(shape)
    return truths, predictions


@given(SEEDS, THRESHOLDS, st.sampled_from([(40, 48), (9, 14, 16)]))
def test_equals_stardist(seed, iou, shape):
    sides = scenes(seed, shape)
    matching_dataset = reference("stardist.matching").matching_dataset
    expected, *steps = matching_dataset(*sides, [iou, *TEN], show_progress=False)
    result = instances.evaluate(*sides, iou=iou, components=False)
    assert result.counts["true positive"] == expected.tp
    names = ("PQ", "RQ", "precision", "recall", "accuracy", "accuracy_50_95")
    assert [result[name] for name in names] == pytest.approx(
        [
            *(expected.panoptic_quality, expected.f1, expected.precision, expected.recall),
            *(expected.accuracy, np.mean([step.accuracy for step in steps])),
        ],
        abs=1e-6,
    )
    assert result["SQ"] == (pytest.approx(expected.mean_matched_score) if expected.tp else None)


@given(SEEDS, THRESHOLDS)
def test_equals_cellpose(seed, iou):
    sides = scenes(seed)
    metrics = reference("cellpose.metrics")
    accuracies = metrics.average_precision(*sides, [iou, *TEN])[0]
    result = instances.evaluate(*sides, protocol="cellpose", iou=iou, components=False)
    assert result["accuracy"] == pytest.approx(accuracies[:, 0].mean(), abs=1e-6)
    assert result["accuracy_50_95"] == pytest.approx(accuracies[:, 1:].mean(), abs=1e-6)
    assert result["AJI"] == pytest.approx(metrics.aggregated_jaccard_index(*sides).mean())


@given(SEEDS)
def test_aji_and_seg_follow_their_definitions(seed):
    ajis, segs = [], []
    for truth, predicted in zip(*scenes(seed), strict=True):
        shared_total, union_total, used = 0, 0, {0}
        for true_id in range(1, truth.max() + 1):
            mask, candidates = truth == true_id, []
            for other in set(predicted[mask].tolist()) - {0}:
                shared = (mask & (predicted == other)).sum()
                union = (mask | (predicted == other)).sum()
                candidates.append((shared / union, shared, -other, union))
            _, shared, other, union = max(candidates, default=(0, 0, 0, mask.sum()))
            shared_total, union_total = shared_total + shared, union_total + union
            used.add(-other)
            segs.append(sum(each[0] for each in candidates if 2 * each[1] > mask.sum()))
        ajis.append(shared_total / (union_total + (~np.isin(predicted, list(used))).sum()))
    result = instances.evaluate(*scenes(seed), components=False)
    assert (result["AJI"], result["SEG"]) == pytest.approx((np.mean(ajis), np.mean(segs)))


def one_of_each_error():
    truth, predicted = np.zeros((2, 12, 90), np.uint8)
    for number, (left, right) in enumerate([(0, 6), (6, 12), (12, 18), (20, 32), (36, 44)], 1):
        truth[2:10, left:right] = number
    truth[2:10, 52:58], truth[2:10, 72:80] = 6, 7
    columns = [(0, 18), (20, 24), (24, 28), (28, 32), (41, 49), (62, 68), (72, 80)]
    for number, (left, right) in enumerate(columns, 11):
        predicted[2:10, left:right] = number
    return truth, predicted


def test_errors_are_explained_and_drawn(tmp_path):
    truth, predicted = one_of_each_error()
    paths = save(tmp_path / "t.png", truth), save(tmp_path / "p.png", predicted)
    result = instances.evaluate(*paths).explained()
    assert [tuple(row.values()) for row in result.tables["errors"]] == [
        ("merged", 3, 1),
        ("split", 1, 3),
        ("poor outline", 1, 1),
        ("missed", 1, 0),
        ("invented", 0, 1),
    ]
    largest = result.tables["unmatched"][0]
    assert (largest["object"], largest["cause"], largest["best IoU"]) == ("11", "merged", 1 / 3)
    assert sum(row["objects"] for row in result.tables["by_size"]) == 7
    drawing = result.explainer.drawing(0)
    meanings = {COLOURS[role]: meaning for role, meaning in drawing.legend.items()}
    drawn = [meanings[tuple(drawing.panels[0].layer[5, x, :3])] for x in (3, 25, 40, 55, 75)]
    assert drawn == ["merged", "split", "poor outline", "missed", "matched"]
    assert meanings[tuple(drawing.panels[1].layer[5, 65, :3])] == "invented"


def test_a_volume_is_drawn_where_its_errors_are(tmp_path):
    truth = np.zeros((6, 20, 24), np.uint8)
    truth[0], truth[4] = square(), square(12, 14, 6)
    predicted = truth * (np.arange(6) == 0)[:, None, None]
    for name, volume in (("t.tif", truth), ("p.tif", predicted)):
        tifffile.imwrite(tmp_path / name, volume, photometric="minisblack")
    result = instances.evaluate(tmp_path / "t.tif", tmp_path / "p.tif", components=True)
    assert result["recall"] == 0.5
    assert result.explainer.drawing(0).position[:3] == ("slice", 4, 6)


def test_the_curves_equal_runs_at_other_thresholds():
    sides = scenes(3)
    curves = instances.evaluate(*sides).curves
    for step in (1, 5, 14):
        alone = instances.evaluate(*sides, iou=curves["threshold"][step])
        assert curves["PQ_by_threshold"][step] == alone["PQ"]


def test_the_fingerprint_covers_positions_and_not_ids():
    truth = two_squares()
    signature = instances.evaluate(truth, truth).signature
    large = truth.astype(np.int64) << 40, truth.astype(np.uint64) << np.uint64(62)
    for same in (two_squares(9, 4), np.asfortranarray(truth), *large):
        assert instances.evaluate(same, truth).signature == signature
    assert instances.evaluate(truth, truth, components=False, ignore="none").signature == signature
    for other in (truth[::-1], truth[:, ::-1], np.roll(truth, 1, 0)):
        assert instances.evaluate(other, truth).signature != signature
    masks = [1 - square(0, left, 2) for left in (0, 20)]  # on the true background
    signatures = {instances.evaluate(truth, truth, within=mask).signature for mask in masks}
    assert len(signatures) == 2


def test_arrays_tensors_and_batches_agree():
    truths, predictions = scenes(5)
    expected = instances.evaluate(truths, predictions).metrics
    batches = [np.stack(side)[:, None] for side in (truths, predictions)]
    assert instances.evaluate(*batches).metrics == expected
    assert instances.evaluate(*(torch.tensor(side).float() for side in batches)).metrics == expected
    volumes = [np.stack(side) for side in (truths, predictions)]
    with pytest.raises(InputError, match="batch of images or one volume"):
        instances.evaluate(*volumes)
    as_volume = instances.evaluate([volumes[0]], [volumes[1]]).metrics
    assert as_volume != expected
    assert instances.evaluate(volumes[0][None, None], volumes[1][None, None]).metrics == as_volume
    with pytest.raises(InputError, match="several channels"):
        instances.evaluate(*([np.moveaxis(volume, 0, -1)] for volume in volumes))


def test_colours_and_palettes_are_ids(tmp_path):
    truth = save_in_colour(tmp_path / "t.png", two_squares(), [BLACK, RED, GREEN])
    predicted = save_with_palette(tmp_path / "p.png", two_squares(2, 1), [BLACK, RED, RED])
    assert instances.evaluate(truth, predicted)["PQ"] == 1
    many = np.arange(80 * 80).reshape(80, 80).repeat(3, 0).repeat(3, 1)
    coloured = np.dstack([many % 256, many // 256, 0 * many]).astype(np.uint8)
    result = instances.evaluate(save(tmp_path / "many.png", coloured), many)
    assert (result["PQ"], result.counts["object"]) == (1, 6399)


def test_ignored_pixels_are_cleared_before_components_are_found():
    truth = np.array([[1, 1, 9, 1, 1, 0, 9]])
    predicted = np.array([[1, 1, 1, 1, 1, 0, 1]])
    result = instances.evaluate(truth, predicted, ignore=9, components=True)
    assert (result["PQ"], result.counts["prediction"]) == (1, 2)
    assert instances.evaluate(truth, predicted, ignore=9, binary=True, components=True)["PQ"] == 1


def test_one_object_in_pieces_is_no_binary_mask_among_images_with_more():
    maps = [two_squares(1, 1), two_squares()]
    assert instances.evaluate(maps, maps).counts["object"] == 3
    evaluator = instances.Evaluator()
    for ids in maps:
        evaluator.update([ids], [ids])
    assert evaluator.compute().counts["object"] == 3


def test_a_threshold_leaves_true_ids_and_reads_faint_scores_as_the_set_shows():
    touching = square() + 2 * square(4, 12)
    scores = [(square() * 190 + 20).astype(np.uint8), square()]
    result = instances.evaluate([touching, touching], scores, threshold=0.5, components=True)
    assert (result.counts["object"], result.counts["prediction"], result["recall"]) == (4, 1, 0.25)
    result = instances.evaluate(scores, [touching, touching], truth_threshold=0.5)
    assert (result.counts["object"], result.counts["prediction"], result["recall"]) == (1, 4, 1)
    small = np.arange(256, dtype=np.uint8).reshape(16, 16).repeat(2, 0).repeat(2, 1)
    result = instances.evaluate(small, (small == 7) * 0.9, threshold=0.5)
    assert (result.counts["object"], result["precision"]) == (255, 1)


def test_classes_in_many_pieces_get_a_warning():
    classes = np.tile(two_squares(), (2, 3))
    with pytest.warns(InputWarning, match="2 ids in 12 pieces"):
        assert instances.evaluate(classes, classes).counts["object"] == 2
    assert instances.evaluate(classes, classes, components=True).counts["object"] == 12


def test_headers_must_agree(tmp_path):
    volume = np.dstack([two_squares()] * 3)
    truth = save_nifti(tmp_path / "t.nii", volume)
    assert instances.evaluate(truth, save_nifti(tmp_path / "p.nii", volume[..., None]))["PQ"] == 1
    for name, header in (("origin", {"origin": (9, 0, 0)}), ("spacing", {"spacing": (1, 1, 3)})):
        predicted = save_nifti(tmp_path / f"{name}.nii", volume, **header)
        with pytest.raises(InputError, match=name):
            instances.evaluate(truth, predicted)
        assert instances.evaluate(truth, predicted, ignore_origin=True)["PQ"] == 1


def test_undefined_values_say_why():
    result = instances.evaluate(two_squares(), two_squares(0, 0))
    assert result.why_undefined == {
        "SQ": "no prediction matches a true object",
        "precision": "no object is predicted",
    }
    empty = instances.evaluate(two_squares(0, 0), two_squares(0, 0)).explained()
    assert set(empty.metrics.values()) == {None} and empty.plot().axes


def test_runs_at_other_thresholds_are_not_compared():
    runs = [instances.evaluate(*scenes(1), iou=iou) for iou in (0.5, 0.7)]
    with pytest.raises(InputError, match="iou"):
        snellen.compare(*runs)


def test_competing_objects_need_no_scipy():
    script = (
        "import sys, numpy as np, snellen;"
        "result = snellen.instances.evaluate("
        "    np.array([[1, 1, 1, 2, 2, 0]]), np.array([[0, 5, 5, 5, 6, 6]]), iou=0.1);"
        "print(result['recall'], 'scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1.0 False\n"


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 mixes integer types into floats")
def test_the_kernels_also_run_uncompiled(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(snellen.__path__[0], tmp_path / "snellen", ignore=compiled)
    truth = np.arange(400).reshape(20, 20).repeat(3, 0).repeat(4, 1)
    paths = tmp_path / "t.npy", tmp_path / "p.npy"
    np.save(paths[0], truth)
    np.save(paths[1], np.roll(truth, 1, (0, 1)))
    script = (
        "import snellen;"
        "print(snellen.instances.evaluate('t.npy', 'p.npy', iou=0.1, components=True).metrics)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert output.decode().strip() == str(
        instances.evaluate(*paths, iou=0.1, components=True).metrics
    )


def test_the_truths_shades_are_cut_with_the_predictions_scores(tmp_path):
    mask = two_squares(255, 255)
    shaded = mask.copy()
    shaded[3, 4:12], shaded[4, 4:12] = 3, 251
    for truth in (save(tmp_path / "t.jpg", mask, quality=95), save(tmp_path / "t.png", shaded)):
        result = instances.evaluate(truth, mask / 300, threshold=0.5, components=True)
        assert (result["PQ"], result.counts["object"]) == (1, 2)


def test_a_threshold_that_empties_ids_is_refused():
    ids = two_squares().astype(np.uint16) * 300
    with pytest.raises(InputError, match="leave out --threshold"):
        instances.evaluate(ids, ids, threshold=0.5)
    assert instances.evaluate(ids, ids)["PQ"] == 1


def test_a_palette_files_void_row_is_ignored(tmp_path):
    palette = {"background": BLACK, "cell": RED, "void": GREEN}
    truth = save_in_colour(tmp_path / "t.png", two_squares(1, 2), [BLACK, RED, GREEN])
    predicted = save_in_colour(tmp_path / "p.png", two_squares(1, 1), [BLACK, RED, GREEN])
    assert instances.evaluate(truth, predicted, palette=palette)["PQ"] == 1
    assert instances.evaluate(predicted, truth, palette=palette, components=True)["recall"] == 0.5
    with pytest.raises(InputError, match="background's row first"):
        instances.evaluate(truth, predicted, palette={"cell": RED, "background": BLACK})


def test_ignoring_the_background_gets_a_warning():
    with pytest.warns(InputWarning, match="cannot be false positives"):
        assert instances.evaluate(square(), two_squares(), ignore=0)["precision"] == 1

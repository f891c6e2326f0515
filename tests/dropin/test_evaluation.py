import copy
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen.pycocotools as ours
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate
from tests.dropin.both import GEOMETRIES, arrays, finished, indexed, same, scored

pytestmark = pytest.mark.kernels
fewer = settings(max_examples=settings().max_examples // 10)
kinds = pytest.mark.parametrize("kind", GEOMETRIES)
seeds = st.integers(0, 2**32)


def rounded(overlaps):
    """NumPy sums the terms of a keypoint similarity in another order."""
    return {key: np.round(value, 12) if len(value) else value for key, value in overlaps.items()}


@kinds
@pytest.mark.parametrize("files", [False, True])
@pytest.mark.parametrize("in_steps", [False, True])
@fewer
@given(seeds)
def test_everything_that_evaluation_leaves(tmp_path, kind, files, in_steps, seed):
    def moves(library, truth, results):
        if files:
            (tmp_path / "t.json").write_text(json.dumps(truth))
            (tmp_path / "r.json").write_text(json.dumps(results))
            results = str(tmp_path / "r.json")
        coco = library.coco.COCO(str(tmp_path / "t.json")) if files else indexed(library, truth)
        evaluator = library.cocoeval.COCOeval(coco, coco.loadRes(results), kind)
        if in_steps:
            prepare = evaluator._prepare
            evaluator._prepare = lambda: prepare()
        evaluator.evaluate()
        if library is ours:  # the quick route is taken whenever it may be
            assert ("evalImgs" in vars(evaluator)) == in_steps
        untouched = finished(evaluator)
        unfilled = evaluator.evalImgs and finished(evaluator)
        records = [record and dict(record) for record in evaluator.evalImgs]
        ious = rounded(evaluator.ious) if kind == "keypoints" else evaluator.ious
        cells = [
            {key: [one["id"] for one in cell] for key, cell in side.items() if cell}
            for side in (evaluator._gts, evaluator._dts)
        ]
        return (
            untouched,
            unfilled,
            records,
            finished(evaluator),
            ious,
            cells,
            copy.deepcopy(vars(evaluator.params)),
        )

    same(moves, *random_coco(seed, GEOMETRIES[kind]))


@kinds
@fewer
@given(seeds, st.booleans(), st.booleans())
def test_own_settings(kind, seed, use_classes, touched):
    def moves(library, truth, results):
        coco = indexed(library, truth)
        params = {
            "imgIds": [image["id"] for image in truth["images"][:4]] * 2,
            "catIds": [44, 1, 5, 3],
            "useCats": int(use_classes),
            "iouThrs": np.linspace(0, 1, 21),
            "recThrs": np.linspace(0, 1, 7),
            "maxDets": [5, 1, 2, 2],
            "areaRng": [[0, 1e10], [0, 100], [50, 2000], [2000, 2000], [1024, 1e4]],
        }
        evaluator = scored(library, coco, coco.loadRes(results), kind, **params)
        records = [record and dict(record) for record in evaluator.evalImgs] if touched else None
        evaluator.accumulate()
        return arrays(evaluator), records

    same(moves, *random_coco(seed, GEOMETRIES[kind]))


def test_accumulating_under_other_settings():
    def moves(library, truth, results):
        coco = indexed(library, truth)
        evaluator = scored(library, coco, coco.loadRes(results), "bbox")
        evaluator.params.catIds = [1, 999, 17]
        evaluator.params.imgIds = evaluator.params.imgIds[:3]
        evaluator.params.maxDets = [100, 7, 1]
        evaluator.accumulate()
        return arrays(evaluator)

    same(moves, *random_coco(1))


def test_edited_and_unedited_records_mix():
    def moves(library, truth, results):
        coco = indexed(library, truth)
        evaluator = scored(library, coco, coco.loadRes(results), "bbox")
        for record in [record for record in evaluator.evalImgs if record is not None][::3]:
            record["dtIgnore"][0] = True
            record["dtScores"] = [-score for score in record["dtScores"]]
        evaluator.evalImgs = pickle.loads(pickle.dumps(evaluator.evalImgs))
        return finished(evaluator)

    same(moves, *random_coco(1))


@pytest.mark.parametrize(
    ("kind", "edit"),
    [
        ("bbox", lambda one: one.update(bbox=[30, 30, -9, 20])),
        ("bbox", lambda one: one.update(category_id=777)),
        ("bbox", lambda one: one.update(category_id=str(one["category_id"]))),
        (
            "bbox",
            lambda one: one.update(score=np.float32(0.3), bbox=np.array([8, 8, 30, 30.0]).tolist()),
        ),
        ("segm", lambda one: one.update(segmentation={"size": [9, 9], "counts": "0a2"})),
    ],
)
def test_odd_results_are_scored_as_the_reference_scores_them(kind, edit):
    def moves(library, truth, results):
        for result in results[1::3]:
            edit(result)
        coco = indexed(library, truth)
        evaluator = scored(library, coco, coco.loadRes(results), kind)
        return finished(evaluator), evaluator.ious

    same(moves, *random_coco(1, GEOMETRIES[kind]))


@pytest.mark.parametrize(
    ("folder", "results", "kind"),
    [
        ("coco-val2014-100", "boxes", "bbox"),
        ("coco-val2014-100", "boxes", "segm"),
        ("coco-val2014-100", "masks", "segm"),
        ("coco-val2014-100", "masks", "bbox"),
        ("coco-keypoints", "keypoints", "keypoints"),
        ("coco-keypoints", "keypoints", "bbox"),
        ("visdrone", "boxes", "bbox"),
    ],
)
def test_real_files(public_data, folder, results, kind):
    def moves(library):
        coco = library.coco.COCO(str(public_data / "detection" / folder / "truth.json"))
        found = coco.loadRes(str(public_data / "detection" / folder / f"{results}.json"))
        return finished(scored(library, coco, found, kind))

    same(moves)


@pytest.mark.parametrize("files", [False, True])
def test_masks_that_carry_a_box_are_sized_by_it(files, saved):
    def moves(library, truth, results):
        results = [result | {"bbox": [1.0, 1.0, 50.5, 50.5]} for result in results]
        coco = indexed(library, truth)
        found = coco.loadRes(str(saved("r.json", results)) if files else results)
        return finished(scored(library, coco, found, "segm"))

    same(moves, *random_coco(1, "mask"))


@pytest.mark.parametrize("number", [lambda n: n, lambda n: n % 3])
@pytest.mark.parametrize("route", ["file", "dictionaries", "records", "steps"])
def test_id_zero_and_repeated_ids_get_the_right_value(number, route, saved):
    truth, results = random_coco(1)
    expected = list(evaluate(truth, results).metrics.values())
    for position, annotation in enumerate(truth["annotations"]):
        annotation["id"] = number(position)
    coco = ours.COCO(saved("t.json", truth)) if route == "file" else indexed(ours, truth)
    evaluator = ours.COCOeval(coco, coco.loadRes(results), "bbox")
    if route == "steps":
        evaluator.computeIoU = lambda *cell: ours.COCOeval.computeIoU(evaluator, *cell)
    evaluator.evaluate()
    if route == "records":
        evaluator.evalImgs = [record and dict(record) for record in evaluator.evalImgs]
    assert finished(evaluator)["stats"] == pytest.approx(expected, abs=1e-12)


def test_ap_is_at_the_largest_cap_when_none_is_100(capsys):
    truth, results = random_coco(1)
    expected = evaluate(truth, results, max_detections=[1, 2, 300])["AP"]
    coco = indexed(ours, truth)
    evaluator = scored(ours, coco, coco.loadRes(results), "bbox", maxDets=[1, 2, 300])
    assert finished(evaluator)["stats"][0] == pytest.approx(expected, abs=1e-12)
    assert f"area=   all | maxDets=300 ] = {expected:.3f}" in capsys.readouterr().out

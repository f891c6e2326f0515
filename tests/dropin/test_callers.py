"""The moves that training frameworks make."""

import copy
import pickle
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import snellen.pycocotools as ours
from tests.detection.generated import per_image, random_coco
from tests.dropin.both import GEOMETRIES, arrays, finished, indexed, same, scored

pytestmark = pytest.mark.kernels
kinds = pytest.mark.parametrize("kind", GEOMETRIES)


def by_evaluate(evaluator):
    evaluator.evaluate()
    return evaluator.evalImgs


def by_steps(evaluator):
    p = evaluator.params
    assert p.useSegm is None
    p.imgIds, p.catIds = list(np.unique(p.imgIds)), list(np.unique(p.catIds))
    evaluator._prepare()
    overlap = evaluator.computeOks if p.iouType == "keypoints" else evaluator.computeIoU
    evaluator.ious = {(i, k): overlap(i, k) for i in p.imgIds for k in p.catIds}
    cells = [(i, k, band) for k in p.catIds for band in p.areaRng for i in p.imgIds]
    return [evaluator.evaluateImg(*cell, p.maxDets[-1]) for cell in cells]


@kinds
@pytest.mark.parametrize("match", [by_evaluate, by_steps], ids=["torchvision", "DETR"])
@pytest.mark.parametrize("touched", [False, True])
def test_batch_by_batch_with_padding(kind, match, touched, saved):
    def moves(library, truth, results):
        coco = library.coco.COCO(str(saved("t.json", truth)))
        if touched:
            coco.loadAnns(coco.getAnnIds(truth["images"][0]["id"]))
        coco = copy.deepcopy(coco)
        evaluator = library.cocoeval.COCOeval(coco, iouType=kind)
        stream = [image["id"] for image in truth["images"]]
        stream, seen, parts = stream + stream[:2], [], []
        for start in range(0, len(stream), 2):
            batch = list(np.unique(stream[start : start + 2]))
            found = [dict(r) for r in results if r["image_id"] in batch and start != 2]
            loaded = library.coco.COCO.loadRes(coco, found) if found else library.coco.COCO()
            evaluator.cocoDt, evaluator.params.imgIds = loaded, batch
            shape = -1, len(evaluator.params.areaRng), len(batch)
            parts.append(pickle.loads(pickle.dumps(np.asarray(match(evaluator)).reshape(shape))))
            seen += batch
        ids, first = np.unique(seen, return_index=True)
        evaluator.evalImgs = list(np.concatenate(parts, 2)[..., first].flatten())
        evaluator.params.imgIds = list(ids)
        evaluator._paramsEval = copy.deepcopy(evaluator.params)
        outcome = finished(evaluator)
        return outcome, vars(pickle.loads(pickle.dumps(evaluator.eval))["params"])

    same(moves, *random_coco(2, GEOMETRIES[kind], images=8))


def test_a_caller_builds_the_indexes_itself():
    def moves(library, truth, results):
        coco = library.coco.COCO()
        coco.dataset = truth
        coco.anns = {one["id"]: one for one in truth["annotations"]}
        coco.imgs = {image["id"]: image for image in truth["images"]}
        coco.cats = {category["id"]: category for category in truth["categories"]}
        coco.imgToAnns, coco.catToImgs = defaultdict(list), defaultdict(list)
        for one in truth["annotations"][::2]:
            coco.imgToAnns[one["image_id"]].append(one)
        return finished(scored(library, coco, coco.loadRes(results), "bbox"))

    same(moves, *random_coco(1))


EDITS = {
    "truth by id": lambda truth, found: [a.update(iscrowd=0) for a in truth.anns.values()],
    "truth by data set": lambda truth, found: [
        a.update(area=5) for a in truth.dataset["annotations"]
    ],
    "a box in place": lambda truth, found: [a["bbox"].reverse() for a in truth.loadAnns([1, 2, 3])],
    "replaced entry": lambda truth, found: truth.anns.update({2: truth.anns[2] | {"area": 1e6}}),
    "emptied image": lambda truth, found: truth.imgToAnns[truth.anns[1]["image_id"]].clear(),
    "scores": lambda truth, found: [a.update(score=-a["score"]) for a in found.anns.values()],
    "fewer categories": lambda truth, found: truth.dataset["categories"].pop(0),
    "fewer images": lambda truth, found: truth.imgs.popitem(),
    "assigned data set": lambda truth, found: (
        setattr(
            truth, "dataset", truth.dataset | {"annotations": truth.dataset["annotations"][3:]}
        ),
        truth.createIndex(),
    ),
    "popped fields": lambda truth, found: (
        truth.dataset.pop("info", None),
        [a.pop("segmentation", None) for a in found.dataset["annotations"]],
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_before_evaluating_count(edit, saved):
    def moves(library, truth, results):
        coco = library.coco.COCO(str(saved("t.json", truth)))
        found = coco.loadRes(str(saved("r.json", results)))
        EDITS[edit](coco, found)
        return finished(scored(library, coco, found, "bbox"))

    same(moves, *random_coco(1))


def test_edits_through_the_callers_own_list_count_and_later_ones_do_not():
    def moves(library, truth, results):
        coco = indexed(library, truth)
        found = coco.loadRes(results)
        for result in results[::2]:
            result["area"] = 1e5
        evaluator = scored(library, coco, found, "bbox")
        for result in results:
            result["score"] = 0
        return finished(evaluator), [record and record["dtScores"] for record in evaluator.evalImgs]

    same(moves, *random_coco(1))


@kinds
def test_a_subclass_replaces_evaluate_and_accumulate(kind):
    def moves(library, truth, results):
        class Own(library.cocoeval.COCOeval):
            def evaluate(self):
                self._prepare()
                keys = ("id", "area", "score", "iscrowd", "ignore", "segmentation")
                cells = [(i, k) for i in self.params.imgIds for k in [*self.params.catIds, 999]]
                sides = (self._gts, self._dts)
                self.seen = [
                    [one.get(key) for key in keys] for c in cells for s in sides for one in s[c]
                ]

            def accumulate(self):
                shape = 10, 101, 4, len(self.params.areaRng), len(self.params.maxDets)
                precision = np.random.default_rng(0).random(shape)
                self.eval = {
                    "counts": shape,
                    "precision": precision,
                    "recall": precision[:, 0],
                    "scores": 0,
                }

        coco = indexed(library, truth)
        evaluator = Own(coco, coco.loadRes(results), kind)
        evaluator.evaluate()
        return evaluator.seen, finished(evaluator)

    same(moves, *random_coco(1, GEOMETRIES[kind]))


@pytest.mark.parametrize("step", ["_prepare", "computeIoU", "evaluateImg", "getAnnIds"])
@pytest.mark.parametrize("patch_the_class", [False, True])
def test_an_overridden_step_is_called(step, patch_the_class, monkeypatch):
    def moves(library, truth, results):
        coco = indexed(library, truth)
        evaluator = library.cocoeval.COCOeval(coco, coco.loadRes(results), "bbox")
        owner = coco if step == "getAnnIds" else evaluator
        usual = getattr(type(owner), step)

        def changed(self, *arguments, **keywords):
            value = usual(self, *arguments, **keywords)
            if step == "_prepare":
                for cell in self._gts.values():
                    cell[0]["ignore"] = 1
            if step == "evaluateImg" and arguments[0] % 2:
                return None
            if step == "getAnnIds":
                return value[1:]
            return value**2 if isinstance(value, np.ndarray) else value

        if patch_the_class:
            monkeypatch.setattr(type(owner), step, changed)
        else:
            owner.__class__ = type("Own", (type(owner),), {step: changed})
        evaluator.evaluate()
        return finished(evaluator)

    same(moves, *random_coco(1))


def test_a_patched_overlap_is_called(monkeypatch):
    def moves(library, truth, results):
        usual = library.mask.iou
        monkeypatch.setattr(library.mask, "iou", lambda *sides: np.sqrt(usual(*sides)))
        coco = indexed(library, truth)
        return finished(scored(library, coco, coco.loadRes(results), "bbox"))

    same(moves, *random_coco(1))


def test_a_batchs_records_pickle_without_the_rest_of_the_truth(saved):
    sizes = []
    for copies in (1, 200):
        truth, results = random_coco(1, "mask")
        image = truth["annotations"][0]["image_id"]
        truth["annotations"] += [a for a in truth["annotations"] if a["image_id"] != image] * copies
        coco = ours.COCO(saved("t.json", truth))
        evaluator = scored(ours, coco, coco.loadRes(results), "segm", imgIds=[image])
        sizes.append(len(pickle.dumps(evaluator.evalImgs)))
    assert sizes[0] == sizes[1]


def test_subclasses_of_coco(saved):
    def moves(library, truth, results):
        class Aliased(library.coco.COCO):
            def __init__(self, annotation_file=None):
                super().__init__(annotation_file=annotation_file)
                self.by_image, self.by_category = self.imgToAnns, self.catToImgs

        class Panoptic(library.coco.COCO):
            def createIndex(self):
                self.anns = {"count": len(self.dataset["annotations"])}

        path = str(saved("t.json", truth))
        coco = Aliased(annotation_file=path)
        params = {"useCats": 0, "maxDets": [100, 300, 1000], "iouThrs": np.array([0.5, 0.75])}
        outcome = finished(scored(library, coco, coco.loadRes(results), "bbox", **params))
        return outcome, dict(coco.by_category), coco.by_image is coco.imgToAnns, Panoptic(path).anns

    same(moves, *random_coco(1))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))]
)
def test_copies_at_every_stage(clone, saved):
    def moves(library, truth, results):
        coco = library.coco.COCO(str(path := saved("t.json", truth)))
        found = coco.loadRes(str(other := saved("r.json", results)))
        path.unlink()
        other.write_text("overwritten")
        coco.label2cat = {0: 1}
        evaluator = clone(library.cocoeval.COCOeval(clone(coco), clone(found), "segm"))
        evaluator.evaluate()
        evaluator = clone(evaluator)
        twin = clone(coco)
        twin.anns[1]["area"] = -5
        shared = coco.anns[1]["area"] == -5
        return finished(evaluator), evaluator.cocoGt.label2cat, shared, len(clone(found).anns)

    same(moves, *random_coco(1, "mask"))


def test_one_evaluator_reruns_class_by_class():
    def moves(library, truth, results):
        coco = indexed(library, truth)
        evaluator, outcomes = scored(library, coco, coco.loadRes(results), "segm"), []
        for category in (1, 3, 17):
            evaluator.params.catIds = [category]
            evaluator.evaluate()
            evaluator.accumulate()
            outcomes.append((arrays(evaluator), evaluator.ious))
        return outcomes

    same(moves, *random_coco(1, "mask"))


TORCHMETRICS = """
import pickle, sys
sys.path.append("tests/dropin/stand_in")
if sys.argv[1] == "ours":
    import snellen.pycocotools
    snellen.pycocotools.install()
import pycocotools.mask, torch
from torchmetrics.detection import MeanAveragePrecision
sides = pickle.loads(sys.stdin.buffer.read())
tensors = lambda image: {key: torch.as_tensor(value) for key, value in image.items()}
targets, outputs = (list(map(tensors, side)) for side in sides)
metric = MeanAveragePrecision("xywh", ("bbox", "segm"), class_metrics=True, extended_summary=True)
metric.update(outputs, targets)
def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return torch.as_tensor(value).tolist()
sys.stdout.buffer.write(pickle.dumps((pycocotools.mask.__name__, plain(metric.compute()))))
"""


def test_torchmetrics_unedited():
    pytest.importorskip("torchmetrics")
    truth, results = random_coco(1, "mask")
    results = [r | {"bbox": ours.mask.toBbox(r["segmentation"]).tolist()} for r in results]
    sides = pickle.dumps(
        [per_image(truth, side, "mask") for side in (truth["annotations"], results)]
    )
    runs = [
        subprocess.run(
            [sys.executable, "-c", TORCHMETRICS, name],
            input=sides,
            stdout=subprocess.PIPE,
            check=True,
            cwd=Path(__file__).parents[2],
        )
        for name in ("theirs", "ours")
    ]
    (their_name, expected), (our_name, found) = (pickle.loads(run.stdout) for run in runs)
    assert (their_name, our_name) == ("pycocotools.mask", "snellen.pycocotools.mask")
    assert found == expected and 0 < found["segm_map"] < 1


def test_install():
    program = """
import importlib.util, snellen.pycocotools as ours
ours.install()
import pycocotools, pycocotools.mask as mask
from pycocotools.coco import COCO, maskUtils
from pycocotools.cocoeval import COCOeval, Params
assert (COCO, COCOeval, mask, maskUtils) == (ours.COCO, ours.COCOeval, ours.mask, ours.mask)
assert importlib.util.find_spec("pycocotools") and not hasattr(pycocotools, "__version__")
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

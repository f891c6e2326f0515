"""Make the same moves against faster-coco-eval and its stand-in, and require the same outcome."""

import contextlib
import copy
import importlib
import io
import json
import pickle
import re
import runpy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen.faster_coco_eval as ours
from tests.detection.generated import random_coco
from tests.dropin.both import GEOMETRIES, assert_identical
from tests.dropin.test_engine import random_federated

theirs = pytest.importorskip("faster_coco_eval")
fewer = settings(max_examples=settings().max_examples // 10)
seeds = st.integers(0, 2**32)
SHAPES = GEOMETRIES | {"boundary": "mask"}


def numbers(evaluator):
    return {
        **{key: evaluator.eval[key] for key in ("counts", "precision", "recall", "scores")},
        **evaluator.stats_as_dict,
        "stats": evaluator.stats,
        "all_stats": evaluator.all_stats,
    }


def assert_close(found, expected):
    """The two divide by slightly different sums, which shows in the last bit."""
    assert list(found) == list(expected)
    for key, value in expected.items():
        assert np.shape(found[key]) == np.shape(value), key
        np.testing.assert_allclose(found[key], value, rtol=0, atol=1e-14, err_msg=key)


def same_evaluation(moves, *arguments):
    """``moves(library, *arguments)`` returns a summarised evaluator."""
    outcomes, texts = [], []
    for library in (ours, theirs):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            outcomes.append(numbers(moves(library, *copy.deepcopy(arguments))))
        texts.append(re.sub(r"(Done|DONE) \(t=[\d.]+s\)", "", printed.getvalue()))
    assert_close(*outcomes)
    assert texts[0] == texts[1]
    return outcomes[0]


def scored(library, truth, results, kind="bbox", options=(), params=()):
    coco = library.COCO(truth, print_function=print)
    found = coco.loadRes(results)
    evaluator = library.COCOeval_faster(coco, found, kind, print_function=print, **dict(options))
    vars(evaluator.params).update(params)
    evaluator.run()
    return evaluator


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("files", [False, True])
@fewer
@given(seeds, st.booleans())
def test_seeded_input(saved, kind, files, seed, separate):
    truth, results = random_coco(seed, SHAPES[kind])
    if files:
        truth, results = saved("t.json", truth), saved("r.json", results)
    same_evaluation(scored, truth, results, kind, {"separate_eval": separate})


@pytest.mark.parametrize("kind", ["bbox", "segm"])
@fewer
@given(seeds, st.booleans())
def test_lvis_style(saved, kind, seed, files):
    truth, results = random_federated(seed, kind)
    if files:
        truth, results = saved("t.json", truth), saved("r.json", results)
    same_evaluation(scored, truth, results, kind, {"lvis_style": True})


@pytest.mark.parametrize(
    ("kind", "options", "params"),
    [
        ("bbox", {"ranges": {"tiny": [0, 400], "rest": [400, 1e10]}}, {}),
        ("bbox", {}, {"maxDets": [500, 1, 2, 10]}),
        ("bbox", {}, {"maxDets": [3], "catIds": [44, 1]}),
        ("bbox", {"separate_eval": True}, {"useCats": 0}),
        ("segm", {}, {"useCats": 0, "iouThrs": np.array([0.1, 0.5])}),
        ("boundary", {"boundary_dilation_ratio": 0.01}, {}),
        ("keypoints", {"kpt_oks_sigmas": [0.1] * 17}, {"maxDets": [2]}),
    ],
)
def test_other_settings(kind, options, params):
    same_evaluation(scored, *random_coco(1, SHAPES[kind]), kind, options, params)


@pytest.mark.parametrize(
    ("folder", "results", "kind"),
    [
        ("coco-val2014-100", "boxes", "bbox"),
        ("coco-val2014-100", "masks", "segm"),
        ("coco-val2014-100", "masks", "boundary"),
        ("coco-keypoints", "keypoints", "keypoints"),
        ("lvis-val-100", "boxes", "bbox"),
        ("lvis-val-100", "masks", "segm"),
        ("visdrone", "boxes", "bbox"),
    ],
)
def test_real_files(public_data, folder, results, kind):
    files = [public_data / "detection" / folder / f"{name}.json" for name in ("truth", results)]
    outcome = same_evaluation(scored, *files, kind, {"lvis_style": "lvis" in folder})
    assert outcome["AP_all"] > 0


def test_one_file_scored_as_masks_and_then_as_boundaries(saved):
    def moves(library, truth, results):
        evaluator = scored(library, truth, results, "segm")
        evaluator = library.COCOeval_faster(evaluator.cocoGt, evaluator.cocoDt, "boundary")
        evaluator.run()
        return evaluator

    truth, results = random_coco(1, "mask")
    same_evaluation(moves, saved("t.json", truth), results)


def test_the_truth_that_ultralytics_builds():
    """Images and categories have only an id, and annotations' ids pass 32 bits."""
    truth, results = random_coco(1)
    for name in ("images", "categories"):
        truth[name] = [{"id": entry["id"]} for entry in truth[name]]
    for annotation in truth["annotations"]:
        annotation["id"] += annotation["image_id"] << 32
    same_evaluation(scored, truth, results)
    assert scored(ours, truth, results)._needs_steps is None


@pytest.mark.parametrize("files", [False, True])
def test_quoted_image_ids_in_the_truth_become_numbers(saved, files):
    truth, results = random_coco(1)
    for name, key in ("images", "id"), ("annotations", "image_id"):
        for entry in truth[name]:
            entry[key] = str(entry[key])
    outcome = same_evaluation(scored, saved("t.json", truth) if files else truth, results)
    assert outcome["AP_all"] > 0


def test_no_results():
    assert same_evaluation(scored, random_coco(1)[0], [])["AP_all"] == 0


def in_batches(library, truth, results, batches, in_steps=False, use_classes=1):
    """As D-FINE does, which drops repeated ids but not their records."""
    coco = copy.deepcopy(library.COCO(truth))
    evaluator = library.COCOeval_faster(
        coco, iouType="bbox", print_function=print, separate_eval=True
    )
    evaluator.params.useCats = use_classes
    parts = []
    for images in batches:
        if in_steps and images is batches[-1]:  # after others that were matched at once
            evaluator._prepare = lambda prepare=evaluator._prepare: prepare()
        found = [result for result in results if result["image_id"] in images]
        evaluator.cocoDt = coco.loadRes(found) if found else library.COCO()
        evaluator.params.imgIds = list(np.unique(images))
        evaluator.evaluate()
        shape = -1, len(evaluator.params.areaRng), len(images)
        parts.append(np.array(evaluator._evalImgs_cpp).reshape(shape))
    parts = pickle.loads(pickle.dumps(parts))  # as between ranks
    evaluator.params.imgIds = np.unique(np.concatenate(batches)).tolist()
    evaluator._paramsEval = copy.deepcopy(evaluator.params)
    evaluator._evalImgs_cpp = np.concatenate(parts, axis=2).ravel().tolist()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator


@fewer
@given(seeds, st.booleans(), st.sampled_from([1, 0]))
def test_batches_that_the_caller_joins(seed, in_steps, use_classes):
    truth, results = random_coco(seed)
    images = [image["id"] for image in truth["images"]]
    batches = [images[:3], images[3:4], images[4:]]
    same_evaluation(in_batches, truth, results, batches, in_steps, use_classes)


@fewer
@given(seeds, st.booleans())
def test_an_image_that_a_sampler_repeats_counts_once(seed, in_steps):
    truth, results = random_coco(seed)
    images = sorted(image["id"] for image in truth["images"])
    found = in_batches(ours, truth, results, [images[:4], images[4:] + images[:2]], in_steps)
    assert_close(numbers(found), numbers(scored(theirs, truth, results)))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda evaluator: evaluator._evalImgs_cpp.pop(), "must be a flat list"),
        (lambda evaluator: evaluator._paramsEval.imgIds.pop(), "do not have the same images"),
        (lambda evaluator: evaluator._paramsEval.catIds.reverse(), "with other catIds"),
    ],
)
def test_batches_that_do_not_fit_the_settings_are_refused(edit, message):
    evaluator = scored(ours, *random_coco(1), options={"separate_eval": True})
    evaluator._evalImgs_cpp = list(evaluator._evalImgs_cpp)
    edit(evaluator)
    with pytest.raises(ValueError, match=message):
        evaluator.accumulate()


def test_boxes_scored_as_masks():
    truth, results = random_coco(1, "mask")
    for result in results:
        result["bbox"] = ours.mask.toBbox(result.pop("segmentation")).tolist()
    assert same_evaluation(scored, truth, results, "segm")["AP_all"] > 0


def test_the_moves_of_rf_detr():
    def moves(library, truth, results):
        coco = library.COCO()
        coco.dataset = truth
        coco.createIndex()
        assert isinstance(coco, library.COCO) and hasattr(coco, "cat_img_map")
        evaluator = library.core.faster_eval_api.COCOeval(copy.deepcopy(coco), iouType="bbox")
        evaluator.params.maxDets = [1, 10, 500]
        evaluator.cocoDt = evaluator.cocoGt.loadRes(results)
        evaluator.evaluate()
        evaluator.accumulate()
        twin = copy.copy(evaluator)
        twin.eval = dict(evaluator.eval)
        twin.summarize()
        twin._summarize(0, iouThr=0.75, areaRng="medium", maxDets=10)
        return twin

    same_evaluation(moves, *random_coco(1))


def output_of(torch, results, kind):
    output = {
        "labels": torch.tensor([result["category_id"] for result in results]),
        "scores": torch.tensor([result["score"] for result in results]),
    }
    if kind == "bbox":
        output["boxes"] = torch.tensor([result["bbox"] for result in results])
        output["boxes"][:, 2:] += output["boxes"][:, :2]
    elif kind == "segm":
        masks = [ours.mask.decode(result["segmentation"]) for result in results]
        output["masks"] = torch.tensor(np.array(masks))[:, None] * 0.7
    else:
        points = torch.tensor([result["keypoints"] for result in results])
        output["keypoints"] = points.reshape(len(results), -1, 3)
    return output


@pytest.mark.parametrize("kind", GEOMETRIES)
@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_the_evaluator_that_rt_detr_extends(kind):
    torch = pytest.importorskip("torch")

    def evaluator_type(library):
        if library is ours:
            return importlib.import_module(f"{ours.__name__}.utils.pytorch").FasterCocoEvaluator
        # The reference's package would import torchvision, which this one file does not need.
        path = f"{library.__path__[0]}/utils/pytorch/coco_eval.py"
        return runpy.run_path(path)["FasterCocoEvaluator"]

    def moves(library, truth, results):
        evaluator = evaluator_type(library)(library.COCO(truth), [kind])
        outputs = {}
        for image in truth["images"]:
            found = [result for result in results if result["image_id"] == image["id"]]
            outputs[image["id"]] = output_of(torch, found, kind) if found else {}
        pairs = list(outputs.items())
        evaluator.update(dict(pairs[:1]))
        evaluator.cleanup()
        evaluator.update(dict(pairs[:4]))
        evaluator.update(dict(pairs[2:]))
        evaluator.synchronize_between_processes()
        evaluator.accumulate()
        evaluator.summarize()
        assert evaluator.stats_as_dict[kind]["AP_all"] > 0
        return evaluator.coco_eval[kind]

    same_evaluation(moves, *random_coco(1, GEOMETRIES[kind]))


def test_queries_and_masks():
    def moves(library, truth, results):
        coco, mask = library.COCO(truth), library.core.mask
        image = truth["images"][0]["id"]
        pixels = np.arange(60).reshape(5, 6, 2) % 7 < 3  # in C order
        rles = mask.encode(pixels)
        return [
            coco.getAnnIds(image, None, None, False),
            coco.get_ann_ids(cat_ids=[1], area_rng=[0, 900]),
            coco.get_cat_ids(["class 3"]),
            coco.get_img_ids(),
            coco.getAnns(catIds=44),
            coco.load_imgs(np.int64(image)),
            coco.loadCats(),
            dict(coco),
            coco.loadRes(results, min_score=0.5).getAnnIds(),
            [rles, mask.area(rles), mask.decode(rles), mask.toBbox(rles), mask.merge(rles, 1)],
            mask.iou(rles, rles, iscrowd=[0, 1]),
            [mask.segmToRle(each, 6, 5) for each in ([[0, 0, 4, 0, 4, 4]], rles[0])],
            mask.segmToRle({"size": [5, 6], "counts": [3, 20, 7]}, 6, 5),
        ]

    assert_identical(*(moves(library, *random_coco(1)) for library in (ours, theirs)))


@pytest.mark.parametrize("in_steps", [False, True])
def test_scoring_masks_keeps_the_callers_polygons(in_steps):
    truth, results = random_coco(1, "mask")
    before = json.dumps([each["segmentation"] for each in truth["annotations"]])
    assert "[[" in before
    coco = ours.COCO(truth)
    evaluator = ours.COCOeval_faster(coco, coco.loadRes(results))
    if in_steps:
        evaluator.computeIoU = lambda *cell: ours.COCOeval_faster.computeIoU(evaluator, *cell)
    evaluator.run()
    assert json.dumps([each["segmentation"] for each in truth["annotations"]]) == before
    assert_close(numbers(evaluator), numbers(scored(theirs, *random_coco(1, "mask"), "segm")))


@pytest.mark.parametrize("files", [False, True])
def test_poses_without_num_keypoints_are_scored(saved, files):
    truth, results = random_coco(1, "keypoints")
    expected = numbers(scored(theirs, *copy.deepcopy((truth, results)), "keypoints"))
    for annotation in truth["annotations"]:
        del annotation["num_keypoints"]
    found = scored(ours, saved("t.json", truth) if files else truth, results, "keypoints")
    assert_close(numbers(found), expected)


def test_the_recall_at_a_cap_that_is_not_set_is_undefined():
    sides = *random_federated(1, "bbox"), "bbox", {"lvis_style": True}, {"maxDets": [300]}
    found, expected = (scored(library, *sides).stats_as_dict for library in (ours, theirs))
    assert_close(found, expected | {"AR_second": -1, "AR_third": -1})


@pytest.mark.parametrize(
    "move",
    [
        lambda: ours.COCOeval_faster(extra_calc=True),
        lambda: ours.COCOeval_faster(iouType="keypoints", use_area=False),
        lambda: ours.COCOeval_faster(iouType="keypoints_crowd"),
        lambda: ours.COCOeval_faster().extended_metrics,
        lambda: ours.COCOeval_faster().compute_mIoU(),
        lambda: ours.COCOeval_faster().compute_mAUC(),
        lambda: ours.COCO().to_dict(separate_fn=True),
        lambda: ours.mask.rleToBoundary({}),
        lambda: importlib.import_module("snellen.faster_coco_eval.extra").Curves,
    ],
)
def test_what_is_not_supported_says_so(move):
    with pytest.raises(NotImplementedError, match="use faster-coco-eval itself"):
        move()

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen
from snellen.detection import Evaluator
from tests.detection.generated import per_image, random_coco
from tests.detection.reference import assert_same, evaluate, pycocotools_run

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


def batched(seed=0, geometry="box", images=9):
    """The whole result, and the same data as a dictionary for each image, with corners."""
    truth, results = random_coco(seed, geometry, images)
    for record in truth["annotations"] + results:
        if "bbox" in record:  # so that corners, in any float type, hold them exactly
            record["bbox"] = np.round(record["bbox"]).tolist()
    sides = [per_image(truth, side, geometry) for side in (truth["annotations"], results)]
    for image in sides[0] + sides[1]:
        if "boxes" in image:
            image["boxes"][:, 2:] += image["boxes"][:, :2]
    return truth, results, *sides


def verdict(result):
    return result.metrics, result.signature


def without_ids(images):
    return [{key: value for key, value in image.items() if key != "image_id"} for image in images]


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
@settings(max_examples=settings().max_examples // 5)
@given(
    st.integers(0, 999),
    st.permutations(range(9)),
    st.integers(1, 9),
    st.integers(1, 4),
    st.booleans(),
)
def test_any_order_batching_and_merging(
    monkeypatch, geometry, seed, order, size, parts, holds_truth
):
    monkeypatch.setattr("snellen.core.evaluator.MOST_WAITING", 2000)
    truth, results, targets, outputs = batched(seed, geometry)
    # The generated truth may have a box of four zeros, which is no padding.
    source = {"truth": truth} if holds_truth else {"truth_box_format": "xyxy"}
    evaluators = [Evaluator(geometry=geometry, **source) for _ in range(parts)]
    for turn, start in enumerate(range(0, 9, size)):
        sides = [[side[i] for i in order[start : start + size]] for side in (targets, outputs)]
        evaluators[turn % parts].update(*sides[holds_truth:])
    first, *others = pickle.loads(pickle.dumps(evaluators))
    assert verdict(first.merge(*others).compute()) == verdict(
        evaluate(truth, results, geometry=geometry)
    )


def test_a_loop_with_the_truths_path_gets_the_official_numbers(saved):
    truth, results, _, outputs = batched()
    evaluator = Evaluator(truth=saved("truth.json", truth))
    for output in outputs:
        evaluator.update(without_ids([output]), ids=np.array([output["image_id"]]))
    assert_same(evaluator.compute(), pycocotools_run(truth, results))


def test_outputs_by_id_and_copies():
    truth, results, _, outputs = batched()
    evaluator = Evaluator(truth=truth)
    evaluator.update({output.pop("image_id"): output for output in outputs[:4]})
    earlier = copy.copy(evaluator)
    evaluator.update(outputs[4:])
    assert verdict(evaluator.compute()) == verdict(evaluate(truth, results))
    assert earlier.compute().counts["image"] == 4


def test_named_and_unnamed_classes_merge():
    truth, results, targets, outputs = batched()
    named, unnamed = Evaluator(truth=truth), Evaluator()
    named.update(outputs[:4])
    unnamed.update(targets[4:], outputs[4:])
    assert unnamed.merge(named).compute().per_class == evaluate(truth, results).per_class


def test_labels_are_not_rounded_by_a_neighbour_of_another_type():
    torch = pytest.importorskip("torch")
    image = {"boxes": torch.tensor([[1, 1, 9, 9]]), "labels": torch.tensor([1001])}
    empty = {"boxes": torch.zeros(0, 4), "labels": torch.zeros(0, dtype=torch.bfloat16)}
    assert list(evaluate([image, empty], [image | {"scores": [1]}, empty]).per_class) == ["1001"]


def test_coco_results_batch_by_batch():
    truth, results, *_ = batched()
    evaluator = Evaluator(truth=truth)
    for image in truth["images"]:
        evaluator.update([r for r in results if r["image_id"] == image["id"]], ids=[image["id"]])
    assert evaluator.compute().to_dict() == evaluate(truth, results).to_dict()


def test_part_of_a_held_truth_is_scored_with_a_note():
    truth, results, _, outputs = batched()
    evaluator = Evaluator(truth=truth)
    evaluator.update(outputs[:4])
    result, ids = evaluator.compute(), [output["image_id"] for output in outputs[:4]]
    assert verdict(result) == verdict(evaluate(truth, results, only_images=ids))
    assert "Only 4 of the ground truth's 9 images" in result.notes[-1]


def test_compute_repeats_continues_and_resets():
    truth, results, targets, outputs = batched()
    evaluator = Evaluator()
    assert evaluator
    evaluator.update(targets[:4], outputs[:4])
    early = evaluator.compute()
    assert verdict(evaluator.compute()) == verdict(early)
    evaluator.update([], [])
    evaluator.update(targets[4:], outputs[4:])
    assert verdict(evaluator.compute()) == verdict(evaluate(truth, results))
    evaluator.reset()
    evaluator.update(targets[:4], outputs[:4])
    assert verdict(evaluator.compute()) == verdict(early)


def test_samples_without_ids_are_numbered_as_they_arrive():
    *_, targets, outputs = batched()
    targets, outputs = without_ids(targets), without_ids(outputs)
    one, other = Evaluator(), Evaluator()
    for evaluator, part in ((one, slice(2)), (one, slice(2, 5)), (other, slice(5, 9))):
        evaluator.update(targets[part], outputs[part])
    assert list(one.merge(other).compute().tally.ids) == list(range(9))
    assert verdict(one.compute()) == verdict(evaluate(targets, outputs))
    with pytest.raises(snellen.InputError, match="Some batches have ids"):
        one.update(targets[:1], outputs[:1], ids=[77])


@pytest.mark.parametrize("holds_truth", [False, True])
def test_repeats(holds_truth):
    truth, results, targets, outputs = batched()
    evaluator = Evaluator(truth=truth if holds_truth else None)

    def update(rows, **change):
        sides = [targets[row] for row in rows], [outputs[row] | change for row in rows]
        evaluator.update(*sides[holds_truth:])

    update([0, 1, 2, 1])
    update([2, 3, 4, 5, 6, 7, 8, 0])
    with pytest.raises(snellen.InputError, match=r"different predictions[\s\S]*reset\(\)"):
        update([1], boxes=outputs[1]["boxes"] + 1e-6)
    assert verdict(evaluator.compute()) == verdict(evaluate(truth, results))


def test_a_repeated_id_with_other_truth_is_refused():
    *_, targets, outputs = batched()
    one, other = Evaluator(), Evaluator()
    one.update(targets[:1], outputs[:1], ids=[5])
    other.update(targets[1:2], outputs[1:2], ids=[5])
    with pytest.raises(snellen.InputError, match="Image 5 came twice, with different ground truth"):
        one.merge(other)
    with pytest.raises(snellen.InputError, match="different ground truth"):
        one.update(targets[1:2], outputs[1:2], ids=["5"])


def test_merging_keeps_the_copy_that_came_earliest_in_its_stream():
    truth, results, targets, outputs = batched()
    padded, original = Evaluator(), Evaluator()
    padded.update(
        [*targets[2:], targets[1]],
        [*outputs[2:], outputs[0] | {"image_id": targets[1]["image_id"]}],
    )
    original.update(targets[:2], outputs[:2])
    assert verdict(padded.merge(original).compute()) == verdict(evaluate(truth, results))


def test_unlike_evaluators_and_class_lists_do_not_merge():
    with pytest.raises(snellen.InputError, match="detections: 1,10,100 against 5"):
        Evaluator().merge(Evaluator(max_detections=5))
    truth, results, *_ = batched()
    evaluator = Evaluator()
    evaluator.update(truth, results)
    renamed = {"images": [{"id": -1}], "annotations": [], "categories": [{"id": 1, "name": "dog"}]}
    with pytest.raises(snellen.InputError, match="one list of classes"):
        evaluator.update(renamed, [])
    assert evaluator.compute().to_dict() == evaluate(truth, results).to_dict()


@pytest.mark.parametrize(
    ("geometry", "change"),
    [
        ("box", {"scores": [np.nan]}),
        ("box", {"boxes": [[9, 9, 1, 1]]}),
        ("box", {"labels": [2]}),
        ("box", {"image_id": 123456}),
        ("mask", {"masks": np.ones((1, 5, 5), bool)}),
        ("keypoints", {"keypoints": np.ones((1, 5, 3))}),
    ],
)
def test_a_refused_batch_leaves_the_evaluator_as_it_was(geometry, change):
    truth, results, _, outputs = batched(0, geometry)
    evaluator = Evaluator(truth=truth, geometry=geometry)
    evaluator.update(outputs[2:])
    one_row = {key: value[:1] if np.ndim(value) else value for key, value in outputs[1].items()}
    with pytest.raises(snellen.InputError):
        evaluator.update([one_row | change])
    evaluator.update(outputs[:2])
    assert verdict(evaluator.compute()) == verdict(evaluate(truth, results, geometry=geometry))


def test_an_interrupted_compute_can_be_repeated():
    truth, results, targets, outputs = batched()
    stops = [KeyboardInterrupt]

    def progress(label, fraction):
        if stops:
            raise stops.pop()

    evaluator = Evaluator(progress=progress)
    evaluator.update(targets, outputs)
    with pytest.raises(KeyboardInterrupt):
        evaluator.compute()
    assert verdict(evaluator.compute()) == verdict(evaluate(truth, results))


def test_arrays_are_copied():
    truth, results, targets, outputs = batched()
    evaluator = Evaluator()
    for pair in zip(targets, outputs, strict=True):
        evaluator.update(*pair)
        for value in (*pair[0].values(), *pair[1].values()):
            np.asarray(value).fill(0)
    assert verdict(evaluator.compute()) == verdict(evaluate(truth, results))


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_tensors_with_gradients_are_read_and_let_go(geometry, dtype):
    torch = pytest.importorskip("torch")

    def tensor(key, value):
        value = torch.as_tensor(value)
        if key == "masks":
            value = 0.1 + 0.8 * value[:, None]  # probabilities, as Mask R-CNN gives them
        return (
            value.to(getattr(torch, dtype)).requires_grad_() if value.is_floating_point() else value
        )

    sides = [
        [{k: tensor(k, v) for k, v in one.items()} for one in side]
        for side in batched(0, geometry)[2:]
    ]
    exact = [
        [{k: np.array(v.tolist()).reshape(v.shape) for k, v in one.items()} for one in side]
        for side in sides
    ]
    evaluator = Evaluator(geometry=geometry)
    evaluator.update(*sides)
    watched = [weakref.ref(value) for side in sides for one in side for value in one.values()]
    del sides
    gc.collect()
    assert not any(reference() is not None for reference in watched)
    assert verdict(evaluator.compute()) == verdict(evaluate(*exact, geometry=geometry))


def test_a_result_flattens_for_loggers():
    image = {"boxes": [[10, 10, 60, 60]], "labels": [0]}
    result = evaluate(
        [image], [image | {"scores": [1]}], classes=["cat", "dog"], metrics=["AR1", "ARs"]
    )
    assert result.flatten() == {"AR1": 1.0}
    assert result.flatten("val/", per_class=True) == {"val/AR1": 1.0, "val/AR1/cat": 1.0}
    assert dict(result) == {"AR1": 1.0, "ARs": None}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_optional_keys_may_be_in_some_batches_only(order):
    plain = {"labels": [1], "boxes": [[0, 0, 9, 9]]}
    stated = {"labels": [1, 1], "boxes": [[0, 0, 9, 9], [20, 20, 29, 29]], "iscrowd": [0, 1]}
    stated |= {"area": [10_000, 81], "width": 640, "height": 480}
    evaluator = Evaluator()
    for position in order:
        evaluator.update([(plain, stated)[position]], [plain | {"scores": [0.9]}])
    result = evaluator.compute()
    assert (result["AR100"], result["ARs"], result["ARm"], result["ARl"]) == (1, 1, None, 1)

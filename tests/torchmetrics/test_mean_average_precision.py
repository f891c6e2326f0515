import inspect
import json
from collections import defaultdict

import pytest
import torch

import snellen
from snellen.torchmetrics import MeanAveragePrecision
from tests.torchmetrics.batches import random_images, with_ids


def computed(metric, predictions, targets, size=5):
    for start in range(0, len(targets), size):
        metric.update(predictions[start : start + size], targets[start : start + size])
    return metric.compute()


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-7)


def one_image(boxes, scores=None, **more):
    image = {"boxes": torch.tensor(boxes).float(), "labels": torch.zeros(len(boxes), dtype=int)}
    return [image | more | ({} if scores is None else {"scores": torch.tensor(scores)})]


def test_the_arguments_are_the_originals(original):
    def positional(kind):
        parameters = inspect.signature(kind.__init__).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]

    assert positional(MeanAveragePrecision) == positional(original)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"box_format": "xywh", "class_metrics": True},
        {"box_format": "cxcywh", "extended_summary": True},
        {"average": "micro", "class_metrics": True, "extended_summary": True},
        {"iou_thresholds": [0.75, 0.3], "rec_thresholds": [0.1, 0.5, 1], "extended_summary": True},
        {"max_detection_thresholds": [100, 2, 2], "extended_summary": True},
        {"iou_type": "segm", "class_metrics": True, "extended_summary": True},
        {"iou_type": ("bbox", "segm"), "class_metrics": True},
    ],
    ids=str,
)
def test_equals_the_original(original, arguments, seed):
    layout = arguments.get("box_format", "xyxy")
    images = random_images(seed, masks="iou_type" in arguments, stated=seed % 2, box_format=layout)
    ours = computed(MeanAveragePrecision(**arguments), *images)
    assert_same(ours, computed(original(**arguments), *images))
    assert 0 < next(iter(ours.values())) < 1


def test_equals_the_original_on_coco(original, public_data):
    folder = public_data / "detection/coco-val2014-100"
    truth = json.loads((folder / "truth.json").read_text())
    results = json.loads((folder / "boxes.json").read_text())

    def images(records, **fields):
        by_image = defaultdict(list)
        for record in records:
            by_image[record["image_id"]].append(record)
        fields |= {"boxes": "bbox", "labels": "category_id"}
        return [
            {
                key: torch.tensor([record[field] for record in by_image[image["id"]]])
                for key, field in fields.items()
            }
            for image in truth["images"]
        ]

    sides = (
        images(results, scores="score"),
        images(truth["annotations"], area="area", iscrowd="iscrowd"),
    )
    ours = computed(MeanAveragePrecision("xywh"), *sides)
    assert_same(ours, computed(original("xywh"), *sides))


@pytest.mark.filterwarnings("ignore:The ``compute`` method")
@pytest.mark.parametrize("empty", ["predictions", "targets", "both", "no images"])
def test_empty_sides_equal_the_original(original, empty):
    box = [[10, 10, 60, 60]]
    predictions = one_image(box, [0.5]) if empty == "targets" else one_image([], [])
    targets = one_image(box if empty == "predictions" else [])
    if empty == "no images":
        predictions = targets = []
    ours = computed(MeanAveragePrecision(class_metrics=True), predictions, targets)
    theirs = computed(original(class_metrics=True), predictions, targets)
    assert_same({key: ours[key] for key in theirs}, theirs)


def test_forward_gives_the_batch_and_keeps_the_whole(original):
    predictions, targets = random_images(0)
    ours, theirs = MeanAveragePrecision(), original()
    for part in (slice(0, 6), slice(6, 12)):
        batch = predictions[part], targets[part]
        assert_same(ours(*batch), theirs(*batch))
    assert_same(ours.compute(), theirs.compute())


def test_map_is_at_the_largest_cap_where_the_original_gives_minus_one(original):
    images = random_images(0)
    caps = {"max_detection_thresholds": [1, 10, 300]}
    assert computed(original(**caps), *images)["map"] == -1
    assert (
        computed(MeanAveragePrecision(**caps), *images)["map"]
        == computed(original(), *images)["map"]
    )


def test_masks_on_an_image_without_objects_are_false_where_the_original_skips_them(original):
    found = {"masks": torch.ones(1, 8, 8, dtype=bool), "labels": torch.tensor([0])}
    nothing = {key: value[:0] for key, value in found.items()}
    predictions = [found | {"scores": torch.tensor([score])} for score in (0.5, 0.9)]
    assert computed(original(iou_type="segm"), predictions, [found, nothing])["map"] == 1
    ours = computed(MeanAveragePrecision(iou_type="segm"), predictions, [found, nothing])
    assert ours["map"] == 0.5


def test_boxes_in_fractions_have_no_size_bands(original):
    box = [[0.1, 0.1, 0.6, 0.6]]
    images = one_image(box, [0.5]), one_image(box)
    ours = computed(MeanAveragePrecision(), *images)
    assert (ours["map"], ours["map_small"]) == (1, -1)
    assert_same(
        computed(MeanAveragePrecision(normalized=False), *images), computed(original(), *images)
    )


def test_an_image_with_an_id_counts_once_unless_ids_are_not_used(original):
    predictions, targets = random_images(0)
    padded = predictions + predictions[:3], with_ids(targets) + with_ids(targets)[:3]
    assert_same(
        computed(MeanAveragePrecision(), *padded), computed(original(), predictions, targets)
    )
    unnamed = MeanAveragePrecision(use_image_ids=False)
    assert_same(computed(unnamed, *padded), computed(original(), *padded))


def test_the_result_can_be_saved(tmp_path):
    metric = MeanAveragePrecision()
    values = computed(metric, *random_images(0))
    metric.result().save(tmp_path / "a.run")
    assert snellen.load(tmp_path / "a.run")["AR100"] == pytest.approx(values["mar_100"].item())


@pytest.mark.parametrize(
    "arguments",
    [
        {"box_format": "yxyx"},
        {"iou_type": "mask"},
        {"iou_type": ()},
        {"iou_thresholds": [50]},
        {"rec_thresholds": [1, 0]},
        {"max_detection_thresholds": [100]},
        {"average": "weighted"},
        {"backend": "fast"},
        {"class_metric": True},
        {"dist_sync_fn": print},
    ],
    ids=str,
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(snellen.InputError, match=next(iter(arguments))):
        MeanAveragePrecision(**arguments)


def test_swapped_sides_are_refused_with_this_classs_order():
    predictions, targets = random_images(0)
    with pytest.raises(snellen.InputError, match=r"update\(preds, target\)"):
        MeanAveragePrecision().update(targets, predictions)


def test_settings_can_be_assigned_until_the_first_batch():
    target = {"boxes": torch.tensor([[0.0, 0, 10, 10]]), "labels": torch.tensor([0])}
    prediction = target | {"boxes": torch.tensor([[0.0, 0, 10, 4]]), "scores": torch.ones(1)}
    metric = MeanAveragePrecision()
    metric.iou_thresholds = [0.3]
    metric.max_detection_thresholds = [1, 10, 500]
    metric.update([prediction], [target | {"image_id": None}])
    assert metric.compute()["mar_500"] == 1
    with pytest.raises(snellen.InputError, match="after reset"):
        metric.iou_thresholds = [0.5]
    metric.reset()
    metric.iou_thresholds = [0.5]
    metric.update([prediction], [target])
    assert metric.compute()["mar_500"] == 0

import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from transformers.models.detr.modeling_detr import DetrObjectDetectionOutput

import snellen
from snellen.transformers import DetectionMetrics, SemanticMetrics

KEPT_APART = {"eval_do_concat_batches": False}
BY_BATCH = {"batch_eval_metrics": True}
SIZES = [(240, 320), (400, 200), (150, 150), (300, 500), (240, 320)]


def trainer_of(model, data, metrics, folder, collate=None, size=2, alone=False, **arguments):
    arguments = transformers.TrainingArguments(
        folder,
        per_device_eval_batch_size=size,
        remove_unused_columns=False,
        report_to="none",
        use_cpu=True,
        disable_tqdm=True,
        **arguments,
    )
    hooks = {"compute_metrics": metrics} if alone else metrics.hooks
    return transformers.Trainer(model, arguments, collate, eval_dataset=data, **hooks)


def logged_metrics(trainer, names):
    logged = trainer.evaluate()
    return {name: logged[f"eval_{name}"] for name in names}


def scenes():
    """COCO annotations of every size band, and a prediction near each, in original pixels."""
    random = np.random.default_rng(0)
    objects, results = [], []
    for image in range(len(SIZES)):
        for side in (20, 36, 42, 70, 110, 125):
            box = np.array([*random.uniform(5, 20, 2), side, side])
            common = {"image_id": image + 10, "category_id": int(random.integers(2))}
            more = {"id": len(objects) + 1, "area": 0.7 * side**2, "iscrowd": 0}
            objects.append(common | more | {"bbox": box.tolist()})
            moved = box + random.normal(0, side / 14, 4)
            results.append(common | {"bbox": moved.tolist(), "score": random.uniform(0.1, 0.9)})
    return objects, results


def processed(processor):
    objects, _ = scenes()
    items = []
    for key, size in enumerate(SIZES, 10):
        own = {"image_id": key, "annotations": [one for one in objects if one["image_id"] == key]}
        inputs = processor(np.zeros((*size, 3), np.uint8), annotations=own, return_tensors="pt")
        items.append({"pixel_values": inputs["pixel_values"][0], "labels": inputs["labels"][0]})
    return items


def collate(items):
    """Pads at the right and the bottom, and leaves the labels as they are."""
    pixels = torch.zeros(len(items), 3, 128, 128)
    for padded, item in zip(pixels, items, strict=True):
        _, height, width = item["pixel_values"].shape
        padded[:, :height, :width] = item["pixel_values"]
    return {"pixel_values": pixels, "labels": [item["labels"] for item in items]}


class KnownDetector(torch.nn.Module):
    """Gives the results of ``scenes`` in DETR's form, in the frame of the labels."""

    def forward(self, pixel_values, labels):
        objects, results = scenes()
        logits, boxes = [], []
        for image in labels:
            key = image["image_id"].item()
            first = next(one["bbox"] for one in objects if one["image_id"] == key)
            scales = (image["boxes"][0, 2:] / torch.tensor(first[2:])).repeat(2)
            own = [one for one in results if one["image_id"] == key]
            chances = torch.full((len(own), 3), 1e-12)
            for row, one in zip(chances, own, strict=True):
                row[one["category_id"]], row[2] = one["score"], 1 - one["score"]
            logits.append(chances.log())
            centred = torch.tensor([one["bbox"] for one in own])
            centred[:, :2] += centred[:, 2:] / 2
            boxes.append(centred * scales)
        return DetrObjectDetectionOutput(
            loss=torch.tensor(0.0), logits=torch.stack(logits), pred_boxes=torch.stack(boxes)
        )


def by_pycocotools():
    objects, results = scenes()
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": key + 10} for key in range(len(SIZES))],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": objects,
    }
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    names = ["AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl"]
    return dict(zip(names, evaluation.stats, strict=True))


PROCESSORS = {
    "stretched": {"size": {"height": 96, "width": 128}},
    "shortest edge": {"size": {"shortest_edge": 64, "longest_edge": 128}},
    "padded": {
        "size": {"max_height": 128, "max_width": 128},
        "pad_size": {"height": 128, "width": 128},
    },
}


def processor_of(kind="padded"):
    return transformers.DetrImageProcessorPil(**PROCESSORS[kind])


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"size": 3},
        KEPT_APART,
        BY_BATCH,
        KEPT_APART | {"alone": True, "size": 5},
        BY_BATCH | {"alone": True, "size": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", PROCESSORS)
def test_detection_equals_pycocotools_in_the_original_pixels(kind, arguments, tmp_path):
    processor = processor_of(kind)
    metrics = DetectionMetrics(processor)
    trainer = trainer_of(
        KnownDetector(), processed(processor), metrics, tmp_path, collate, **arguments
    )
    expected = by_pycocotools()
    assert min(expected.values()) > 0 and expected["AP"] < 1
    for _ in range(2):
        assert logged_metrics(trainer, expected) == pytest.approx(expected, abs=1e-9)
    assert list(metrics.result.tally.ids) == [10, 11, 12, 13, 14]


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("arguments", [{}, KEPT_APART, BY_BATCH], ids=str)
def test_labels_that_trainer_joined_or_cut_are_refused(arguments, size, tmp_path):
    processor = processor_of()
    metrics = DetectionMetrics(processor)
    trainer = trainer_of(
        KnownDetector(),
        processed(processor),
        metrics,
        tmp_path,
        collate,
        size,
        alone=True,
        **arguments,
    )
    with pytest.raises(snellen.InputError, match=r"metrics\.hooks"):
        trainer.evaluate()


def test_a_processor_that_did_not_make_the_labels_is_refused(tmp_path):
    metrics = DetectionMetrics(transformers.DetrImageProcessorPil())
    data = processed(processor_of())
    trainer = trainer_of(KnownDetector(), data, metrics, tmp_path, collate, **BY_BATCH)
    with pytest.raises(snellen.InputError, match="Set size= on the processor"):
        trainer.evaluate()


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("family", ["Detr", "ConditionalDetr"])
def test_real_detectors_give_every_query_a_score(family, tmp_path):
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1], out_features=["stage2"]
    )
    config = getattr(transformers, f"{family}Config")(
        backbone_config=backbone,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_ffn_dim=8,
        decoder_ffn_dim=8,
        num_queries=10,
        id2label={0: "cat", 1: "dog (big)"},
    )
    model = getattr(transformers, f"{family}ForObjectDetection")(config)
    processor = getattr(transformers, f"{family}ImageProcessorPil")(**PROCESSORS["padded"])
    metrics = DetectionMetrics(processor, classes=config.id2label, per_class=True)
    logged = trainer_of(
        model, processed(processor), metrics, tmp_path, collate, **KEPT_APART
    ).evaluate()
    assert {"eval_AP", "eval_AP_cat", "eval_AP_dog _big_"} <= logged.keys()
    # DETR scores each query's best class. The other scores each query and class.
    assert metrics.result.counts["prediction"] == len(SIZES) * (10 if family == "Detr" else 20)


@pytest.mark.parametrize("arguments", [{}, KEPT_APART, BY_BATCH], ids=str)
def test_segformers_small_logits_give_what_its_own_post_processing_gives(arguments, tmp_path):
    torch.manual_seed(0)
    config = transformers.SegformerConfig(
        num_labels=3, hidden_sizes=[8, 8, 10, 8], depths=[1] * 4, decoder_hidden_size=8
    )
    model = transformers.SegformerForSemanticSegmentation(config).eval()
    pixels, labels = torch.randn(5, 3, 64, 96), torch.randint(3, (5, 64, 96))
    labels[:, :4] = 255
    with torch.no_grad():
        outputs = model(pixels)
    assert outputs.logits.shape[2:] == (16, 24)
    processor = transformers.SegformerImageProcessorPil()
    maps = torch.stack(processor.post_process_semantic_segmentation(outputs, [(64, 96)] * 5))
    assert len(maps.unique()) > 1
    expected = snellen.semantic.evaluate(labels, maps, classes=3).flatten()

    data = [
        {"pixel_values": one, "labels": other} for one, other in zip(pixels, labels, strict=True)
    ]
    trainer = trainer_of(model, data, SemanticMetrics(classes=3), tmp_path, alone=True, **arguments)
    assert logged_metrics(trainer, expected) == pytest.approx(expected, abs=1e-4)


def test_an_image_without_objects_and_placeholder_ids():
    processor = processor_of()
    empty = {"image_id": 10, "annotations": []}
    inputs = processor(np.zeros((50, 70, 3), np.uint8), annotations=empty, return_tensors="pt")
    labels = [processed(processor)[0]["labels"], inputs["labels"][0]]
    outputs = KnownDetector()(None, labels[:1] * 2)
    evaluation = transformers.EvalPrediction((outputs.logits, outputs.pred_boxes), labels)
    with pytest.raises(snellen.InputError, match="came twice"):
        DetectionMetrics(processor)(evaluation)
    metrics = DetectionMetrics(processor, use_image_ids=False)
    assert 0 < metrics(evaluation)["AP"] < 1
    assert metrics.result.counts == {"image": 2, "class": 2, "object": 6, "prediction": 12}


def test_logits_that_are_not_finite_warn_or_are_refused():
    processor = processor_of()
    labels = [processed(processor)[0]["labels"]]
    outputs = KnownDetector()(None, labels)
    logits = outputs.logits.clone()
    logits[0, 0] = float("nan")
    metrics = DetectionMetrics(processor)
    with pytest.warns(snellen.InputWarning, match="logits of 1 image"):
        metrics.take_batch((logits, outputs.pred_boxes), labels)
    metrics = DetectionMetrics(processor, invalid="refuse")
    with pytest.raises(snellen.InputError, match="logits of 1 image"):
        metrics.take_batch((logits, outputs.pred_boxes), labels)


def evaluate_uneven_images(folder, **arguments):
    """One image has fewer objects than the others."""
    processor = processor_of()
    data = processed(processor)
    for key in ("boxes", "class_labels", "area", "iscrowd"):
        data[2]["labels"][key] = data[2]["labels"][key][:3]
    metrics = DetectionMetrics(processor)
    trainer = trainer_of(KnownDetector(), data, metrics, folder, collate, **arguments)
    report = {"AP": trainer.evaluate()["eval_AP"], "signature": metrics.result.signature}
    return trainer.args.process_index, report


def test_two_ranks_give_what_one_gives(tmp_path):
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    command = [sys.executable, *launch, "-m", "tests.frameworks.test_transformers", tmp_path]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2], timeout=300)
    _, expected = evaluate_uneven_images(tmp_path)
    for rank in range(2):
        assert json.loads((tmp_path / f"rank-{rank}.json").read_text()) == expected


if __name__ == "__main__":
    rank, report = evaluate_uneven_images(sys.argv[1], ddp_backend="gloo")
    Path(sys.argv[1], f"rank-{rank}.json").write_text(json.dumps(report))

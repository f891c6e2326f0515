import json

import numpy as np
import pytest

import snellen
from snellen import InputError
from snellen.analysis import states
from tests.every_task import module_of, samples_of


def fed(**options):
    evaluator = snellen.detection.Evaluator(**options)
    evaluator.update(*samples_of("detection", 4), ids=[7, 3, 5, 1])
    return evaluator


def test_an_empty_state_empties_an_evaluator():
    evaluator = fed()
    evaluator.load_state_dict(snellen.detection.Evaluator().state_dict())
    with pytest.raises(InputError, match="nothing to score"):
        evaluator.compute()


def test_each_samples_place_in_its_stream_is_kept():
    """Of two copies of a sample, the one that came earlier in its own stream counts."""
    late, early, restored = (snellen.regression.Evaluator() for _ in range(3))
    late.update([0, 0, 0], [1, 1, 7], ids=["b", "c", "a"])
    early.update([0, 0], [1, 1], ids=["d", "a"])
    restored.load_state_dict(late.state_dict())
    assert restored.merge(early).compute()["MAE"] == 1


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (lambda: fed(protocol="voc12"), "protocol: voc12 against coco"),
        (lambda: fed(max_detections=[5]), "max_detections: 5 against 1,10,100"),
        (lambda: fed(box_format="xywh"), "box_format: xywh against"),
        (lambda: fed(metrics="AP"), "metrics: AP against"),
        (snellen.regression.Evaluator, "task: regression against detection"),
    ],
)
def test_a_state_of_other_options_is_refused(other, words):
    evaluator = fed()
    before = evaluator.state_dict()
    with pytest.raises(InputError, match=words):
        evaluator.load_state_dict(other().state_dict())
    assert evaluator.state_dict() == before


def test_a_damaged_state_is_refused(monkeypatch):
    evaluator = fed()
    state = evaluator.state_dict()
    samples = json.loads(state["samples"])
    fewer_ids = samples | {"tally": samples["tally"] | {"ids": [7, 3, 5]}}
    no_classes = samples | {"tally": samples["tally"] | {"classes": []}}
    damages = [{"samples": json.dumps(each)} for each in (fewer_ids, no_classes, {})]
    damages += [{"samples": "{"}, {"settings": "{}"}, {"arrays": {}}]
    for name, content in state["arrays"].items():
        damages.append({"arrays": state["arrays"] | {name: content[:-1]}})
    changed = state["arrays"] | {"0.npy": state["arrays"]["0.npy"][:-8] + bytes(8)}
    with pytest.raises(InputError, match="checksum"):
        evaluator.load_state_dict(state | {"arrays": changed})
    monkeypatch.setattr(states, "_checksum", lambda *_: state["checksum"])  # as if it were renewed
    for damage in damages:
        with pytest.raises(InputError, match="The state is damaged"):
            evaluator.load_state_dict(state | damage)
    for wrong in ({"evaluator": state}, None):
        with pytest.raises(InputError, match="not an evaluator's state"):
            evaluator.load_state_dict(wrong)
    with pytest.raises(InputError, match="format 99"):
        evaluator.load_state_dict(state | {"format": 99})
    assert evaluator.state_dict() == state


def holding_truth(truth, ids=range(4)):
    held = [sample | {"image_id": key} for sample, key in zip(truth, ids, strict=True)]
    return snellen.detection.Evaluator(truth=held)


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_a_state_resumes_only_under_the_truth_that_it_was_taken_under():
    truth, predictions = samples_of("detection", 4)
    moved = [*truth[:3], truth[3] | {"boxes": truth[3]["boxes"] + 1}]
    first = holding_truth(truth)
    first.update(predictions[:2], ids=[0, 1])
    others = holding_truth(moved), holding_truth(truth[:3], range(3)), snellen.detection.Evaluator()
    for other in others:
        with pytest.raises(InputError, match="truth: #"):
            other.load_state_dict(first.state_dict())
    with pytest.raises(InputError, match="truth for the same ids"):
        first.merge(holding_truth(moved))

    resumed = holding_truth(truth[::-1], [3, 2, 1, 0])
    resumed.load_state_dict(first.state_dict())
    resumed.update(predictions[2:], ids=[2, 3])
    assert resumed.compute().metrics == snellen.detection.evaluate(truth, predictions).metrics


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_evaluators_that_hold_the_truth_of_other_images_merge():
    truth, predictions = samples_of("detection", 4)
    first, second = holding_truth(truth[:2], [0, 1]), holding_truth(truth[2:], [2, 3])
    first.update(predictions[:2], ids=[0, 1])
    second.update(predictions[2:], ids=[2, 3])
    whole = snellen.detection.evaluate(truth, predictions)
    assert first.merge(second).compute().metrics == whole.metrics


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_generation_resumes_and_merges_only_under_one_real_set():
    real, generated = map(np.array, samples_of("generation"))
    first = snellen.generation.Evaluator(truth=real)
    first.update(generated[:7])
    other = snellen.generation.Evaluator(truth=real + 1)
    with pytest.raises(InputError, match="content of truth"):
        other.load_state_dict(first.state_dict())
    with pytest.raises(InputError, match="content of truth"):
        other.merge(first)

    resumed = snellen.generation.Evaluator(truth=real[::-1])
    resumed.load_state_dict(first.state_dict())
    helper = snellen.generation.Evaluator()
    helper.update(None, generated[7:])
    whole = snellen.generation.evaluate(real, generated)
    assert resumed.merge(helper).compute().metrics == whole.metrics


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("form", [lambda mask: mask, lambda mask: dict.fromkeys(range(4), mask)])
@pytest.mark.parametrize("task", ["semantic", "overlap", "instances"])
def test_a_state_resumes_and_merges_only_within_the_same_masks(task, form):
    module, (truth, predictions) = module_of(task), samples_of(task, 4)
    mask = np.zeros(truth[0].shape, bool)
    mask[:, :15] = True
    first = module.Evaluator(within=form(mask))
    first.update(truth[:2], predictions[:2], ids=[0, 1])
    other = module.Evaluator(within=form(~mask))
    with pytest.raises(InputError, match="within"):
        other.load_state_dict(first.state_dict())
    with pytest.raises(InputError, match="within"):
        other.merge(first)

    resumed = module.Evaluator(within=form(mask.astype(np.uint8) * 255))
    resumed.load_state_dict(first.state_dict())
    resumed.update(truth[2:], predictions[2:], ids=[2, 3])
    assert resumed.compute().metrics == module.evaluate(truth, predictions, within=mask).metrics


def test_a_held_truths_polygons_are_compared():
    def holding(polygon):
        annotation = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 8, 8], "area": 32}
        truth = {
            "images": [{"id": 1, "width": 10, "height": 10}],
            "categories": [{"id": 1, "name": "sail"}],
            "annotations": [annotation | {"segmentation": [polygon]}],
        }
        return snellen.detection.Evaluator(truth=truth, geometry="mask")

    state = holding([0, 0, 8, 0, 8, 8]).state_dict()
    holding([0, 0, 8, 0, 8, 8]).load_state_dict(state)
    with pytest.raises(InputError, match="truth: #"):
        holding([0, 0, 0, 8, 8, 8]).load_state_dict(state)

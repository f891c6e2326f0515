"""No option can change a number without changing the signature, unless its role is input."""

import dataclasses

import pytest

from snellen import InputError
from snellen.core.options import Role, options_of
from snellen.core.registry import load_task
from snellen.tasks import TASKS
from tests.every_task import module_of, samples_of

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")

# A value other than the default, for each option that is not of the role input. An entry with a
# task's name comes before the others.
VALUES = {
    "alpha": 0.25,
    "argmax": True,
    "average_over": "truth",
    "batch_size": 3,
    "binary": True,
    "boundary_ratio": 0.1,
    "channels": "y",
    "class_agnostic": True,
    "components": True,
    "confusions": 2,
    "crop": 1,
    "data_range": 300,
    "device": "cpu",
    "downsample": True,
    "fourth_band": "drop",
    "geometry": "boundary",
    ("detection", "geometry"): "rotated",
    "ignore": 1,
    "invalid": "false",
    "iou": 0.7,
    "iou_thresholds": [0.3],
    "keypoint_sigmas": [0.1],
    "kid_subsets": 3,
    "labels": [1],
    "lpips_net": "vgg",
    "max_detections": [2],
    "neighbours": 2,
    "only_classes": [1],
    "polygons": True,
    "positive": 1,
    "recall_grid": "torchmetrics",
    "resize": True,
    "resize_truth": True,
    "size_bands": {"tiny": (0, 900)},
    "sizes": [5, 10],
    "smooth": 1,
    "spacing": [2, 3],
    "studies": True,
    "things": [9],
    "threshold": 2,
    "tolerance": 3,
    "top": [2],
    "truth_threshold": 2,
    "unit": "m",
}
COMPANIONS = {"boundary_ratio": "boundary", "keypoint_sigmas": "keypoints"}  # their geometry
OPTIONS = [
    pytest.param(task, name, field.metadata["role"], id=f"{task} {name}")
    for task in TASKS
    for name, field in load_task(task).options().items()
    if field.metadata["role"] is not Role.INPUT
]


@pytest.mark.parametrize("task", TASKS)
def test_rules_are_the_protocols_fields_and_no_others(task):
    task_type = load_task(task)
    protocol = next(iter(task_type.named_protocols().values()))
    rules = [field for field in dataclasses.fields(protocol) if field.name not in ("name", "about")]
    assert all(field.metadata["role"] is Role.RULE for field in rules)
    others = options_of(task_type.reading_type)
    assert others.keys() == {field.name for field in dataclasses.fields(task_type.reading_type)}
    assert not [name for name, field in others.items() if field.metadata["role"] is Role.RULE]


@pytest.mark.parametrize(("task", "name", "role"), OPTIONS)
def test_an_option_does_only_what_its_role_allows(task, name, role):
    given = {name: VALUES.get((task, name)) or VALUES[name]}
    evaluate, sides = module_of(task).evaluate, samples_of(task)
    plain = evaluate(*sides)
    if role is not Role.RULE:
        result = evaluate(*sides, **given)
        assert (result.metrics, result.per_class) == (plain.metrics, plain.per_class)
        assert result.signature == plain.signature
        return
    try:
        configured = load_task(task)(**given)
    except InputError:  # it needs another option beside it
        configured = load_task(task)(**given, geometry=COMPANIONS[name])
    assert configured.conditions().rules != load_task(task)().conditions().rules
    signature = configured.signature_of(plain.tally)
    assert name in signature and name not in plain.fields


@pytest.mark.parametrize("task", TASKS)
def test_threads_and_the_choice_of_metrics_change_no_number(task):
    evaluate, sides = module_of(task).evaluate, samples_of(task)
    plain = evaluate(*sides, threads=1)
    assert evaluate(*sides, threads=3).to_dict() == plain.to_dict()
    for name, value in plain.metrics.items():
        alone = evaluate(*sides, metrics=[name])
        assert (alone.metrics, alone.signature) == ({name: value}, plain.signature)

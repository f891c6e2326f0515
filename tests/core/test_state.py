import json

import pytest

import snellen
from snellen import InputError
from snellen.analysis import states
from tests.every_task import samples_of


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

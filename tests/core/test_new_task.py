import json
import sys

import pytest

import snellen
from snellen.tasks import TASKS
from tests.core import lengths


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(TASKS, "lengths", "errors of lengths")
    monkeypatch.setitem(sys.modules, "snellen.lengths", lengths)


def test_a_registered_task_has_a_command(registered, command, saved):
    files = saved("a.json", [1, 5]), saved("b.json", [1, 1])
    _, output, _ = command("lengths", *files, "--power", "2", "--scale", "2", "--json")
    found = json.loads(output)
    assert (found["metrics"], found["protocol"]) == ({"error": 5}, {"name": "plain", "power": 2})
    assert found["signature"].startswith("lengths:plain|power:2|rows:2|truth:")
    assert "the errors' exponent (default: 1)" in command("lengths", "--help")[1]
    assert "error  0.0000  mean error" in command("demo", "lengths")[1]


def test_infinity_is_text_in_json():
    result = lengths.Lengths().evaluate([1], [float("inf")])
    assert result.to_dict()["metrics"] == {"error": "inf"}


def test_batches_give_the_whole():
    evaluator = lengths.Evaluator()
    for value in range(12):
        evaluator.update([value], [0])
    whole = lengths.Lengths().evaluate(list(range(12)), [0] * 12)
    assert evaluator.compute().to_dict() == whole.to_dict()
    evaluator.reset()
    with pytest.raises(snellen.InputError, match="nothing to score"):
        evaluator.compute()

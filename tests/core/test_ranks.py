"""Real processes on gloo."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.detection.reference import evaluate
from tests.detection.test_evaluator import batched, verdict

pytest.importorskip("torch")
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=[2, 3])
def outcomes(request, tmp_path_factory):
    """What each scenario gave on each rank."""
    store = (tmp_path_factory.mktemp("ranks") / "store").as_uri()
    command = [sys.executable, "-m", "tests.core.ranks_worker", store]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    options = {"cwd": ROOT, "env": loopback, "stdout": subprocess.PIPE, "text": True}
    ranks = [
        subprocess.Popen([*command, str(r), str(request.param)], **options)
        for r in range(request.param)
    ]
    try:
        printed = [json.loads(rank.communicate(timeout=180)[0].splitlines()[-1]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    return {name: [one[name] for one in printed] for name in printed[0]}


@pytest.fixture(scope="module")
def whole():
    return list(verdict(evaluate(*batched(images=7)[:2])))


@pytest.mark.parametrize(
    "name", ["padded", "padded with other predictions", "twice", "uneven", "all on the last"]
)
def test_every_rank_gets_the_whole_result(outcomes, whole, name):
    assert outcomes[name] == [whole] * len(outcomes[name])


def test_some_ranks_may_evaluate_without_the_rest(outcomes, whole):
    assert outcomes["alone"][0] == whole and outcomes["group"][:2] == [whole, whole]
    assert all("not in the group" in message for message in outcomes["group"][2:])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nothing", "nothing to score"),
        ("no ids", "Pass ids="),
        ("clashing ids", "different ground truth"),
        ("unlike", "differ in class_agnostic"),
        ("failing", "Rank 1 could not"),
    ],
)
def test_a_fault_is_raised_on_every_rank(outcomes, name, words):
    assert all(words in message for message in outcomes[name])


def test_any_task_gets_all_this(outcomes):
    assert all(metrics == {"error": 3} for metrics, _ in outcomes["another task"])

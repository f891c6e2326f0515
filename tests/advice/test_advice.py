"""Every refusal's advice, followed literally, gives the right number.

Each ``*_cases.py`` in this folder has a list of ``CASES``.
"""

import importlib
import json
import shlex
from pathlib import Path

import pytest

CASES = [
    pytest.param(case, id=f"{case.write.__name__}: {case.advice}")
    for path in sorted(Path(__file__).parent.glob("*_cases.py"))
    for case in importlib.import_module(f"tests.advice.{path.stem}").CASES
]


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice_gives_the_right_number(case, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case.write()
    arguments = shlex.split(case.command)
    status, output, message = command(*arguments, "--json")
    assert (status, output) == (2, "")
    assert case.cause in message
    assert case.advice in message

    if case.follow:
        case.follow()
    else:
        arguments += shlex.split(case.advice)
    status, output, message = command(*arguments, "--json")
    assert status == 0, message
    metrics = json.loads(output)["metrics"]
    assert {name: metrics[name] for name in case.expect} == pytest.approx(case.expect, abs=1e-6)

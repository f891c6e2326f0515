import json

import pytest

from snellen.tasks import TASKS
from tests.public import reference_cases

CASES = [
    pytest.param(folder, case, id=f"{folder.name}: {' '.join(case['args'][1:])}")
    for family in dict.fromkeys(task.partition("-")[0] for task in TASKS)
    for folder, case in reference_cases(family)
]


@pytest.mark.kernels
@pytest.mark.parametrize(("folder", "case"), CASES)
def test_reference_case(folder, case, command, monkeypatch):
    if "needs" in case:
        pytest.importorskip(case["needs"])
    monkeypatch.chdir(folder)
    status, output, messages = command(*case["args"], "--json")
    if "refuse" in case:
        assert (status, output) == (2, "")
        assert all(word.lower() in messages.lower() for word in case["refuse"])
    else:
        metrics = json.loads(output)["metrics"]
        found = {name: metrics[name] for name in case["expect"]}
        assert found == pytest.approx(case["expect"], abs=case["tolerance"])

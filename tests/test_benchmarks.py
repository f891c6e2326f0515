"""The benchmarks name their scripts in strings, which a renaming can leave behind."""

import importlib

import pytest

from benchmarks.__main__ import WORKLOADS

# The module, and the function in it, that each contestant's command runs. The two scripts that are
# left out take a library's name first.
ROUTES = {
    (command[2], command[3])
    for workload in WORKLOADS
    for command in workload.contestants.values()
    if command[1] == "-m" and not command[2].endswith(("from_files", "other_peers"))
}


@pytest.mark.parametrize(("module", "function"), sorted(ROUTES))
def test_a_workload_names_a_route_that_exists(module, function):
    assert callable(getattr(importlib.import_module(module), function))

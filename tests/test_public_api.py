"""The public functions have real signatures, and the generated ones are current."""

import inspect
import typing

import pytest

from snellen.core.registry import load_task
from snellen.tasks import TASKS
from tests.every_task import module_of, samples_of
from tools import write_api


def test_the_generated_files_are_current():
    stale = [
        path.name
        for path, content in write_api.generated_files().items()
        if path.read_text(encoding="utf-8") != content
    ]
    assert not stale, "run: make api"


@pytest.mark.parametrize("name", ["evaluate", "evaluate_all", "Evaluator"])
@pytest.mark.parametrize("task", TASKS)
def test_every_option_is_a_typed_and_described_keyword(task, name):
    module = module_of(task)
    function = getattr(module, name)
    parameters = inspect.signature(function).parameters
    hints = typing.get_type_hints(function.__init__ if name == "Evaluator" else function)
    assert name in module.__all__
    for option in load_task(task).options():
        assert parameters[option].kind is inspect.Parameter.KEYWORD_ONLY
        assert not {typing.Any, object} & set(typing.get_args(hints[option])), option
        assert f"{option} : optional" in function.__doc__


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("task", TASKS)
def test_evaluate_all_has_the_default_protocols_result(task):
    module, sides = module_of(task), samples_of(task)
    result = module.evaluate(*sides)
    results = module.evaluate_all(*sides)
    assert results[result.protocol.name].to_dict() == result.to_dict()
    assert list(results) == [results[name].protocol.name for name in results.results]
    assert len(results) == len(results.to_dict()["results"])
    assert result.protocol.name in results
    assert "no such protocol" not in results

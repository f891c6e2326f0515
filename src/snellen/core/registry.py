"""Find a task by its name."""

import importlib
from typing import Any

from snellen.core.task import Task
from snellen.tasks import module_name


def load_task(name: str) -> type[Task[Any, Any, Any]]:
    """Import a task, by the name of its command."""
    module = importlib.import_module(f"snellen.{module_name(name)}")
    task: type[Task[Any, Any, Any]] = module.Evaluator.task_type
    return task

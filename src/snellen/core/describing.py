"""Describe a task's options, for the command's help and for docstrings."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from snellen.core.options import option_help
from snellen.core.task import Task

T = TypeVar("T")


def documented(task: type[Task[Any, Any, Any]]) -> Callable[[T], T]:
    """Add a task's options to the docstring of its ``evaluate`` or ``Evaluator``."""
    described = {
        "protocol": f"one of {', '.join(task.named_protocols())}; the first is the default",
        **{name: option_help(field) for name, field in task.options().items()},
        "metrics": "compute only these metrics",
        "threads": "how many to use (default: every core)",
        "progress": "a function that is called with a label and the fraction done",
        "executor": "a concurrent.futures.Executor for evaluate to measure on",
    }
    lines = [f"{name}\n    {about}" for name, about in described.items()]

    def document(target: T) -> T:
        heading = ["", "Other Parameters", "-" * 16]
        target.__doc__ = "\n".join([inspect.cleandoc(target.__doc__ or ""), *heading, *lines])
        return target

    return document

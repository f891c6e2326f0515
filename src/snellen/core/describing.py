"""Describe a task's options, for the command's help and for docstrings."""

import inspect
from collections.abc import Callable
from dataclasses import Field
from typing import Any, TypeVar

from snellen.core.signature import setting_text
from snellen.core.task import Task

T = TypeVar("T")


def option_help(field: Field[Any]) -> str:
    """What an option does, with its default where that is short."""
    default = setting_text(field.default)
    is_plain = field.default in (None, False) or len(default) > 24
    return str(field.metadata["about"]) + ("" if is_plain else f" (default: {default})")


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

"""Build a task's command line from its options."""

import argparse
import importlib
from collections.abc import Collection
from typing import Any, NoReturn

from snellen.core.describing import option_help
from snellen.core.errors import InputError, choices_hint
from snellen.core.options import flag
from snellen.core.task import Task
from snellen.tasks import TASKS, module_name


def _layout(prog: str) -> argparse.HelpFormatter:
    """A fixed width, since asking the terminal would import three compression libraries."""
    return argparse.HelpFormatter(prog, width=80)


class Parser(argparse.ArgumentParser):
    """Reports misuse as any other bad input."""

    def __init__(self, command: str, usage: str, description: str) -> None:
        name = f"snellen {command}"
        super().__init__(
            name, f"{name} {usage}", description, formatter_class=_layout, allow_abbrev=False
        )

    def parse(self, arguments: list[str]) -> dict[str, Any]:
        """The arguments, by name."""
        known, unknown = self.parse_known_args(arguments)
        if unknown:
            wrong = unknown[0].partition("=")[0]
            flags = [name for action in self._actions for name in action.option_strings]
            hint = (
                choices_hint(wrong, flags) if wrong.startswith("-") else "Lists take commas: 1,10."
            )
            raise InputError(f"{self.prog} does not take {wrong}.", hint)
        return vars(known)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}.", f"usage: {self.usage}", f"See {self.prog} --help.")


def load_task(name: str) -> type[Task[Any, Any, Any]]:
    """Import a task, by the name of its command."""
    module = importlib.import_module(f"snellen.{module_name(name)}")
    task: type[Task[Any, Any, Any]] = module.Evaluator.task_type
    return task


def task_parser(task: type[Task[Any, Any, Any]]) -> Parser:
    """Every value stays text, for the option's own converter to read."""
    parser = Parser(task.name, "TRUTH PREDICTIONS [options]", f"Score {TASKS[task.name]}.")
    parser.add_argument("truth", metavar="TRUTH", help=task.truth_help)
    parser.add_argument("predictions", metavar="PREDICTIONS", help=task.predictions_help)
    add_options(parser, task, others=", or all")
    add_output_options(parser)
    return parser


def add_options(
    parser: Parser, task: type[Task[Any, Any, Any]], without: Collection[str] = (), others: str = ""
) -> None:
    """A task's protocols and options. ``others`` names what else the protocol may be."""
    protocols = list(task.named_protocols())
    about = f"{', '.join(protocols)}{others} (default: {protocols[0]})"
    parser.add_argument("--protocol", metavar="NAME", help=about)
    for name, field in task.options().items():
        if name in without:
            continue
        about = option_help(field).replace("%", "%%")
        if metavar := field.metadata["metavar"]:
            parser.add_argument(flag(name), metavar=metavar, help=about)
        else:
            action = argparse.BooleanOptionalAction if field.default is None else "store_true"
            parser.add_argument(flag(name), action=action, default=None, help=about)
    parser.add_argument("--threads", metavar="N", help="how many to use (default: every core)")


def add_output_options(parser: Parser) -> None:
    """What to compute, and how to print it."""
    parser.add_argument("--metrics", metavar="A,B", help="compute only these metrics")
    parser.add_argument("--json", action="store_true", help="print one JSON object")

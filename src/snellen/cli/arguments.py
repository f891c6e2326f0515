"""Build a task's command line from its options."""

import argparse
from collections.abc import Collection
from dataclasses import Field
from typing import Any, NoReturn

from snellen.core.errors import InputError, choices_hint
from snellen.core.options import flag, option_help
from snellen.core.task import Task
from snellen.tasks import TASKS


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
        lacks_predictions = vars(known).get("predictions", "") is None
        if lacks_predictions and unknown and not unknown[0].startswith("-"):
            known.predictions = unknown.pop(0)  # argparse gives up on it once an option has come
        if unknown:
            wrong = unknown[0].partition("=")[0]
            flags = [name for action in self._actions for name in action.option_strings]
            hint = (
                choices_hint(wrong, flags) if wrong.startswith("-") else "Lists take commas: 1,10."
            )
            raise InputError(f"{self.prog} does not take {wrong}.", hint)
        return vars(known)

    def parse_given(self, arguments: list[str]) -> dict[str, Any]:
        """Only those that were given, so that a function's own defaults hold."""
        return {name: value for name, value in self.parse(arguments).items() if value is not None}

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}.", f"usage: {self.usage}", f"See {self.prog} --help.")


def task_parser(task: type[Task[Any, Any, Any]]) -> Parser:
    """Every value stays text, for the option's own converter to read."""
    takes_one_table = "truth_column" in task.options()
    usage = "TRUTH [PREDICTIONS] [options]" if takes_one_table else "TRUTH PREDICTIONS [options]"
    parser = Parser(task.name, usage, f"Score {TASKS[task.name]}.")
    parser.add_argument("truth", metavar="TRUTH", help=task.truth_help)
    parser.add_argument(
        "predictions",
        metavar="PREDICTIONS",
        nargs="?" if takes_one_table else None,
        help=task.predictions_help,
    )
    add_options(parser, task, others=", or all")
    add_metrics(parser)
    parser.add_argument("--save", metavar="RUN", help="keep the run, to compare, check or report")
    add_result_options(parser, has_classes=bool(task.class_noun), has_matches=task.has_matches)
    parser.add_argument("--dask", metavar="ADDRESS", help="measure on a Dask cluster")
    return parser


def add_options(
    parser: Parser, task: type[Task[Any, Any, Any]], without: Collection[str] = (), others: str = ""
) -> None:
    """A task's protocols and options. ``others`` names what else the protocol may be."""
    protocols = list(task.named_protocols())
    about = f"{', '.join(protocols)}{others} (default: {protocols[0]})"
    parser.add_argument("--protocol", metavar="NAME", help=about)
    for name, field in task.options().items():
        if name not in without:
            add_option(parser, name, field)
    add_threads(parser)


def add_option(parser: Parser, name: str, field: Field[Any]) -> None:
    """One of a task's options."""
    about = option_help(field).replace("%", "%%")
    metavar = field.metadata["metavar"]
    if metavar:
        parser.add_argument(flag(name), metavar=metavar, help=about)
    else:
        action = argparse.BooleanOptionalAction if field.default is None else "store_true"
        parser.add_argument(flag(name), action=action, default=None, help=about)


def add_result_options(parser: Parser, has_classes: bool = True, has_matches: bool = True) -> None:
    """What to add to a result, and how to print it. ``Output`` reads these."""
    add = parser.add_argument
    add("--interval", action="store_true", help="add 95%% intervals, by the bootstrap")
    add_resampling(parser)
    add("--explain", action="store_true", help="add the kinds of error, and the worst samples")
    add("--slices", metavar="TABLE", help="score by each sample's attributes; needs a column id")
    if has_classes:
        add("--class-csv", metavar="FILE", help="write each class's scores")
    add("--sample-csv", metavar="FILE", help="write each sample's scores")
    if has_matches:
        add("--match-csv", metavar="FILE", help="write each prediction's outcome, and each miss")
    add_json(parser)
    add_format(parser)


def add_metrics(parser: Parser) -> None:
    parser.add_argument("--metrics", metavar="A,B", help="compute only these metrics")


def add_resampling(parser: Parser, resamples: int = 1000) -> None:
    parser.add_argument("--resamples", metavar="N", help=f"for intervals (default: {resamples})")
    parser.add_argument("--seed", metavar="N", help="of the resamples (default: 0)")
    about = "resample together the samples that share this column of --slices, such as a video"
    parser.add_argument("--group-by", metavar="COLUMN", help=about)


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_format(parser: Parser) -> None:
    parser.add_argument("--format", metavar="markdown|latex", help="print a table for a document")


def add_threads(parser: Parser) -> None:
    parser.add_argument("--threads", metavar="N", help="how many to use (default: every core)")

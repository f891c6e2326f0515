"""Build a task's command line from its options."""

import argparse
import textwrap
from collections.abc import Collection
from dataclasses import Field
from typing import Any, NoReturn

from snellen.core.errors import InputError, choices_hint
from snellen.core.options import Role, flag, option_help
from snellen.core.task import Task
from snellen.tasks import TASKS

SCORING = "scoring"
INPUT = "reading the input"
OUTPUT = "output"
INTERVALS = "confidence intervals"
HARDWARE = "hardware"
SECTION_OF_ROLE = {
    Role.RULE: SCORING,
    Role.INPUT: INPUT,
    Role.DISPLAY: OUTPUT,
    Role.EXECUTION: HARDWARE,
}
SLICES_HELP = (
    "also score subsets of the samples, such as day and night. TABLE has a column named id,"
    " and a column for each attribute"
)
WIDEST_CHOICES = 50  # characters. A longer list of choices goes in the option's text


class _Layout(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        """A fixed width, since asking the terminal would import three compression libraries."""
        super().__init__(prog, width=80)

    def _split_lines(self, text: str, width: int) -> list[str]:
        """Never within a name such as --truth-column, so that it can be copied."""
        return textwrap.wrap(text, width, break_on_hyphens=False)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(text, width - len(indent)))


class Parser(argparse.ArgumentParser):
    """Reports misuse as any other bad input."""

    def __init__(self, command: str, usage: str, description: str) -> None:
        name = f"snellen {command}"
        super().__init__(
            name, f"{name} {usage}", description, formatter_class=_Layout, allow_abbrev=False
        )
        titles = (SCORING, INPUT, OUTPUT, INTERVALS, HARDWARE)
        self.sections = {title: self.add_argument_group(title) for title in titles}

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
                choices_hint(wrong, flags)
                if wrong.startswith("-")
                else "Separate the values of a list with commas and no spaces, as in 1,10."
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
    parser = Parser(task.name, usage, f"Compute {TASKS[task.name]}.")
    parser.add_argument("truth", metavar="TRUTH", help=task.truth_help)
    parser.add_argument(
        "predictions",
        metavar="PREDICTIONS",
        nargs="?" if takes_one_table else None,
        help=task.predictions_help,
    )
    add_options(parser, task, others=". Give all to score under every one")
    add_metrics(parser)
    parser.sections[OUTPUT].add_argument(
        "--save",
        metavar="RUN",
        help="save the result to this file, for snellen compare, check, report and explore",
    )
    add_result_options(parser, has_classes=bool(task.class_noun), has_matches=task.has_matches)
    parser.sections[HARDWARE].add_argument(
        "--dask", metavar="ADDRESS", help="run on the Dask cluster at this address"
    )
    return parser


def add_options(
    parser: Parser, task: type[Task[Any, Any, Any]], without: Collection[str] = (), others: str = ""
) -> None:
    """A task's protocols and options. ``others`` names what else the protocol may be."""
    protocols = list(task.named_protocols())
    about = f"the scoring rules: {', '.join(protocols)} (default: {protocols[0]}){others}"
    parser.sections[SCORING].add_argument("--protocol", metavar="NAME", help=about)
    for name, field in task.options().items():
        if name not in without:
            add_option(parser, name, field)
    add_threads(parser)


def add_option(parser: Parser, name: str, field: Field[Any]) -> None:
    """One of a task's options."""
    about = option_help(field).replace("%", "%%")
    metavar = field.metadata["metavar"]
    section = parser.sections[SECTION_OF_ROLE[field.metadata["role"]]]
    if len(metavar) > WIDEST_CHOICES:
        about = f"{about}. The choices are {metavar.replace('|', ', ')}"
        metavar = "NAME"
    if metavar:
        section.add_argument(flag(name), metavar=metavar, help=about)
    else:
        action = argparse.BooleanOptionalAction if field.default is None else "store_true"
        section.add_argument(flag(name), action=action, default=None, help=about)


def add_result_options(parser: Parser, has_classes: bool = True, has_matches: bool = True) -> None:
    """What to add to a result, and how to print it. ``Output`` reads these."""
    add = parser.sections[OUTPUT].add_argument
    parser.sections[INTERVALS].add_argument(
        "--interval", action="store_true", help="add 95%% bootstrap confidence intervals"
    )
    add_resampling(parser)
    add(
        "--explain",
        action="store_true",
        help="add a breakdown of the errors, and the worst samples",
    )
    add(
        "--slices",
        metavar="TABLE",
        help=SLICES_HELP,
    )
    if has_classes:
        add("--class-csv", metavar="FILE", help="write each class's metrics to a CSV file")
    add("--sample-csv", metavar="FILE", help="write each sample's metrics to a CSV file")
    if has_matches:
        add(
            "--match-csv",
            metavar="FILE",
            help="write a CSV file with a row for each prediction and each missed object",
        )
    add_json(parser)
    add_format(parser)


def add_metrics(parser: Parser) -> None:
    parser.sections[SCORING].add_argument(
        "--metrics", metavar="A,B", help="compute only these metrics"
    )


def add_resampling(parser: Parser, resamples: int = 1000) -> None:
    add = parser.sections[INTERVALS].add_argument
    add(
        "--resamples",
        metavar="N",
        help=f"the number of bootstrap resamples for the intervals (default: {resamples})",
    )
    add("--seed", metavar="N", help="the random seed of the bootstrap (default: 0)")
    about = (
        "a column of the --slices table, such as video or patient. Samples with the same value in"
        " it are resampled together"
    )
    add("--group-by", metavar="COLUMN", help=about)


def add_json(parser: Parser) -> None:
    parser.sections[OUTPUT].add_argument(
        "--json", action="store_true", help="print the result as one JSON object"
    )


def add_format(parser: Parser) -> None:
    parser.sections[OUTPUT].add_argument(
        "--format", metavar="markdown|latex", help="print the result as a Markdown or LaTeX table"
    )


def add_threads(parser: Parser) -> None:
    parser.sections[HARDWARE].add_argument(
        "--threads", metavar="N", help="the number of threads (default: one for each core)"
    )

"""The commands that read saved runs. Each imports only what it uses."""

import contextlib
import os
import sys

from snellen.cli.arguments import (
    Parser,
    add_format,
    add_json,
    add_resampling,
    add_result_options,
    add_threads,
)
from snellen.cli.explore import explore as explore
from snellen.cli.output import Outcome, Output
from snellen.cli.progress import progress_line
from snellen.core.errors import InputError, printable

IOU_HELP = "for detection, the IoU that a match needs: one of the run's (default: 0.5)"


def show(arguments: list[str]) -> None:
    """Print a saved run, with whatever is asked of it now."""
    from snellen.analysis.runs import load

    parser = Parser("show", "RUN [options]", "Print, explain or export a saved run.")
    parser.add_argument("run", metavar="RUN")
    add_result_options(parser)
    add_threads(parser)
    options = parser.parse(arguments)
    output = Output(options, options["run"])
    with progress_line(sys.stderr) as progress:
        result = output.finished(load(options["run"]), progress)
    output.print(result)


def compare(arguments: list[str]) -> None:
    """Each run minus the baseline."""
    from snellen.analysis import comparing

    parser = Parser("compare", "BASELINE RUN... [options]", "Say whether runs are really better.")
    parser.add_argument("baseline", metavar="BASELINE", help="a run saved with --save")
    parser.add_argument("runs", metavar="RUN", nargs="+", help="others, of the same truth")
    parser.add_argument("--slices", metavar="TABLE", help="for --group-by; needs a column id")
    add_resampling(parser)
    add_json(parser)
    add_format(parser)
    add_threads(parser)
    options = parser.parse_given(arguments)
    output = Output({key: options.pop(key, None) for key in ("json", "format")})
    with progress_line(sys.stderr) as progress:
        comparison = comparing.compare(
            options.pop("baseline"), *options.pop("runs"), progress=progress, **options
        )
    output.print(comparison)


def check(arguments: list[str]) -> int:
    """The status is 1 if any condition fails."""
    from snellen.analysis import checking

    about = "Gate a run. NAME is a metric, METRIC/CLASS, or METRIC/* for every class."
    parser = Parser("check", "RUN [conditions]", about)
    parser.add_argument("run", metavar="RUN")
    for flag, about in (
        ("--min", "a floor"),
        ("--max", "a ceiling"),
        ("--max-drop", "the most that it may be worse than the baseline"),
    ):
        parser.add_argument(
            flag, metavar="NAME=X", action="append", help=f"{about}; may be repeated"
        )
    parser.add_argument("--baseline", metavar="RUN", help="for --max-drop")
    parser.add_argument(
        "--at", metavar="T", help="the score threshold for the names precision, recall and F1"
    )
    parser.add_argument("--iou", metavar="IOU", help=f"with --at {IOU_HELP}")
    add_json(parser)
    options = parser.parse(arguments)
    output = Output(options)
    verdict = checking.check(**options)
    return _status_after_printing(output, verdict, has_passed=bool(verdict))


def threshold(arguments: list[str]) -> int:
    """For classification and detection. The status is 1 if no threshold meets the goal."""
    from snellen.analysis import thresholds

    parser = Parser(
        "threshold", "RUN GOAL [options]", "Choose the score from which predictions are taken."
    )
    add = parser.add_argument
    add("run", metavar="RUN", help="a saved run on validation data")
    add("--best", metavar="F1", help="a goal: the best F1")
    add("--min-precision", metavar="P", help="a goal: the most recall at this precision")
    add("--min-recall", metavar="R", help="a goal: the most precision at this recall")
    add("--cost", metavar="FP=A,FN=B", help="a goal: the lowest cost; or prices for another goal")
    add("--at", metavar="T", help="choose nothing, and report this threshold")
    add("--iou", metavar="IOU", help=IOU_HELP)
    add("--per-class", action="store_true", help="a threshold for each class")
    add("--apply", metavar="TEST_RUN", help="report the choice on this run")
    add_json(parser)
    options = parser.parse(arguments)
    output = Output(options)
    choice = thresholds.threshold(**options)
    return _status_after_printing(output, choice, has_passed=choice.is_met)


def _status_after_printing(output: Output, outcome: Outcome, *, has_passed: bool) -> int:
    with contextlib.suppress(BrokenPipeError):  # the status must not depend on who is reading
        output.print(outcome)
    return 0 if has_passed else 1


def report(arguments: list[str]) -> None:
    """One HTML file."""
    from snellen.report.page import write_report

    parser = Parser("report", "RUN... -o FILE.html [options]", "Write a page that works offline.")
    add = parser.add_argument
    add("runs", metavar="RUN", nargs="+", help="saved runs; the first is the baseline")
    add("-o", "--output", dest="path", metavar="FILE.html", required=True)
    add("--images", metavar="DIR", help="photographs, to draw the worst samples on")
    add(
        "--class",
        dest="classes",
        metavar="NAME",
        action="append",
        help="draw this class's worst samples, in place of the weakest classes'; may be repeated",
    )
    add("--slices", metavar="TABLE", help="each sample's attributes, with a column id")
    add_resampling(parser, 200)
    add_threads(parser)
    options = parser.parse_given(arguments)
    with progress_line(sys.stderr) as progress:
        write_report(progress=progress, **options)
    print(f"Wrote {printable(options['path'])}.")


def merge(arguments: list[str]) -> None:
    """Shards to one run."""
    from snellen.analysis.merging import merged

    parser = Parser("merge", "RUN... -o RUN [--force]", "Join shards that separate jobs scored.")
    parser.add_argument("runs", metavar="RUN", nargs="+")
    parser.add_argument("-o", "--output", dest="save", metavar="RUN", required=True)
    parser.add_argument("--force", action="store_true", help="replace a run that exists")
    add_json(parser)
    options = parser.parse(arguments)
    path = options["save"]
    output = Output(options, *options["runs"])
    if os.path.exists(path) and os.path.getsize(path) and not options["force"]:
        raise InputError(
            f"{path} is a saved run, and would be lost.",
            "If it is a shard, give -o a new name, as in: snellen merge *.run -o all.run",
            "To replace it, add --force.",
        )
    output.print(output.finished(merged(options["runs"]), None))

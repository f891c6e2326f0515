"""The commands that read saved runs. Each imports only what it uses."""

import contextlib
import os
import sys

from snellen.cli.arguments import (
    SLICES_HELP,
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

RUN_HELP = "a run saved with --save"
IOU_HELP = (
    "for detection, the IoU threshold. It must be one that the run was scored with (default: 0.5)"
)


def show(arguments: list[str]) -> None:
    """Print a saved run, with whatever is asked of it now."""
    from snellen.analysis.runs import load

    parser = Parser("show", "RUN [options]", "Print, explain or export a saved run.")
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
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

    parser = Parser(
        "compare",
        "BASELINE RUN... [options]",
        "Test whether runs are significantly better than a baseline.",
    )
    parser.add_argument("baseline", metavar="BASELINE", help=RUN_HELP)
    parser.add_argument(
        "runs",
        metavar="RUN",
        nargs="+",
        help="the runs to compare with it, scored on the same ground truth",
    )
    parser.add_argument(
        "--slices",
        metavar="TABLE",
        help="a table with a column named id, and the column that --group-by names",
    )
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

    about = (
        "Check a run's metrics, as in CI. The exit status is 1 if a condition fails. NAME is a"
        " metric, METRIC/CLASS for one class, or METRIC/* for every class."
    )
    parser = Parser("check", "RUN [conditions]", about)
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)
    for flag, about in (
        ("--min", "fail if the metric is below X"),
        ("--max", "fail if the metric is above X"),
        ("--max-drop", "fail if the metric is worse than in the baseline by more than X"),
    ):
        parser.add_argument(
            flag, metavar="NAME=X", action="append", help=f"{about}. May be repeated"
        )
    parser.add_argument("--baseline", metavar="RUN", help="the run that --max-drop compares with")
    parser.add_argument(
        "--at", metavar="T", help="the score threshold for conditions on precision, recall and F1"
    )
    parser.add_argument("--iou", metavar="IOU", help=f"{IOU_HELP}. It goes with --at")
    add_json(parser)
    options = parser.parse(arguments)
    output = Output(options)
    verdict = checking.check(**options)
    return _status_after_printing(output, verdict, has_passed=bool(verdict))


def threshold(arguments: list[str]) -> int:
    """For classification and detection. The status is 1 if no threshold meets the goal."""
    from snellen.analysis import thresholds

    parser = Parser(
        "threshold",
        "RUN GOAL [options]",
        "Choose a score threshold for a classification or detection run. GOAL is --best,"
        " --min-precision, --min-recall, --cost or --at.",
    )
    add = parser.add_argument
    add("run", metavar="RUN", help="a saved run, scored on validation data")
    add("--best", metavar="F1", help="choose the threshold with the best F1")
    add(
        "--min-precision",
        metavar="P",
        help="choose the threshold with the highest recall whose precision is at least P",
    )
    add(
        "--min-recall",
        metavar="R",
        help="choose the threshold with the highest precision whose recall is at least R",
    )
    add(
        "--cost",
        metavar="FP=A,FN=B",
        help="choose the threshold with the lowest cost, where a false positive costs A and a false"
        " negative costs B. With another goal, only report the cost",
    )
    add("--at", metavar="T", help="report the results at this threshold, instead of choosing one")
    add("--iou", metavar="IOU", help=IOU_HELP)
    add("--per-class", action="store_true", help="choose a separate threshold for each class")
    add("--apply", metavar="TEST_RUN", help="also report how the chosen threshold does on this run")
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

    parser = Parser(
        "report",
        "RUN... -o FILE.html [options]",
        "Write an HTML report. It is one file, and works offline.",
    )
    add = parser.add_argument
    add("runs", metavar="RUN", nargs="+", help="saved runs. The first is the baseline")
    add("-o", "--output", dest="path", metavar="FILE.html", required=True, help="the file to write")
    add("--images", metavar="DIR", help="the folder of images, to draw the worst samples on")
    add(
        "--class",
        dest="classes",
        metavar="NAME",
        action="append",
        help="draw the worst samples of this class, instead of those of the weakest classes. May be"
        " repeated",
    )
    add(
        "--slices",
        metavar="TABLE",
        help=SLICES_HELP,
    )
    add_resampling(parser, 200)
    add_threads(parser)
    options = parser.parse_given(arguments)
    with progress_line(sys.stderr) as progress:
        write_report(progress=progress, **options)
    print(f"Wrote {printable(options['path'])}.")


def merge(arguments: list[str]) -> None:
    """Shards to one run."""
    from snellen.analysis.merging import merged

    parser = Parser(
        "merge", "RUN... -o RUN [--force]", "Merge runs that each scored a part of a data set."
    )
    parser.add_argument(
        "runs", metavar="RUN", nargs="+", help="the saved runs of the parts (shards)"
    )
    parser.add_argument(
        "-o", "--output", dest="save", metavar="RUN", required=True, help="the merged run to write"
    )
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    add_json(parser)
    options = parser.parse(arguments)
    path = options["save"]
    output = Output(options, *options["runs"])
    if os.path.exists(path) and os.path.getsize(path) and not options["force"]:
        raise InputError(
            f"{path} is a saved run, and would be overwritten.",
            "If it is a shard, give -o a new name, as in: snellen merge *.run -o all.run",
            "To replace it, add --force.",
        )
    output.print(output.finished(merged(options["runs"]), None))

"""Choose the command, and turn every expected failure into a message and a status."""

import importlib
import sys

from snellen.cli.early_reading import reading_early
from snellen.core.errors import InputError, choices_hint, printable, quote_for_message
from snellen.tasks import TASKS, module_name
from snellen.version import VERSION

ON_RUNS = {
    "compare": "test whether runs are significantly better than a baseline",
    "check": "fail if a metric is outside a limit, or worse than a baseline",
    "threshold": "choose a score threshold, such as the one with the best F1",
    "report": "write an HTML report of one or more runs",
    "explore": "browse the errors of runs in a web app",
    "show": "print, explain or export a run",
    "merge": "merge runs that each scored a part of a data set",
}
COMMANDS = {
    "demo": "score two generated models, compare them, and write a report",
    "protocols": "list the protocols, or explain one",
    "exec": "run a command with snellen in place of pycocotools and faster-coco-eval",
    "convert": "write detection labels or predictions as COCO, YOLO or CSV",
    "agreement": "score two panoptic annotations against each other",
    "panoptic-merge": "combine instance and semantic predictions into panoptic ones",
    "statistics": "save the FID statistics of a set of images",
    "ssim-map": "save the SSIM map of one pair of images",
}


def main(arguments: list[str]) -> int:
    """The status is 0 when done, 1 if a check or a goal fails, and 2 for bad input or usage."""
    status = 0
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("error: out of memory.", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return status
    except OSError as error:
        place = error.filename or ("the output" if error.strerror else type(error).__name__)
        print(printable(f"error: {place}: {error.strerror or error}."), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def _dispatch(arguments: list[str]) -> int:
    if not arguments:
        print(_overview(), file=sys.stderr)
        return 2
    name, *rest = arguments
    try:
        if name in ("-h", "--help", "help"):
            print(_overview())
        elif name == "--version":
            print(f"snellen {VERSION}")
        elif name in TASKS:
            with reading_early(name, rest):
                from snellen.cli.scoring import score

                score(name, rest)
        elif name in ON_RUNS:
            return getattr(importlib.import_module("snellen.cli.runs"), name)(rest) or 0
        elif name in COMMANDS:
            module = module_name(name)
            getattr(importlib.import_module(f"snellen.cli.{module}"), module)(rest)
        else:
            hint = choices_hint(name, [*TASKS, *ON_RUNS, *COMMANDS])
            raise InputError(
                f"{quote_for_message(name)} is not a command.", hint, "See snellen --help."
            )
    except SystemExit as stop:
        if stop.code:  # otherwise argparse has printed its help
            raise
    return 0


def _overview() -> str:
    def section(entries: dict[str, str]) -> str:
        return "\n".join(f"  {name:<17} {about}" for name, about in entries.items())

    return (
        "usage: snellen TASK TRUTH PREDICTIONS [options]\n\n"
        "Score computer-vision models.\n\n"
        f"tasks:\n{section(TASKS)}\n\n"
        f"commands on runs, which a task saves with --save:\n{section(ON_RUNS)}\n\n"
        f"other commands:\n{section(COMMANDS)}\n\n"
        "snellen TASK --help lists a task's options, and snellen --version gives the version."
    )

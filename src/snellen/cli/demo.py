"""``snellen demo``: see a task at work without any files of one's own."""

import contextlib
import io
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from snellen.cli import runs
from snellen.cli.arguments import Parser
from snellen.cli.scoring import score
from snellen.core import options
from snellen.core.errors import InputError, printable
from snellen.core.registry import load_task
from snellen.tasks import TASKS

_quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join


def demo(arguments: list[str]) -> None:
    """Write into a new folder, so that nothing of the user's is overwritten."""
    parser = Parser(
        "demo",
        "[TASK] [--files DIR]",
        "Score two generated models, compare them, and write a report.",
    )
    default = next(iter(TASKS))
    about = f"one of {', '.join(TASKS)} (default: {default})"
    parser.add_argument("task", metavar="TASK", nargs="?", default=default, help=about)
    parser.add_argument(
        "--files", metavar="DIR", help="only write the generated files, into this new folder"
    )
    given = parser.parse(arguments)
    name = options.converted("task", given["task"], options.one_of(*TASKS))
    if given["files"] is None:
        _run_demo(name)
    else:
        _write_files(name, given["files"])


def _write_files(name: str, folder: str) -> None:
    try:
        os.makedirs(folder)
    except FileExistsError:
        raise InputError(f"{folder} already exists.", "Give --files a new folder's name.") from None
    files = load_task(name).write_demo(folder)
    truth, newer, older = map(os.path.basename, (files.truth, files.predictions, files.baseline))
    print(f"This data is generated: {files.about}.")
    print(f"Wrote {truth}, {newer} and {older} in {printable(folder)}.")


def _run_demo(name: str) -> None:
    task = load_task(name)
    folder = tempfile.mkdtemp(prefix="snellen-demo-")
    files = task.write_demo(folder)
    truth, newer, older = map(os.path.basename, (files.truth, files.predictions, files.baseline))
    print(f"This data is generated: {files.about}.\n\n$ cd {_quoted([folder])}", end="")
    with contextlib.chdir(folder):
        score(name, _echo_command(name, truth, newer, "--save", "new.run"))
        step = _echo_command(name, truth, older, "--save", "old.run")
        with contextlib.redirect_stdout(io.StringIO()):
            score(name, step)
        print("(The same, for an older model.)")
        runs.compare(_echo_command("compare", "old.run", "new.run"))
        runs.report(_echo_command("report", "old.run", "new.run", "-o", "report.html"))
    print(f"Open it in a browser: {Path(folder, 'report.html').as_uri()}")
    print("To look through every error, run this in that folder: snellen explore old.run new.run")
    print(f"\nTo score your own files:\n\n  snellen {name} TRUTH PREDICTIONS\n")
    print(f"TRUTH is {task.truth_help}.\nPREDICTIONS is {task.predictions_help}.")


def _echo_command(command: str, *arguments: str) -> list[str]:
    print(f"\n$ snellen {_quoted([command, *arguments])}\n")
    return list(arguments)

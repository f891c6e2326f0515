"""``snellen demo``: see a task at work without any files of one's own."""

import os
import shlex
import subprocess
import tempfile

from snellen.cli.arguments import Parser, load_task
from snellen.cli.scoring import score
from snellen.core import options
from snellen.tasks import TASKS


def demo(arguments: list[str]) -> None:
    """Write into a new folder, so that nothing of the user's is overwritten."""
    parser = Parser("demo", "[TASK]", "Write a small generated data set, and score it.")
    parser.add_argument("task", nargs="?", default=next(iter(TASKS)), help=", ".join(TASKS))
    name = options.converted("task", parser.parse(arguments)["task"], options.one_of(*TASKS))
    task = load_task(name)
    files = task.write_demo(tempfile.mkdtemp(prefix="snellen-demo-"))
    paths = [files.truth, files.predictions]
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    print(f"This data is generated: {files.about}.\n\n$ snellen {quoted([name, *paths])}\n")
    score(name, paths)
    print(f"\nTo score your own files:\n\n  snellen {name} TRUTH PREDICTIONS\n")
    print(f"TRUTH is {task.truth_help}.\nPREDICTIONS is {task.predictions_help}.")

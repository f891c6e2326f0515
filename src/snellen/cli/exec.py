"""``snellen exec COMMAND...``: run a command with the stand-ins in place of COCO's libraries.

Each stand-in has a folder ``import_path``, with a module and package metadata under the library's
name. Those folders go first on ``PYTHONPATH``, which every further process inherits.
"""

import os
import signal
import sys
from pathlib import Path

from snellen.core.errors import InputError, quote_for_message

STAND_INS = ("pycocotools", "faster_coco_eval")
NOT_FOUND, NOT_RUNNABLE = 127, 126  # the statuses that shells give
HELP = """\
usage: snellen exec COMMAND...

Run a command with snellen in place of pycocotools and faster-coco-eval, in every
Python process that it starts. Nothing is installed or changed. The exit status is
the command's.

examples:
  snellen exec yolo val model=best.pt data=coco.yaml save_json=True
  snellen exec torchrun --nproc-per-node 8 train.py"""


def exec(arguments: list[str]) -> None:
    """Every argument after the command's name is the command's own."""
    if arguments[:1] in (["-h"], ["--help"]):
        print(HELP)
        return
    command = arguments[1:] if arguments[:1] == ["--"] else arguments
    if not command or not command[0]:
        raise InputError("There is no command to run.", "For example: snellen exec python train.py")
    name = quote_for_message(command[0])
    try:
        _hand_over(command, _environment_with_stand_ins())
    except FileNotFoundError:
        print(f"error: the command {name} was not found.", file=sys.stderr)
        sys.exit(NOT_FOUND)
    except OSError as error:
        print(f"error: {name} cannot be run: {error.strerror}.", file=sys.stderr)
        if command[0].endswith(".py"):
            print("  Put python before the script's name.", file=sys.stderr)
        sys.exit(NOT_RUNNABLE)


def _environment_with_stand_ins() -> dict[str, str]:
    package = Path(__file__).resolve().parents[1]
    folders = [str(package / name / "import_path") for name in STAND_INS]
    if os.environ.get("PYTHONPATH"):  # an empty entry would mean the working folder
        folders.append(os.environ["PYTHONPATH"])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}


def _hand_over(command: list[str], environment: dict[str, str]) -> None:
    """The command takes this process's place, so signals and the status need no passing on."""
    if sys.platform == "win32":  # which cannot replace a process
        import subprocess

        child = subprocess.Popen(command, env=environment)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console sends it to the child too
        sys.exit(child.wait())
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(command[0], command, environment)

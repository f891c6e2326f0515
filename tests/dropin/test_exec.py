"""``snellen exec`` and ``install()``, in real processes."""

import json
import os
import signal
import subprocess
import sys

import pytest

EXEC = [sys.executable, "-m", "snellen", "exec"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")

IMPORTS = """
import multiprocessing, sys

def names():
    import pycocotools._mask
    from pycocotools.coco import COCO, _isArrayLike
    from pycocotools.mask import _mask
    from faster_coco_eval.core.faster_eval_api import COCOeval
    from importlib.metadata import version
    assert _isArrayLike([1]) and not _isArrayLike(1) and _mask is pycocotools._mask
    return COCO.__module__, COCOeval.__module__, version("faster-coco-eval")

if __name__ == "__main__":
    assert "snellen" not in sys.modules  # a process that scores nothing pays nothing
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(names) == names()
    print(*names(), sys.customised)
"""


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_spawned_processes_get_the_stand_ins_and_the_users_sitecustomize_runs(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import sys; sys.customised = True")
    (tmp_path / "train.py").write_text(IMPORTS)
    path = os.pathsep.join([str(tmp_path / "site"), *filter(None, [os.getenv("PYTHONPATH")])])
    done = run(*EXEC, sys.executable, tmp_path / "train.py", env=os.environ | {"PYTHONPATH": path})
    assert done.stderr == ""
    assert done.stdout.split() == [
        "snellen.pycocotools.coco",
        "snellen.faster_coco_eval.core.faster_eval_api",
        "1.8.1",
        "True",
    ]


def test_arguments_input_environment_and_status_pass_unchanged():
    program = (
        "import json, os, sys; print(json.dumps([sys.argv, input(), dict(os.environ)])); exit(7)"
    )
    command = [sys.executable, "-c", program, "--help", "a b", "--", "$HOME", ""]
    outcomes = []
    for prefix in ([], [*EXEC, "--"]):
        done = run(*prefix, *command, input="typed\n")
        arguments, typed, environment = json.loads(done.stdout)
        environment.pop("PYTHONPATH", None)
        outcomes.append((done.returncode, arguments, typed, environment))
    assert outcomes[0] == outcomes[1] and outcomes[1][0] == 7


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGPIPE"])
def test_signals_reach_the_command(name):
    command = [*EXEC, "sh", "-c", "echo started; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        process.send_signal(getattr(signal, name))
        assert process.wait() == -getattr(signal, name)


@posix_only
@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ([], 2, "There is no command to run."),
        (["./absent"], 127, "was not found."),
        (["{folder}/train.py"], 126, "Put python before the script's name."),
    ],
)
def test_a_command_that_cannot_start(tmp_path, command, status, message):
    (tmp_path / "train.py").write_text("")
    done = run(*EXEC, *(part.format(folder=tmp_path) for part in command))
    assert done.returncode == status
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("library", ["pycocotools", "faster_coco_eval"])
@pytest.mark.parametrize("is_late", [False, True])
def test_install_warns_only_if_the_library_was_imported(library, is_late):
    pytest.importorskip(library)
    program = f"import {library}\n" if is_late else ""
    program += f"import snellen.{library} as ours; ours.install(); ours.install()\n"
    program += f"import {library}; assert {library} is ours"
    done = run(sys.executable, "-W", "always", "-c", program)
    assert done.returncode == 0
    assert done.stderr.count("was imported before install()") == (1 if is_late else 0)


def test_init_as_pycocotools():
    program = """
import faster_coco_eval, pycocotools.coco
faster_coco_eval.init_as_pycocotools()
import pycocotools.mask as mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
assert (COCO, mask) == (faster_coco_eval.COCO, faster_coco_eval.mask)
assert issubclass(COCOeval, faster_coco_eval.COCOeval_faster)
print(COCO.__module__)
"""
    done = run(*EXEC, sys.executable, "-c", program)
    assert (done.stdout, done.stderr) == ("snellen.faster_coco_eval.core.coco\n", "")

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

USER_MODULE = """
import atexit
log = open("log.txt", "w")
log.write("buffered")
atexit.register(lambda: open("handled.txt", "w").close())
def features(images):
    return images.reshape(len(images), -1)[:, :2].astype(float)
"""


def python(*arguments, folder, **options):
    return subprocess.run([sys.executable, *arguments], cwd=folder, check=False, **options)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(USER_MODULE)
    (tmp_path / "images").mkdir()
    for at, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (4, 8, 8, 3), np.uint8)):
        Image.fromarray(pixels).save(tmp_path / "images" / f"{at}.png")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("generation images images --features mine:features", 0),
        ("generation images images --features mine:absent", 2),
        ("statistics images -o s.npz --features mine:features", 0),
    ],
)
def test_a_users_files_are_flushed_and_exit_handlers_run(folder, command, status):
    assert python("-m", "snellen", *command.split(), folder=folder).returncode == status
    assert (folder / "log.txt").read_text() == "buffered"
    assert (folder / "handled.txt").exists()


def test_a_closed_pipe_does_not_change_the_status(folder):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["generation", "images", "images", "--features", "mine:features"]
    run = python("-m", "snellen", *command, folder=folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.returncode == 0 and b"BrokenPipe" not in run.stderr


@pytest.mark.parametrize("library", ["torch", "distributed", "unrelated"])
def test_the_exit_is_quick_unless_a_library_must_clean_up(folder, library):
    program = f"import mine, sys, snellen.cli; sys.modules[{library!r}] = mine; snellen.cli.run()"
    assert python("-c", program, "--version", folder=folder).returncode == 0
    assert (folder / "handled.txt").exists() == (library != "unrelated")

"""A real Dask cluster of worker processes, on this machine."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import snellen
from snellen.formats.demo_files import write_pictures
from snellen.tasks import TASKS
from tests.every_task import module_of

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as running:
        yield running


@pytest.mark.parametrize("task", TASKS)
def test_the_command_gives_one_process_result(task, cluster, command, tmp_path, monkeypatch):
    demo = module_of(task).Evaluator.task_type.write_demo(str(tmp_path))
    monkeypatch.chdir(tmp_path)  # the workers are in another folder
    arguments = [task, *map(os.path.basename, demo[1:3]), "--json"]
    assert json.loads(command(*arguments, "--dask", cluster.scheduler_address)[1]) == json.loads(
        command(*arguments)[1]
    )


def test_a_relative_file_of_classes_is_the_callers(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.txt").write_text("sky\nroad")
    with distributed.Client(cluster) as client:
        result = snellen.semantic.evaluate(
            np.eye(2), np.eye(2), classes="names.txt", executor=client
        )
    assert list(result.per_class) == ["sky", "road"]


def test_a_worker_killed_in_mid_run_changes_nothing(cluster, tmp_path):
    rng = np.random.default_rng(0)
    sides = [write_pictures(tmp_path, name, rng.integers(0, 9, (200, 64, 64))) for name in "ab"]
    with distributed.Client(cluster) as client:
        victims, seen = list(client.run(os.getpid).values())[:1], []

        def kill_one(_, fraction):
            seen.append(fraction)
            if victims and fraction > 0.1:
                assert len(client.who_has()) > 0 and any(client.processing().values())
                os.kill(victims.pop(), signal.SIGKILL)

        spread = snellen.overlap.evaluate(*sides, executor=client.get_executor(), progress=kill_one)
    alone = snellen.overlap.evaluate(*sides)
    assert not victims and len(seen) == 50
    assert (spread.metrics, spread.signature) == (alone.metrics, alone.signature)


def test_a_pool_of_processes_passes_on_an_error_with_its_file(tmp_path):
    demo = snellen.semantic.Evaluator.task_type.write_demo(str(tmp_path))
    (tmp_path / "predictions" / "scene-9.png").write_text("cut off")
    with (
        ProcessPoolExecutor(2, get_context("spawn")) as pool,
        pytest.raises(snellen.InputError, match=r"scene-9\.png"),
    ):
        snellen.semantic.evaluate(demo.truth, demo.predictions, executor=pool)


STALLING = """
import pathlib, time

def features(images):
    pathlib.Path("started").touch()
    time.sleep(600)
"""


@pytest.mark.parametrize(
    ("victim", "words"),
    [("scheduler", "scheduler has stopped"), ("worker", "lost its last worker")],
)
def test_the_command_says_that_the_cluster_has_died(victim, words, tmp_path):
    (tmp_path / "stalling.py").write_text(STALLING)
    np.save(tmp_path / "a.npy", np.zeros((8, 2, 2, 3), np.uint8))
    paths = [str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": os.pathsep.join(paths)}}
    processes = {}

    def start(name, *arguments, **streams):
        streams = streams or {"stderr": subprocess.DEVNULL}
        processes[name] = subprocess.Popen([sys.executable, *arguments], **settings, **streams)

    def wait_for(name):
        deadline = time.monotonic() + 120
        while not (tmp_path / name).exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", "scheduler.json"]
    try:
        start("scheduler", "-m", "distributed.cli.dask_scheduler", "--port", "0", *local)
        start("worker", "-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads=1", *local)
        wait_for("scheduler.json")
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json") as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        program = "import snellen.cli.scoring as s, snellen.cli as c; s.PATIENCE = 4; c.run()"
        arguments = ["a.npy", "a.npy", "--features", "stalling:features", "--dask", address]
        start("command", "-c", program, "generation", *arguments, stderr=subprocess.PIPE)
        wait_for("started")
        processes[victim].kill()
        message = processes["command"].communicate(timeout=120)[1].decode()
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    assert processes["command"].returncode == 2
    assert words in message
    assert "Traceback" not in message


@pytest.mark.filterwarnings("error::snellen.InputWarning")
def test_python_is_told_that_it_waits_for_a_worker(monkeypatch):
    monkeypatch.setattr("snellen.core.parallel.dask_cluster.NOTICE", 0)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=0, **settings) as empty,
        distributed.Client(empty) as client,
        pytest.raises(snellen.InputWarning, match="has no workers"),
    ):
        snellen.regression.evaluate([1], [2], executor=client)

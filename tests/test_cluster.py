"""A real Dask cluster of worker processes, on this machine."""

import json
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import snellen
from snellen.formats.generated import write_pictures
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

"""Evaluators under several threads, CUDA's state on helper threads, and CPU quotas."""

import contextlib
import copy
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import snellen
from snellen.core.parallel import cpu_count
from snellen.core.parallel.threads import Workers


@pytest.fixture
def hasty_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("has_ids", [False, True])
def test_four_threads_lose_no_sample(has_ids, hasty_switching, monkeypatch):
    monkeypatch.setattr("snellen.core.evaluator.MOST_WAITING", 2000)
    truth, predictions = np.random.default_rng(0).normal(size=(2, 200, 16))
    evaluator = snellen.regression.Evaluator()
    uses = [evaluator.compute, lambda: copy.copy(evaluator).compute()]
    uses += [lambda: pickle.loads(pickle.dumps(evaluator)).compute()]

    def feed(batch):
        ids = range(16 * batch, 16 * batch + 16) if has_ids else None
        if batch % 5:
            evaluator.update(truth[batch], predictions[batch], ids=ids)
        else:
            other = snellen.regression.Evaluator()
            other.update(truth[batch], predictions[batch], ids=ids)
            evaluator.merge(other)
        if batch % 7 == 0:
            assert len(uses[batch % 3]().tally) % 16 == 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(feed, range(200)))
    result = evaluator.compute()
    assert len(result.tally) == truth.size
    assert result["MAE"] == pytest.approx(abs(truth - predictions).mean())


def test_two_evaluators_can_merge_each_other_at_once(hasty_switching):
    pair = [snellen.regression.Evaluator() for _ in range(2)]
    for key, evaluator in enumerate(pair):
        evaluator.update([1.0], [2.0], ids=[key])
    threads = [
        threading.Thread(target=lambda a, b: [a.merge(b) for _ in range(50)], args=two, daemon=True)
        for two in (pair, pair[::-1])
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
        assert not thread.is_alive()
    assert [len(evaluator.compute().tally) for evaluator in pair] == [2, 2]


@pytest.mark.parametrize("twin_of", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(twin_of):
    evaluator = snellen.regression.Evaluator()
    evaluator.update([1.0], [2.0])
    twin = twin_of(evaluator)
    twin.update([1.0], [4.0])
    assert (evaluator.compute()["MAE"], twin.compute()["MAE"]) == (1, 2)


class FakeCuda(threading.local):
    """As torch.cuda: each thread has a device, and a stream on each device."""

    def __init__(self):
        self.index = 0
        self.streams = [self.default_stream(index) for index in range(4)]

    def is_initialized(self):
        return True

    def device_count(self):
        return 4

    def current_device(self):
        return self.index

    def default_stream(self, index):
        return index, "default"

    def current_stream(self, index):
        return self.streams[index]

    def state(self):
        return self.index, tuple(self.streams)

    @contextlib.contextmanager
    def device(self, index):
        before, self.index = self.index, index
        yield
        self.index = before

    @contextlib.contextmanager
    def stream(self, stream):
        assert stream[1] != "default", "that would take memory on a device that is not in use"
        with self.device(stream[0]):
            before, self.streams[self.index] = self.streams[self.index], stream
            yield
            self.streams[stream[0]] = before


def test_helper_threads_have_the_callers_device_and_streams(monkeypatch):
    cuda, meeting = FakeCuda(), threading.Barrier(3, timeout=20)
    monkeypatch.setitem(sys.modules, "torch.cuda", cuda)

    def state(_):
        meeting.wait()
        return cuda.state()

    with cuda.stream((1, "model")), cuda.stream((3, "copies")), cuda.device(1):
        assert Workers(3).map(state, range(3)) == [cuda.state()] * 3


def test_a_pool_of_threads_borrows_them(monkeypatch):
    cuda, seen = FakeCuda(), set()
    monkeypatch.setitem(sys.modules, "torch.cuda", cuda)
    images = np.random.default_rng(0).integers(0, 256, (8, 2, 2, 3), np.uint8)

    def features(batch):
        seen.add(cuda.state())
        return batch[:, 0, 0]

    with ThreadPoolExecutor(1) as pool, cuda.stream((2, "model")):
        snellen.generation.evaluate(images, images, features=features, metrics="FID", executor=pool)
        assert seen == {cuda.state()}
        assert pool.submit(cuda.current_device).result() == 0


def test_a_network_goes_to_the_current_gpu(monkeypatch):
    torch = pytest.importorskip("torch")
    from snellen.networks.running import device_called

    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 3)
    monkeypatch.setattr(torch, "empty", lambda _, device: asked.append(device) or torch.zeros(0))
    device_called(None)
    assert asked == ["cuda:3"]


V1 = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("memberships", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/", {"cpu.max": "1000 100000\n"}, 1),
        ("0::/a/b", {"a/cpu.max": "200000 100000\n", "a/b/cpu.max": "800000 100000\n"}, 2),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/1f", V1 | {"cpu/cpu.cfs_quota_us": "400000\n"}, 4),
        ("1:cpu:/\n0::/", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, None),
        ("", {}, None),
    ],
)
def test_cgroup_quotas(memberships, files, cores, tmp_path):
    for name, content in {"memberships": memberships, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert cpu_count.cpu_quota(str(tmp_path / "memberships"), str(tmp_path)) == cores


def test_a_quota_of_one_core_starts_no_thread(monkeypatch):
    monkeypatch.setattr(cpu_count, "cpu_quota", lambda: 1)
    before = threading.active_count()
    assert set(Workers().map(lambda _: threading.active_count(), range(9))) == {before}

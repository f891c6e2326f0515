import sys
import threading
import time

import pytest

from snellen.core.parallel.threads import Workers


@pytest.mark.parametrize("threads", [1, 2, 9])
def test_results_keep_their_order(threads):
    def work(n):
        time.sleep(n % 3 / 1000)
        return n * n

    assert Workers(threads).map(work, range(40)) == [n * n for n in range(40)]


def test_threads_work_at_the_same_time():
    meeting = threading.Barrier(3, timeout=20)
    assert sorted(Workers(3).map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_the_earliest_error_is_raised_and_the_work_stops():
    started, before = [], threading.active_count()

    def work(n):
        started.append(n)
        time.sleep(0.02 if n == 3 else 0)
        if n >= 3:
            raise ValueError(n)

    with pytest.raises(ValueError, match=r"^3$"):
        Workers(4).map(work, range(1000))
    assert len(started) < 20 and threading.active_count() == before


def test_progress_reaches_the_end():
    seen = []
    Workers(2, lambda label, fraction: seen.append((label, fraction))).map(abs, range(2), "job")
    assert seen == [("job", 0.5), ("job", 1)]


def test_an_exit_in_any_thread_reaches_the_caller():
    with pytest.raises(SystemExit):
        Workers(3).map(lambda n: time.sleep(0.01) or sys.exit(), range(9))

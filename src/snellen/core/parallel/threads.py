"""Spread work over threads, keep its order, and report how far it has come."""

import threading
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from snellen.core.parallel.cpu_count import usable_cores
from snellen.core.parallel.cuda_context import in_callers_cuda_context

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, float], None]  # what is being done, and the fraction finished


class SupportsSubmit(Protocol):
    """A ``concurrent.futures.Executor`` or a Dask client. Importing either would slow start-up."""

    @property
    def submit(self) -> Callable[..., object]: ...


@dataclass(eq=False, repr=False)
class Workers:
    """Threads that live only as long as one piece of work, so forking and pickling are safe."""

    threads: int | None = None
    progress: Progress | None = None

    def each(
        self, work: Callable[[T], R], items: Sequence[T], label: str = ""
    ) -> Generator[R, None, None]:
        """Yield ``work(item)`` in order, holding only a few results at a time.

        The error raised is that of the earliest item, whatever the number of threads.
        """
        threads = 1 if len(items) == 1 else min(self.threads or usable_cores(), len(items))
        if threads == 1 and not (self.progress and label):
            yield from map(work, items)
            return
        queue = _WorkQueue(work, items, ahead=2 * threads)
        help_queue = in_callers_cuda_context(queue.help)
        helpers = [threading.Thread(target=help_queue, daemon=True) for _ in range(threads - 1)]
        try:
            for helper in helpers:
                helper.start()
            for index in range(len(items)):
                yield queue.result(index)
                if self.progress and label:
                    self.progress(label, (index + 1) / len(items))
        finally:
            queue.close()
            for helper in filter(threading.Thread.is_alive, helpers):
                helper.join()

    def nested(self, items: int) -> tuple["Workers", "Workers"]:
        """Workers for some items and for the work within each. One of the two has the threads."""
        if items > 3:
            return self, Workers(1)
        return Workers(1), self

    def map(self, work: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
        """All the results of ``each``."""
        return list(self.each(work, items, label))


class _WorkQueue(Generic[T, R]):
    """Items are claimed in order, by the helpers and by the consumer while it would wait."""

    def __init__(self, work: Callable[[T], R], items: Sequence[T], ahead: int) -> None:
        self._work = work
        self._items = items
        self._ahead = ahead
        self._claimed = 0
        self._consumed = 0
        self._end = len(items)
        self._results: dict[int, R] = {}
        self._errors: dict[int, BaseException] = {}
        self._changed = threading.Condition()

    def help(self) -> None:
        while self._work_on_next(lambda: self._claimed >= self._end):
            pass

    def result(self, index: int) -> R:
        while self._work_on_next(lambda: index in self._results or index in self._errors):
            pass
        with self._changed:
            self._consumed = index + 1
            self._changed.notify_all()
        if index in self._errors:
            raise self._errors[index]
        return self._results.pop(index)

    def close(self) -> None:
        with self._changed:
            self._end = 0
            self._changed.notify_all()

    def _work_on_next(self, finished: Callable[[], bool]) -> bool:
        """Work on one item, unless ``finished`` comes true first."""
        with self._changed:
            while not finished():
                if self._claimed < min(self._end, self._consumed + self._ahead):
                    break
                self._changed.wait(0.2)  # on Windows, only a timed wait lets Ctrl-C through
            else:
                return False
            index = self._claimed
            self._claimed += 1
        try:
            self._results[index] = self._work(self._items[index])
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._errors[index] = error
        with self._changed:
            self._changed.notify_all()
        return True

"""Measure a data set on the workers of a ``concurrent.futures.Executor``."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from typing import Any, cast

from snellen.core.errors import InputError
from snellen.core.parallel.cuda_context import in_callers_cuda_context
from snellen.core.parallel.dask_cluster import DaskCluster
from snellen.core.parallel.threads import SupportsSubmit
from snellen.core.paths.named_files import matches_of, takes_a_path
from snellen.core.tally import Tally
from snellen.core.task import Task

MOST_JOBS = 128


def spread(
    task: Task[Any, Any, Any], executor: SupportsSubmit, truth: object, predictions: object
) -> Tally:
    """Workers get paths, not contents, so they must see the files under the same absolute paths."""
    if hasattr(executor, "get_executor"):
        executor = DaskCluster(executor)
    if not callable(getattr(executor, "submit", None)):
        raise InputError("executor must be a concurrent.futures.Executor.")
    parts = task.split(_with_absolute_paths(truth), _with_absolute_paths(predictions), MOST_JOBS)
    if isinstance(executor, DaskCluster):
        with executor.failures_reported():
            return _measure(task, executor, parts, executor.check)
    return _measure(task, cast(Executor, executor), parts, lambda: None)


def _measure(
    task: Task[Any, Any, Any],
    executor: Executor | DaskCluster,
    parts: list[object],
    while_waiting: Callable[[], None],
) -> Tally:
    options = _options_for_workers(task, len(parts))
    is_in_process = isinstance(executor, ThreadPoolExecutor)
    work = in_callers_cuda_context(_tally_of) if is_in_process else _tally_of
    futures = []
    try:
        for part in parts:
            futures.append(executor.submit(work, type(task), options, part))
        for done, future in enumerate(futures, 1):
            while not wait([future], 0.2).done:  # on Windows, only a timed wait lets Ctrl-C through
                while_waiting()
            future.result()
            if task.workers.progress:
                task.workers.progress("measuring on the workers", done / len(futures))
    finally:
        for future in futures:
            future.cancel()
    return Tally.join([future.result() for future in futures])


def _options_for_workers(task: Task[Any, Any, Any], jobs: int) -> dict[str, Any]:
    threads = task.workers.threads
    if not threads:
        threads = 1 if jobs > 1 else None  # several jobs already share the cores
    options = {"threads": threads, **task.given}
    for name, field in task.options().items():
        if "@FILE" in field.metadata["metavar"]:
            options[name] = getattr(task.reading, name)
        elif takes_a_path(field) and name in options:
            options[name] = _with_absolute_paths(options[name])
    return options


def _tally_of(task_type: type[Task[Any, Any, Any]], options: dict[str, Any], part: object) -> Tally:
    return task_type(**options).tally_of(part)


def _with_absolute_paths(value: object) -> object:
    if isinstance(value, str | os.PathLike):
        return os.path.abspath(value) if matches_of(os.fspath(value)) else value
    if isinstance(value, list) and value and isinstance(value[0], os.PathLike):
        return [_with_absolute_paths(path) for path in value]
    return value

"""Measure a data set on the workers of a ``concurrent.futures.Executor``."""

import os
from concurrent.futures import Executor, wait
from typing import Any

from snellen.core.errors import InputError
from snellen.core.tally import Tally
from snellen.core.task import Task

MOST_JOBS = 128
PATH_OPTIONS = ("DIR", "FILE", "JSON", "PATH")


def spread(task: Task[Any, Any, Any], executor: Executor, truth: Any, predictions: Any) -> Tally:
    """Workers get paths, not contents, so they must see the files under the same absolute paths."""
    if hasattr(executor, "get_executor"):  # a Dask client, whose own futures are of another kind
        executor = executor.get_executor(pure=False)
    if not callable(getattr(executor, "submit", None)):
        raise InputError("executor must be a concurrent.futures.Executor.")
    parts = task.split(_absolute(truth), _absolute(predictions), MOST_JOBS)
    options = {"threads": task.workers.threads or (1 if len(parts) > 1 else None), **task.given}
    for name, field in task.options().items():
        if field.metadata["metavar"].rpartition("|")[2] in PATH_OPTIONS and name in options:
            options[name] = _absolute(options[name])
        elif "@FILE" in field.metadata["metavar"]:
            options[name] = getattr(task.reading, name)
    futures = [executor.submit(_tally_of, type(task), options, part) for part in parts]
    try:
        for done, future in enumerate(futures, 1):
            while not wait([future], 0.2).done:  # on Windows, only a timed wait lets Ctrl-C through
                pass
            future.result()
            if task.workers.progress:
                task.workers.progress("measuring on the workers", done / len(futures))
    finally:
        for future in futures:
            future.cancel()
    return Tally.join([future.result() for future in futures])


def _tally_of(task_type: type[Task[Any, Any, Any]], options: dict[str, Any], part: Any) -> Tally:
    return task_type(**options).tally_of(part)


def _absolute(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return os.path.abspath(value) if os.path.exists(value) else value
    is_paths = isinstance(value, list) and value and isinstance(value[0], os.PathLike)
    return list(map(_absolute, value)) if is_paths else value

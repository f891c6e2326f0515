"""A Dask client as an executor that notices when its scheduler or its last worker dies."""

import contextlib
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any

from snellen.core.errors import InputError, InputWarning

INTERVAL = 1.0  # seconds between two questions to the scheduler
ANSWER_TIME = 60.0  # seconds that a busy scheduler may take to answer
NOTICE = 15.0  # seconds without a worker, before a warning


class DaskCluster:
    """After ``patience`` seconds without a worker, the work is given up.

    With None it waits on and warns, since a cluster that scales itself may start another.
    """

    def __init__(self, client: Any, patience: float | None = None) -> None:
        self._client = client
        self._patience = patience
        self._executor = client.get_executor(pure=False)  # Dask's own futures are of another kind
        self._name = f"The Dask cluster at {client.scheduler.address}" if client.scheduler else ""
        self._last_asked = self._last_had_worker = time.monotonic()
        self._has_warned = False
        self._require_scheduler()

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """As an executor's."""
        self._require_scheduler()
        future: Future[Any] = self._executor.submit(work, *arguments)
        return future

    def check(self) -> None:
        """To be called often while waiting for a job."""
        self._require_scheduler()
        now = time.monotonic()
        if now - self._last_asked < INTERVAL:
            return
        self._last_asked = now
        if self._count_workers():
            self._last_had_worker = now
            return
        waited = now - self._last_had_worker
        if self._patience is not None and waited > self._patience:
            raise InputError(
                f"{self._name} lost its last worker, and no new worker joined in"
                f" {self._patience:g} seconds.",
                "See the worker's log for the cause. Then start a worker, and score again.",
            )
        if self._patience is None and waited > NOTICE and not self._has_warned:
            self._has_warned = True
            warnings.warn(f"{self._name} has no workers. Waiting for one.", InputWarning, 1)

    @contextlib.contextmanager
    def failures_reported(self) -> Iterator[None]:
        """Turn the cluster's own failures into messages. A job's error passes unchanged."""
        distributed = sys.modules["distributed"]
        try:
            yield
        except distributed.KilledWorker:
            raise InputError(
                f"{self._name} did not finish: one job crashed every worker that ran it.",
                "See the workers' logs. They may need more memory.",
            ) from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise self._scheduler_lost_error() from None
        except InputError:
            raise
        except Exception:
            self._require_scheduler()
            raise

    def _count_workers(self) -> int:
        client = self._client
        try:
            return len(client.sync(client.scheduler.ncores, callback_timeout=ANSWER_TIME))
        except OSError:
            raise self._scheduler_lost_error() from None

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise self._scheduler_lost_error()

    def _scheduler_lost_error(self) -> InputError:
        return InputError(
            f"{self._name or 'The Dask cluster'} did not finish:"
            " its scheduler has stopped, cannot be reached, or cancelled the jobs.",
            "See the scheduler's log for the cause. Then start it, and score again.",
        )

"""``snellen TASK TRUTH PREDICTIONS``, for every task."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from snellen.cli.arguments import task_parser
from snellen.cli.output import Output
from snellen.cli.progress import progress_line
from snellen.cli.user_code import exits_reported, note_user_code
from snellen.core.errors import InputError
from snellen.core.paths.named_files import paths_in_options
from snellen.core.registry import load_task
from snellen.core.result import Result
from snellen.core.results.all_protocols import ResultsByProtocol

if TYPE_CHECKING:
    from snellen.core.parallel.dask_cluster import DaskCluster

PATIENCE = 15  # seconds for a cluster to answer, or to replace its last worker


def score(name: str, arguments: list[str]) -> None:
    """Score, then print the result on standard output and any notes on standard error."""
    task = load_task(name)
    options = task_parser(task).parse(arguments)
    truth = options.pop("truth")
    predictions = options.pop("predictions")
    address = options.pop("dask")
    note_user_code(task.options(), options)
    output = Output(options, truth, predictions, *paths_in_options(task.options(), options))
    is_all = str(options["protocol"]).lower() == "all"
    if is_all:
        output.refuse_extras("--protocol all")
    result: Result | ResultsByProtocol
    with exits_reported(), _cluster(address) as executor, progress_line(sys.stderr) as progress:
        options |= {"progress": progress, "executor": executor}
        if is_all:
            result = ResultsByProtocol.of(task, truth, predictions, **options | {"protocol": None})
        else:
            result = output.finished(task(**options).evaluate(truth, predictions), progress)
    output.print(result)


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator["DaskCluster | None"]:
    """The executor of a Dask cluster, if one is named."""
    if address is None:
        yield None
        return
    import logging

    from snellen.core.extras import require
    from snellen.core.parallel.dask_cluster import DaskCluster

    require("dask", "--dask", "distributed")
    distributed = importlib.import_module("distributed")

    with contextlib.ExitStack() as cleanup:
        # Dask logs a traceback for each failure that is also reported here.
        cleanup.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        try:
            client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
            cleanup.callback(_close, client)
            client.wait_for_workers(1, timeout=PATIENCE)
        except (OSError, RuntimeError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"No Dask cluster with workers answers at {address}: {reason}",
                "Start one with dask scheduler, and dask worker ADDRESS.",
            ) from None
        yield DaskCluster(client, PATIENCE)


def _close(client: Any) -> None:  # noqa: ANN401 (Dask's client)
    """A scheduler that has died cannot say goodbye."""
    with contextlib.suppress(OSError):
        client.close(timeout=2)

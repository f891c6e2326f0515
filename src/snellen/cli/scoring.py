"""``snellen TASK TRUTH PREDICTIONS``, for every task."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any

from snellen.cli.arguments import task_parser
from snellen.cli.output import Output
from snellen.cli.progress import progress_line
from snellen.core.errors import InputError
from snellen.core.registry import load_task
from snellen.core.result import Result
from snellen.core.rulers import Rulers

PATIENCE = 15  # seconds for a cluster to answer


def score(name: str, arguments: list[str]) -> None:
    """Score, then print the result on standard output and any notes on standard error."""
    task = load_task(name)
    options = task_parser(task).parse(arguments)
    truth, predictions, address = (options.pop(key) for key in ("truth", "predictions", "dask"))
    output = Output(options, truth, predictions)
    if is_all := str(options["protocol"]).lower() == "all":
        output.refuse_extras("--protocol all")
    result: Result | Rulers
    with _cluster(address) as executor, progress_line(sys.stderr) as progress:
        options |= {"progress": progress, "executor": executor}
        if is_all:
            result = Rulers.of(task, truth, predictions, **options | {"protocol": None})
        else:
            result = output.finished(task(**options).evaluate(truth, predictions), progress)
    output.print(result)


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    """The executor of a Dask cluster, if one is named."""
    if address is None:
        yield None
        return
    from snellen.core.extras import require

    require("dask", "--dask", "distributed")
    distributed = importlib.import_module("distributed")

    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
        client.wait_for_workers(1, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        cause = f"No Dask cluster with workers answers at {address}: {str(error).splitlines()[0]}"
        raise InputError(cause, "Start one with dask scheduler, and dask worker ADDRESS.") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise InputError(
                f"The cluster at {address} did not finish: {str(error)[:300]}"
            ) from None

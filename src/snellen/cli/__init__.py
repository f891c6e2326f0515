"""The ``snellen`` command: arguments in, text out."""

import gc
import os
import sys

from snellen.cli import exiting
from snellen.core.parallel.cpu_count import cpu_quota


def run() -> None:
    """Run as a process, which spends no time on what a short life does not need."""
    gc.disable()
    if sys.argv[1:2] != ["exec"]:  # whose command must get the environment as it was
        _tune_openblas()
    exiting.watch_for_interrupts()
    try:
        from snellen.cli.main import main

        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:  # the shell closed it
                setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
            getattr(sys, name).reconfigure(errors="backslashreplace")
        status = main(sys.argv[1:])
        sys.stderr.flush()
    except KeyboardInterrupt:
        status = 130
    exiting.end_process(status)


def _tune_openblas() -> None:
    # Idle OpenBLAS threads would otherwise spin on the other cores while NumPy loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    quota = cpu_quota()
    if quota and "OMP_NUM_THREADS" not in os.environ:  # OpenBLAS would count the machine's cores
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(quota))

"""The ``snellen`` command: arguments in, text out."""

import gc
import os
import sys


def run() -> None:
    """Run as a process, which spends no time on what a short life does not need."""
    gc.disable()
    # Idle OpenBLAS threads would otherwise spin on the other cores while NumPy loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from snellen.cli.main import main

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main(sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)

"""The ``snellen`` command: arguments in, text out."""

import _thread
import gc
import os
import signal
import sys
import time

from snellen.core.parallel.cpu_count import cpu_quota

GRACE = 0.3  # seconds after Ctrl-C for the main thread to stop by itself


def run() -> None:
    """Run as a process, which spends no time on what a short life does not need."""
    gc.disable()
    # Idle OpenBLAS threads would otherwise spin on the other cores while NumPy loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    quota = cpu_quota()
    if quota and "OMP_NUM_THREADS" not in os.environ:  # OpenBLAS would count the machine's cores
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(quota))
    _watch_for_interrupts()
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
    os._exit(status)


def _watch_for_interrupts() -> None:
    """Python sees Ctrl-C only between steps, and a step in BLAS or torch can take minutes."""
    if os.name == "nt":  # where only a socket can be woken
        return
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)

    def watch() -> None:
        while os.read(reader, 1)[0] != signal.SIGINT:
            pass
        time.sleep(GRACE)
        if files := sys.modules.get("snellen.core.paths.outputs"):
            for draft in list(files.DRAFTS):
                files.discard(draft)
        os._exit(130)

    _thread.start_new_thread(watch, ())

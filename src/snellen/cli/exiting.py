"""End the process: at once where only snellen ran, and otherwise as Python does."""

import _thread
import contextlib
import gc
import os
import signal
import sys
import time

GRACE = 0.3  # seconds after Ctrl-C for the main thread to stop by itself
CLEANUP_GRACE = 5  # further seconds for exit handlers, once it has
# These register exit handlers, which remove temporary files and stop other processes.
LIBRARIES_THAT_CLEAN_UP = ("torch", "dask", "distributed")

_ran_user_code = False
_is_cleaning_up = False


def require_cleanup() -> None:
    """A user's code is about to run. It may leave open files, exit handlers and threads."""
    global _ran_user_code
    _ran_user_code = True
    gc.enable()


def end_process(status: int) -> None:
    """Tearing the interpreter down is much of a short run, so skip it where that is safe."""
    global _is_cleaning_up
    if not _ran_user_code and sys.modules.keys().isdisjoint(LIBRARIES_THAT_CLEAN_UP):
        os._exit(status)
    _is_cleaning_up = True
    # Without a collection first, Python closes a file that was left open before it flushes it.
    gc.enable()
    gc.collect()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on leaving, and change the status to 120
            with contextlib.suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)


def watch_for_interrupts() -> None:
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
        if _is_cleaning_up:
            time.sleep(CLEANUP_GRACE)
        files = sys.modules.get("snellen.core.paths.outputs")
        if files is not None:
            for draft in list(files.DRAFTS):
                files.discard(draft)
        os._exit(130)

    _thread.start_new_thread(watch, ())

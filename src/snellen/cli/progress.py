"""One line of progress, on a terminal, once a run has gone on for a while."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import TextIO

from snellen.core.errors import printable
from snellen.core.parallel.threads import Progress

DELAY = 0.7  # seconds before anything is drawn
INTERVAL = 0.1
BAR = 20


@contextlib.contextmanager
def progress_line(stream: TextIO, delay: float = DELAY) -> Iterator[Progress | None]:
    """Yield a function that draws progress, or None off a terminal. The line is erased after."""
    try:
        width = (os.get_terminal_size(stream.fileno()).columns or 80) - 1
    except (OSError, ValueError):  # it is not a terminal
        width = 0
    if not width:
        yield None
        return
    due = time.monotonic() + delay
    drawn = False

    def draw(label: str, fraction: float) -> None:
        nonlocal due, drawn
        if time.monotonic() >= due:
            due, drawn = time.monotonic() + INTERVAL, True
            line = f"[{'#' * int(fraction * BAR):<{BAR}}] {fraction:4.0%} {printable(label)}"
            print(f"\r{line[:width]:<{width}}", end="", file=stream, flush=True)

    try:
        yield draw
    finally:
        if drawn:
            print(f"\r{'':<{width}}\r", end="", file=stream, flush=True)

"""Scan the start of a file of results on an idle core, while the command imports the rest.

Imports take about as long as scanning 100 MB. The scan begins before the options are parsed, so it
is a guess: if other fields are wanted in the end, it is dropped. It reports no fault, but stops
before one. ``Document`` goes on from wherever it stopped.
"""

import contextlib
import io
import os
import sys
import threading
from collections.abc import Iterator

from snellen.formats.objects.coco.fields import ID_FIELDS, PREDICTED_FIELDS, field_bits
from snellen.formats.objects.coco.scanner_kernel import PADDING, Scanner

SMALLEST_FILE = 1 << 21  # bytes; a smaller file gains less than a thread costs
WINDOW = 1 << 22  # large, since each window must take the GIL from the importing thread twice
ROOM = 1 << 27  # the most bytes that are scanned
SWITCH_INTERVAL = 1e-4  # seconds; Python's usual wait for the GIL is longer than a window's scan

_under_way: dict[str, "HeadStart"] = {}  # by path


class HeadStart:
    """The ``scanner`` holds the records before the offset ``resume``."""

    def __init__(self, path: str, size: int, wanted: int) -> None:
        self.size = size
        self.wanted = wanted
        self.scanner = Scanner(WINDOW, wanted, room=min(size, ROOM) + WINDOW)
        self.resume = 0
        self._is_stopped = False
        self._thread = threading.Thread(target=self._scan_file, args=[path], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Wait for the window that is being scanned, and start no other."""
        self._is_stopped = True
        self._thread.join()

    def _scan_file(self, path: str) -> None:
        with contextlib.suppress(OSError), open(path, "rb") as file:
            before, brace, _ = file.peek().partition(b"{")
            if brace and before.strip(b" \t\r\n") == b"[":
                self.resume = len(before)
                self._scan_records(file)

    def _scan_records(self, file: io.BufferedReader) -> None:
        scanner, window = self.scanner, self.scanner.window
        while not self._is_stopped and not scanner.closed and self.resume < min(self.size, ROOM):
            file.seek(self.resume)
            length = file.readinto(window[:WINDOW])
            window[length : length + PADDING] = bytes(PADDING)
            scanner.scan_on(length)
            if not scanner.resume:  # a fault, or a record longer than the window
                return
            self.resume += scanner.resume


@contextlib.contextmanager
def scanning_ahead(path: str, shape: str) -> Iterator[None]:
    """Within this block, a reader of the file's results can ``claim`` what has been scanned."""
    usual_interval = sys.getswitchinterval()
    with contextlib.suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) >= SMALLEST_FILE:
            wanted = field_bits(*ID_FIELDS, *PREDICTED_FIELDS[shape])
            sys.setswitchinterval(SWITCH_INTERVAL)
            _under_way[path] = HeadStart(path, os.path.getsize(path), wanted)
    try:
        yield
    finally:
        if path in _under_way:
            _under_way.pop(path).stop()
        sys.setswitchinterval(usual_interval)


def claim(path: str, size: int) -> HeadStart | None:
    """Stop any scan of this file, and hand it over if it has read something."""
    head = _under_way.pop(path, None)
    if head is None:
        return None
    head.stop()
    return head if head.scanner.rows and head.size == size else None

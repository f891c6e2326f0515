"""Listen on the loopback interface, and open a browser."""

import contextlib
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator

import uvicorn
from starlette.types import ASGIApp

from snellen.core.errors import InputError
from snellen.explore.guards import Tokens, guarded

LOOPBACK = "127.0.0.1"
DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")


class Server:
    """It listens from the start, and answers while ``run`` runs. Port 0 is any free one."""

    def __init__(self, app: ASGIApp, port: int = 0) -> None:
        self._tokens = Tokens()
        self._socket = _listening_socket(port)
        self.port: int = self._socket.getsockname()[1]
        config = uvicorn.Config(
            guarded(app, self._tokens),
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        self._server = uvicorn.Server(config)

    @property
    def address(self) -> str:
        """With the token."""
        return f"http://{LOOPBACK}:{self.port}/{self._tokens.access}/"

    def open_browser(self) -> None:
        """Without a desktop, nothing opens: a text browser would take over the terminal."""
        if sys.platform == "linux" and not any(map(os.environ.get, DESKTOP_VARIABLES)):
            return
        address = f"http://{LOOPBACK}:{self.port}/{self._tokens.launch}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    def run(self) -> None:
        """Until Ctrl-C."""
        with self._socket:
            self._server.run([self._socket])

    @contextlib.contextmanager
    def in_background(self) -> Iterator[None]:
        """Run on another thread, for the length of a ``with`` block."""
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._server.should_exit = True
            thread.join()


def _listening_socket(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0).lower()}.",
            "Give another with --port, or leave it out to get a free one.",
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""``snellen explore``: look through the errors of saved runs in a browser."""

import gc

from snellen.cli.arguments import Parser
from snellen.core import options
from snellen.core.extras import require


def explore(arguments: list[str]) -> None:
    """Serve until Ctrl-C."""
    parser = Parser("explore", "RUN... [options]", "Look through a model's errors in a browser.")
    add = parser.add_argument
    add(
        "runs",
        metavar="RUN",
        nargs="+",
        help="saved runs with the same ground truth. The last is shown first",
    )
    add("--images", metavar="DIR", help="the folder of images, whose file names match the samples")
    add(
        "--slices",
        metavar="TABLE",
        help="attributes to filter the samples by: a table with a column named id, and a column for"
        " each attribute",
    )
    add(
        "--port",
        metavar="N",
        default=0,
        help="the port to listen on, at 127.0.0.1 (default: any free port)",
    )
    add("--no-browser", action="store_true", help="print the address, but do not open a browser")
    given = parser.parse(arguments)
    port = options.converted("port", given["port"], options.whole_number(0, 65535))
    require("explore", "snellen explore", "starlette", "uvicorn")
    from snellen.explore.app import create_app
    from snellen.explore.server import Server

    server = Server(create_app(given["runs"], given["images"], given["slices"]), port)
    gc.freeze()  # what is loaded by now stays, and need not be searched
    gc.enable()  # the command turns it off, for a short life
    print(f"Open {server.address}\nOnly this machine can reach it. Ctrl-C stops it.", flush=True)
    if not given["no_browser"]:
        server.open_browser()
    server.run()

"""Open the runs, and join the page's files and the routes into one app."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route

from snellen.analysis.comparable_runs import require_comparable
from snellen.analysis.runs import Run, opened, without_folders
from snellen.core.errors import InputError
from snellen.core.result import Slices
from snellen.core.tallies.damage import damage_reported
from snellen.explore.routes import NAMES, Parameters, Routes
from snellen.explore.runs import ExploredRun
from snellen.formats.source import FilePath
from snellen.report.photographs import PhotographFolder

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def create_app(
    runs: Run | Sequence[Run] | Mapping[str, Run],
    images: FilePath | None = None,
    slices: Slices | None = None,
) -> Starlette:
    """Bad input is refused here, before anything listens. ``guards`` checks the token."""
    named = opened(runs) if isinstance(runs, Mapping) else without_folders(opened(runs))
    is_of_one_sample = all(len(result.tally) == 1 for result in named.values())
    folder = None if images is None else PhotographFolder(images, is_of_one_sample)
    paths = [result.loaded_from for result in named.values()]
    with damage_reported(*paths):
        require_comparable(named)
        answers = Routes([ExploredRun(*each, slices) for each in named.items()], folder)
    api = [Route(f"/api/{name}", partial(_answer, getattr(answers, name), paths)) for name in NAMES]
    return Starlette(routes=[Mount("/{token}", routes=[*api, *_file_routes()])])


def _answer(
    route: Callable[[Parameters], Response], paths: Sequence[str], request: Request
) -> Response:
    try:
        with damage_reported(*paths):
            return route(request.query_params)
    except InputError as error:
        return PlainTextResponse(str(error), 400)


def _file_routes() -> Iterator[Route]:
    """One for each of the page's own files, so that no request is ever turned into a path."""
    yield Route("/", partial(_file, STATIC / "index.html"))
    for path in STATIC.rglob("*"):
        if path.suffix in MEDIA_TYPES:
            yield Route(f"/static/{path.relative_to(STATIC).as_posix()}", partial(_file, path))


async def _file(path: Path, _: Request) -> Response:
    return Response(path.read_bytes(), media_type=MEDIA_TYPES[path.suffix])

"""The answers to the page's requests. Each takes the parameters of an address."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from starlette.responses import Response, StreamingResponse

from snellen.core import options
from snellen.core.errors import InputError
from snellen.core.explain.drawing import View
from snellen.explore.case_details import Place, cases_in_sample, place_of_match, place_of_suspect
from snellen.explore.counts import confusion_matrix, sidebar_counts
from snellen.explore.drawings import Drawings
from snellen.explore.error_listing import ErrorListing
from snellen.explore.figures import texts_of
from snellen.explore.filtering import case_filter, samples_passing
from snellen.explore.overview import overview_of
from snellen.explore.query import ANY_NUMBER, Query, optional, place_among
from snellen.explore.runs import ExploredRun
from snellen.explore.sample_listing import SampleListing
from snellen.report.exporting import csv_pieces
from snellen.report.match_export import BLOCK
from snellen.report.photographs import PhotographFolder

Parameters = Mapping[str, str]
Listing = SampleListing | ErrorListing

NAMES = (
    *("overview", "listing", "items", "confusion", "export"),
    *("details", "drawing", "photograph", "charts"),
)
PAGE_SIZE = options.whole_number(1, 1000)
SIDE = options.whole_number(1, 8192)  # pixels
DEFAULT_SIDE = 480
KEPT_LISTINGS = 2  # for their further pages


class Routes:
    """Its methods in ``NAMES`` answer requests, on any thread."""

    def __init__(self, runs: Sequence[ExploredRun], folder: PhotographFolder | None) -> None:
        self._runs = runs
        self._drawings = Drawings(runs, folder)
        self._overview = overview_of(runs, self._drawings)
        self._listing_of = lru_cache(KEPT_LISTINGS)(_new_listing)
        self._plotting = threading.Lock()  # Matplotlib's settings are global

    def overview(self, _: Parameters) -> Response:
        return _json(self._overview)

    def listing(self, parameters: Parameters) -> Response:
        """The first page, with the counts and the choices that go with it."""
        listing = self._listing(parameters)
        return _json(
            {
                "total": len(listing.order),
                "items": listing.items(0, optional(parameters, "count", PAGE_SIZE) or 1),
                "columns": listing.columns,
                "brief_columns": listing.brief_columns,
                "sort": listing.sort,
                "sorts": [{"value": key, "label": by.label} for key, by in listing.sorts.items()],
                "facets": sidebar_counts(listing.filter),
            }
        )

    def items(self, parameters: Parameters) -> Response:
        """A further page."""
        listing = self._listing(parameters)
        start = place_among(parameters, "start", len(listing.order) + 1)
        return _json(listing.items(start, optional(parameters, "count", PAGE_SIZE) or 1))

    def confusion(self, parameters: Parameters) -> Response:
        chosen = self._listing(parameters).filter
        return _json({"rows": []} if chosen is None else confusion_matrix(chosen))

    def export(self, parameters: Parameters) -> Response:
        """All that is listed, as CSV."""
        listing = self._listing(parameters)
        starts = range(0, max(len(listing.order), 1), BLOCK)
        name = "errors" if isinstance(listing, ErrorListing) else "samples"
        return StreamingResponse(
            _encoded(csv_pieces(listing.export(start, BLOCK) for start in starts)),
            headers={"Content-Disposition": f'attachment; filename="snellen-{name}.csv"'},
            media_type="text/csv",
        )

    def details(self, parameters: Parameters) -> Response:
        """One sample's figures and cases."""
        run, sample, threshold = self._sample(parameters)
        (figures,) = texts_of(run.figures_of(sample, threshold))
        return _json({"figures": figures} | cases_in_sample(run, sample, threshold))

    def drawing(self, parameters: Parameters) -> Response:
        """With the marks of one case, if ``match`` or ``suspect`` names one."""
        run, sample, threshold = self._sample(parameters)
        place = Place([])
        if "match" in parameters and run.table is not None:
            place = place_of_match(run, place_among(parameters, "match", len(run.table)), threshold)
        if "suspect" in parameters and run.suspects is not None:
            number = place_among(parameters, "suspect", len(run.suspects.number))
            place = place_of_suspect(run, number)
        position = optional(parameters, "position", options.whole)
        view = View(
            side=optional(parameters, "side", SIDE) or DEFAULT_SIDE,
            threshold=threshold,
            position=place.position if position is None else position,
            only_class=place.only_class or parameters.get("class"),
            earlier_frame=optional(parameters, "earlier_frame", options.whole),
        )
        marks = place.marks if place.position in (None, view.position) else []
        return _json(self._drawings.drawing(run, sample, view) | {"marks": marks})

    def photograph(self, parameters: Parameters) -> Response:
        number = place_among(parameters, "number", len(self._drawings.photographs))
        side = optional(parameters, "side", SIDE) or DEFAULT_SIDE
        region = optional(parameters, "region", _four_numbers)
        crop = None
        if region is not None:
            x, y, width, height = region
            crop = x, y, x + width, y + height
        return Response(self._drawings.photograph(number, side, crop), media_type="image/jpeg")

    def charts(self, parameters: Parameters) -> Response:
        """Of the whole run, or of one ``sample``."""
        from snellen.report.plots import plots_of
        from snellen.report.sections.figures import figure_of_plot

        run, sample, _ = self._sample(parameters)
        with self._plotting:
            if "sample" in parameters:
                plots = run.explainer.drawing(int(run.positions[sample])).plots
            else:
                plots = plots_of(run.result)
            plots = [plot for plot in plots if plot.kind != "matrix"]  # which has a view of its own
            pictures = [figure_of_plot(plot)["picture"] for plot in plots]
        return _json(
            [
                {"title": plot.title, "note": plot.note, "picture": picture}
                for plot, picture in zip(plots, pictures, strict=True)
            ]
        )

    def _run(self, parameters: Parameters, name: str) -> ExploredRun:
        return self._runs[place_among(parameters, name, len(self._runs))]

    def _sample(self, parameters: Parameters) -> tuple[ExploredRun, int, float | None]:
        run = self._run(parameters, "run")
        threshold = run.threshold_for(optional(parameters, "threshold", ANY_NUMBER))
        return run, place_among(parameters, "sample", len(run)), threshold

    def _listing(self, parameters: Parameters) -> Listing:
        run = self._run(parameters, "run")
        is_compared = "against" in parameters and run.explainer.pairs_samples
        other = self._run(parameters, "against") if is_compared else None
        return self._listing_of(run, Query.of(parameters), other)


def _new_listing(run: ExploredRun, query: Query, other: ExploredRun | None) -> Listing:
    if not query.lists_errors:
        return SampleListing(run, query, other)
    chosen = case_filter(run, query, samples_passing(run, query))
    if chosen is None:
        raise InputError("This run has no single errors to list.", "List its samples.")
    return ErrorListing(chosen)


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    x, y, width, height = map(options.number(-1e9, 1e9), text.split(","))
    return x, y, width, height


def _json(content: Mapping[str, Any] | Sequence[Any]) -> Response:
    """In ASCII, which can also spell a file name that is not valid UTF-8."""
    return Response(json.dumps(content, allow_nan=False), media_type="application/json")


def _encoded(pieces: Iterator[str]) -> Iterator[bytes]:
    """With the mark that tells a spreadsheet that it is UTF-8."""
    yield "".encode("utf-8-sig")
    for piece in pieces:
        yield piece.encode(errors="replace")

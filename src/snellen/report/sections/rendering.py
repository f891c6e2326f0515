"""Fill in a template. Whatever it is given stays text."""

import functools

import jinja2

from snellen.core.errors import clipped, printable
from snellen.report.comparisons import difference_text, p_text
from snellen.report.terminal import (
    counts_text,
    interval_text,
    number_text,
    shows_spread,
    spread_cells,
    undefined_lines,
)


def render(template: str, **content: object) -> str:
    return _environment().get_template(template).render(content)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("snellen.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": number_text,
        "interval": interval_text,
        "difference": difference_text,
        "p": p_text,
        "counts": counts_text,
        "undefined_lines": undefined_lines,
        "shows_spread": shows_spread,
        "spread_cells": spread_cells,
        "plain": printable,
        "clipped": clipped,
        "rgb": lambda colour: "#" + bytes(colour).hex(),
    }
    return environment

"""Bring a saved run's manifest from any released format to the current one."""

from collections.abc import Callable
from typing import Any

FORMAT = 2
Manifest = dict[str, Any]


def migrated(manifest: Manifest) -> Manifest:
    """The same run, as the current format describes it."""
    for number in range(manifest["format"], FORMAT):
        manifest = _STEPS[number](manifest) | {"format": number + 1}
    return manifest


def _from_format_1(manifest: Manifest) -> Manifest:
    """Format 1 did not record what was inferred, or why a metric is undefined."""
    tally = manifest["tally"] | {"inferred": []}
    return manifest | {"inferred": [], "why_undefined": {}, "tally": tally}


_STEPS: dict[int, Callable[[Manifest], Manifest]] = {1: _from_format_1}

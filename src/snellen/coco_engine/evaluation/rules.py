"""Where the libraries that read COCO's files score them differently."""

from typing import NamedTuple

from snellen.matching.screening import ScreeningRules


class ScoringRules(NamedTuple):
    """The defaults are COCO's. ``maxDets`` always counts within one image and category."""

    screening: ScreeningRules = ScreeningRules()
    boundary_ratio: float | None = None  # if given, masks are compared by their boundaries
    # Whether scoring masks leaves RLEs in place of the polygons in the caller's annotations.
    replaces_polygons: bool = True

    @property
    def screens(self) -> bool:
        """Whether anything is set aside before matching."""
        return self.screening != COCO_RULES.screening


COCO_RULES = ScoringRules()

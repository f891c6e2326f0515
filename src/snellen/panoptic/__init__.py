"""Panoptic quality, and the studies of its paper. See ``docs/panoptic.md``."""

from snellen.panoptic.api import Evaluator, agreement, evaluate, evaluate_all
from snellen.panoptic.merging import merge
from snellen.panoptic.protocols import PROTOCOLS, PanopticProtocol

__all__ = [
    "PROTOCOLS",
    "Evaluator",
    "PanopticProtocol",
    "agreement",
    "evaluate",
    "evaluate_all",
    "merge",
]

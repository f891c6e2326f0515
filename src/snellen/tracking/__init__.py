"""Boxes that are followed through a video. See ``docs/tracking.md``."""

from snellen.tracking.api import Evaluator, evaluate, evaluate_all
from snellen.tracking.protocols import PROTOCOLS, TrackingProtocol

__all__ = ["PROTOCOLS", "Evaluator", "TrackingProtocol", "evaluate", "evaluate_all"]

"""Overlap and surface distances of masks and volumes. See ``docs/overlap.md``."""

from snellen.overlap.api import Evaluator, evaluate, evaluate_all
from snellen.overlap.protocols import PROTOCOLS, OverlapProtocol

__all__ = ["PROTOCOLS", "Evaluator", "OverlapProtocol", "evaluate", "evaluate_all"]

"""Accuracy, F1, AUROC, AP and calibration. See ``docs/classification.md``."""

from snellen.classification.api import Evaluator, evaluate, evaluate_all
from snellen.classification.protocols import PROTOCOLS

__all__ = ["PROTOCOLS", "Evaluator", "evaluate", "evaluate_all"]

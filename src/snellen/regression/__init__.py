"""Absolute, squared and signed errors. See ``docs/regression.md``."""

from snellen.regression.api import Evaluator, evaluate, evaluate_all
from snellen.regression.task import PROTOCOLS

__all__ = ["PROTOCOLS", "Evaluator", "evaluate", "evaluate_all"]

"""The S, E and F measures of saliency maps. See ``docs/saliency.md``."""

from snellen.saliency.api import Evaluator, evaluate, evaluate_all
from snellen.saliency.protocols import PROTOCOLS

__all__ = ["PROTOCOLS", "Evaluator", "evaluate", "evaluate_all"]

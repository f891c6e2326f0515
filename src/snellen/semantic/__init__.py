"""Mean IoU of label maps. See ``docs/semantic.md``."""

from snellen.semantic.api import Evaluator, evaluate, evaluate_all
from snellen.semantic.protocols import PROTOCOLS, SemanticProtocol

__all__ = ["PROTOCOLS", "Evaluator", "SemanticProtocol", "evaluate", "evaluate_all"]

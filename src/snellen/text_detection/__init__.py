"""The H-mean of text regions. See ``docs/text.md``."""

from snellen.text.regions import TextDetection
from snellen.text_detection.api import Evaluator, evaluate, evaluate_all

PROTOCOLS = TextDetection.protocols

__all__ = ["PROTOCOLS", "Evaluator", "evaluate", "evaluate_all"]

"""Word accuracy and error rates of read text. See ``docs/text-recognition.md``."""

from snellen.text.recognition import PROTOCOLS
from snellen.text_recognition.api import Evaluator, evaluate, evaluate_all

__all__ = ["PROTOCOLS", "Evaluator", "evaluate", "evaluate_all"]

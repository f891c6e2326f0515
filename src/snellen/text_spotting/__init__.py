"""The H-mean of regions that are both found and read. See ``docs/text.md``."""

from snellen.text.regions import TextSpotting
from snellen.text_spotting.api import Evaluator, evaluate, evaluate_all

PROTOCOLS = TextSpotting.protocols

__all__ = ["PROTOCOLS", "Evaluator", "evaluate", "evaluate_all"]

"""FID and KID of generated images against real ones. See ``docs/generation.md``."""

from snellen.generation.api import Evaluator, evaluate, evaluate_all, statistics
from snellen.generation.protocols import PROTOCOLS
from snellen.generation.statistics_files import Statistics

__all__ = ["PROTOCOLS", "Evaluator", "Statistics", "evaluate", "evaluate_all", "statistics"]

"""Cells, nuclei and lesions, where each object has its own id. See ``docs/instances.md``."""

from snellen.instances.api import Evaluator, evaluate, evaluate_all
from snellen.instances.protocols import PROTOCOLS, InstancesProtocol

__all__ = ["PROTOCOLS", "Evaluator", "InstancesProtocol", "evaluate", "evaluate_all"]

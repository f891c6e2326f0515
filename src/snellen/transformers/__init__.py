"""``compute_metrics`` for the ``Trainer`` of Transformers. See ``docs/transformers.md``."""

from snellen.transformers.detection_metrics import DetectionMetrics
from snellen.transformers.semantic_metrics import SemanticMetrics

__all__ = ["DetectionMetrics", "SemanticMetrics"]

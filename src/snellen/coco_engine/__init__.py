"""What the stand-ins for COCO's Python libraries share. A stand-in adds only names and messages.

It subclasses ``dataset.IndexedDataset``, ``settings.EvaluationSettings`` and
``evaluator.CocoEvaluator``, and chooses its ``rules.ScoringRules``. Methods and attributes that
callers of those libraries use keep the names that they have there.
"""

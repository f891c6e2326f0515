"""What the stand-ins for COCO's Python libraries share. A stand-in adds only names and messages.

It subclasses ``IndexedDataset`` (in ``datasets``), ``EvaluationSettings`` (in ``settings``) and
``CocoEvaluator`` (in ``evaluation``), and chooses its ``ScoringRules``. Methods and attributes that
callers of those libraries use keep the names that they have there.
"""

"""Ultralytics' files: a data.yaml, the folder of a run, and what its JSON adds to COCO's."""

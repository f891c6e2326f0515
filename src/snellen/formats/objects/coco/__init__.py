"""COCO truth and results, from JSON files and from Python objects."""

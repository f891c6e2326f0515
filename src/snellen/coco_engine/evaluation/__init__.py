"""Evaluate, accumulate and summarise: on columns where possible, otherwise image by image."""

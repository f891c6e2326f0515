"""Checks and operations on tallies."""

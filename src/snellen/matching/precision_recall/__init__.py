"""Precision and recall from matches: whole curves, oLRP, and the subsets of the bootstrap."""

"""Checks of a whole data set, and explanations of a result."""

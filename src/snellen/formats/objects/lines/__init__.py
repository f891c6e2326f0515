"""Folders of text files that have a line for each object."""

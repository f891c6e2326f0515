"""Compiled loops that every task uses."""

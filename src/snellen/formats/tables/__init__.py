"""Readers of tables, whose samples are rows."""

"""Readers: files and in-memory data to columns. They apply no scoring rule."""

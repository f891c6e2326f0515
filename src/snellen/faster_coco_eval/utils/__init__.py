"""Helpers for training frameworks."""

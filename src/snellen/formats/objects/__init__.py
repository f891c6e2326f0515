"""Readers of boxes, masks, poses and text regions."""

"""Decoders of images and volumes."""

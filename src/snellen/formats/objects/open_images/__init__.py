"""Open Images' tables of boxes and image-level labels, and its tree of classes."""

"""The release of faster-coco-eval whose interface this is."""

__version__ = "1.8.1"

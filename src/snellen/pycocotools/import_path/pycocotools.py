"""What ``import pycocotools`` finds under ``snellen exec``. It gives way to the stand-in."""

import importlib.util
import sys

if importlib.util.find_spec("snellen") is None:
    raise ImportError(
        f"snellen exec replaces {__name__}, but snellen is not installed for {sys.executable}."
        " Install it there, or run the command without snellen exec."
    )

from snellen.pycocotools import install

del sys.modules[__name__]
install()

"""faster-coco-eval's plots, which the stand-in lacks."""

from typing import NoReturn

from snellen.faster_coco_eval.unsupported import unsupported


def __getattr__(name: str) -> NoReturn:
    if name in ("Curves", "PreviewResults"):
        raise unsupported(f"extra.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

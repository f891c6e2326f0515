"""Exact, fast scoring of computer-vision models.

Each task is a module with ``evaluate`` and ``Evaluator``, loaded on first use::

    result = snellen.detection.evaluate("truth.json", "results.json")
"""

import importlib

from snellen.tasks import TASKS, module_name
from snellen.version import VERSION

__version__ = VERSION

TYPE_CHECKING = False  # importing typing would delay every command
if TYPE_CHECKING:
    from snellen import classification as classification
    from snellen import detection as detection
    from snellen import faster_coco_eval as faster_coco_eval
    from snellen import generation as generation
    from snellen import geometry as geometry
    from snellen import instances as instances
    from snellen import overlap as overlap
    from snellen import panoptic as panoptic
    from snellen import pycocotools as pycocotools
    from snellen import regression as regression
    from snellen import restoration as restoration
    from snellen import saliency as saliency
    from snellen import semantic as semantic
    from snellen import text_detection as text_detection
    from snellen import text_recognition as text_recognition
    from snellen import text_spotting as text_spotting
    from snellen import tracking as tracking
    from snellen.analysis.checking import check as check
    from snellen.analysis.comparing import compare as compare
    from snellen.analysis.merging import merge as merge
    from snellen.analysis.runs import load as load
    from snellen.analysis.thresholds import threshold as threshold
    from snellen.core.errors import InputError as InputError
    from snellen.core.errors import InputWarning as InputWarning
    from snellen.core.result import Result as Result
    from snellen.report.page import write_report as write_report

_HOMES = {
    "InputError": "core.errors",
    "InputWarning": "core.errors",
    "Result": "core.result",
    "check": "analysis.checking",
    "compare": "analysis.comparing",
    "load": "analysis.runs",
    "merge": "analysis.merging",
    "threshold": "analysis.thresholds",
    "write_report": "report.page",
}
_MODULES = ["faster_coco_eval", "geometry", "pycocotools", *map(module_name, TASKS)]
_FRAMEWORKS = ["torchmetrics", "transformers"]  # not in __all__, as they need other packages

__all__ = ["__version__", *_HOMES, *_MODULES]


def __getattr__(name: str) -> object:
    if name in _MODULES or name in _FRAMEWORKS:
        return importlib.import_module(f"snellen.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"snellen.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'snellen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""faster-coco-eval's interface, on snellen's kernels. See ``docs/faster-coco-eval.md``."""

import os
import sys

from snellen.coco_engine.replace_library import replace_library
from snellen.faster_coco_eval import core, version
from snellen.faster_coco_eval.core import COCO, COCOeval_faster, coco, mask
from snellen.faster_coco_eval.core import faster_eval_api as cocoeval
from snellen.faster_coco_eval.version import __version__

__all__ = [
    "COCO",
    "COCOeval_faster",
    "__version__",
    "coco",
    "cocoeval",
    "init_as_pycocotools",
    "install",
    "mask",
]


def install() -> None:
    """Make ``import faster_coco_eval`` give this package, in the running process.

    Call it before importing the code that uses faster-coco-eval. There is a warning if that library
    has been imported. Checks of the installed version then find 1.8.1.
    """
    submodules = {
        "core": core,
        "core.coco": coco,
        "core.cocoeval": core.cocoeval,
        "core.faster_eval_api": cocoeval,
        "core.mask": mask,
        "version": version,
    }
    replace_library("faster_coco_eval", sys.modules[__name__], submodules)
    folder_with_metadata = os.path.join(os.path.dirname(__file__), "import_path")
    if folder_with_metadata not in sys.path:
        sys.path.insert(0, folder_with_metadata)


def init_as_pycocotools() -> None:
    """Make ``import pycocotools`` give this package, as faster-coco-eval's function does."""
    submodules = {"coco": coco, "cocoeval": cocoeval, "mask": mask}
    replace_library("pycocotools", sys.modules[__name__], submodules, warn=False)

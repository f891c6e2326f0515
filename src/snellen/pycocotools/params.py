"""pycocotools' ``Params``."""

import numpy as np

from snellen.coco_engine.settings import TENFOLD_SIGMAS, EvaluationSettings

__all__ = ["Params"]


class Params(EvaluationSettings):
    """The settings of an evaluation, all open to change."""

    def __init__(self, iouType: str = "segm") -> None:
        if iouType == "keypoints":
            self.setKpParams()
        elif iouType in ("segm", "bbox"):
            self.setDetParams()
        else:
            raise ValueError("iouType not supported: choose from segm, bbox and keypoints.")
        self.iouType = iouType
        self.useSegm: int | None = None

    def setDetParams(self) -> None:
        """The defaults for boxes and masks."""
        self._set_defaults([1, 10, 100], ["all", "small", "medium", "large"])

    def setKpParams(self) -> None:
        """The defaults for keypoints."""
        self._set_defaults([20], ["all", "medium", "large"])
        self.kpt_oks_sigmas = np.array(TENFOLD_SIGMAS) / 10

"""pycocotools' ``Params``."""

from typing import Any

import numpy as np

from snellen.detection.named_protocols import COCO
from snellen.detection.protocols import COCO_SIGMAS


class Params:
    """The settings of an evaluation, all open to change."""

    def __init__(self, iouType: str = "segm") -> None:
        if iouType not in ("segm", "bbox", "keypoints"):
            raise ValueError("iouType not supported: choose from segm, bbox and keypoints.")
        (self.setKpParams if iouType == "keypoints" else self.setDetParams)()
        self.iouType = iouType
        self.useSegm: int | None = None

    def setDetParams(self) -> None:
        """The defaults for boxes and masks."""
        self._set_defaults("box")

    def setKpParams(self) -> None:
        """The defaults for keypoints."""
        self._set_defaults("keypoints")
        # The reference divides tenfold values by ten, which can differ in the last bit.
        self.kpt_oks_sigmas = np.round(np.multiply(COCO_SIGMAS, 10), 2) / 10

    def _set_defaults(self, geometry: str) -> None:
        protocol = COCO.with_settings({"geometry": geometry})
        self.imgIds: Any = []
        self.catIds: Any = []
        self.iouThrs: Any = np.array(protocol.iou_thresholds)
        self.recThrs: Any = protocol.recalls
        self.maxDets: Any = list(protocol.max_detections)
        self.areaRng: Any = [
            [int(low), high if high > 1e9 else int(high)] for _, low, high in protocol.bands
        ]
        self.areaRngLbl = [band.name for band in protocol.bands]
        self.useCats = 1

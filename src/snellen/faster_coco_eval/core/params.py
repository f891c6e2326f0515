"""faster-coco-eval's ``Params``."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

import numpy as np

from snellen.coco_engine.evaluation.lvis import FREQUENCIES
from snellen.coco_engine.settings import SIZE_RANGES, TENFOLD_SIGMAS, EvaluationSettings
from snellen.faster_coco_eval.unsupported import unsupported

SizeRanges = Mapping[str, Sequence[float]]  # the smallest and the largest area, by name


class Params(EvaluationSettings):
    """The settings of one evaluation. Callers may assign any of them before ``evaluate``."""

    def __init__(
        self,
        iouType: str = "segm",
        kpt_sigmas: Sequence[float] | None = None,
        ranges: SizeRanges | None = None,
    ) -> None:
        check_iou_type(iouType)
        self.iouType = iouType
        self.imgCountLbl = list(FREQUENCIES)
        if iouType == "keypoints":
            self._set_defaults([20], ["all", "medium", "large"])
            self.kpt_oks_sigmas = np.array(TENFOLD_SIGMAS) / 10
            if kpt_sigmas is not None:
                self.kpt_oks_sigmas = np.array(kpt_sigmas)
        elif ranges is None:
            self._set_defaults([1, 10, 100], list(SIZE_RANGES))
        else:
            self._set_defaults([1, 10, 100], ["all"])
            self.areaRngLbl.extend(ranges)
            self.areaRng.extend(list(bounds) for bounds in ranges.values())

    @property
    def useSegm(self) -> int:
        """The old way to choose between masks (1) and boxes (0)."""
        return 1 if self.iouType == "segm" else 0

    @useSegm.setter
    def useSegm(self, value: int) -> None:
        self.iouType = "segm" if value == 1 else "bbox"

    # The names that the lvis package uses. They can be read, but not assigned.
    area_rng = property(attrgetter("areaRng"))
    area_rng_lbl = property(attrgetter("areaRngLbl"))
    cat_ids = property(attrgetter("catIds"))
    img_count_lbl = property(attrgetter("imgCountLbl"))
    img_ids = property(attrgetter("imgIds"))
    iou_thrs = property(attrgetter("iouThrs"))
    iou_type = property(attrgetter("iouType"))
    max_dets = property(attrgetter("maxDets"))
    rec_thrs = property(attrgetter("recThrs"))
    use_cats = property(attrgetter("useCats"))


def check_iou_type(iou_type: str) -> None:
    """Refuse a kind of overlap that cannot be scored."""
    if iou_type == "keypoints_crowd":
        raise unsupported('iouType="keypoints_crowd"')
    if iou_type not in ("bbox", "segm", "boundary", "keypoints"):
        raise TypeError(
            f'iouType must be "bbox", "segm", "boundary" or "keypoints", not {iou_type!r}.'
        )

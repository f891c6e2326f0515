"""PSNR, SSIM, MS-SSIM and LPIPS of images against their originals. See ``docs/restoration.md``."""

from snellen.restoration.api import Evaluator, evaluate, evaluate_all, ssim_map
from snellen.restoration.protocols import PROTOCOLS, RestorationProtocol

__all__ = ["PROTOCOLS", "Evaluator", "RestorationProtocol", "evaluate", "evaluate_all", "ssim_map"]

"""Lets torchmetrics load beside the small CPU build of torch, which has no torchvision.

torchmetrics needs it only to convert boxes, and they are given as xywh already.
"""

import sys
from unittest.mock import Mock

__version__ = "0.29.1"
transforms = sys.modules["torchvision.models"] = Mock()
sys.modules["torchvision.ops"] = Mock(box_convert=lambda boxes, **_: boxes)

import sys
import types

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("torchmetrics")


def to_xywh(boxes, in_fmt, out_fmt):
    first, second = boxes[:, :2], boxes[:, 2:]
    sides = second - first if in_fmt == "xyxy" else second
    return torch.cat([first - sides / 2 if in_fmt == "cxcywh" else first, sides], dim=1)


@pytest.fixture
def original(monkeypatch):
    """torchmetrics' own class. It needs torchvision only to convert boxes."""
    from torchmetrics.detection import mean_ap

    monkeypatch.setattr(mean_ap, "_TORCHVISION_AVAILABLE", True)
    monkeypatch.setitem(sys.modules, "torchvision.ops", types.SimpleNamespace(box_convert=to_xywh))
    return mean_ap.MeanAveragePrecision

"""LPIPS 0.1. Zhang and others (2018), arXiv:1801.03924."""

import importlib.util
import os
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch.nn import functional

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.networks.running import device_called, in_single_precision, on_device, per_channel
from snellen.networks.weights import Official, Weights, load

TORCHVISION = "https://download.pytorch.org/models/"
HEADS = (
    "https://raw.githubusercontent.com/richzhang/PerceptualSimilarity/"
    "082bb24f84c091ea94de2867d34c4544f68e0963/lpips/weights/v0.1/"
)
SHIFT, SCALE = (-0.030, -0.088, -0.188), (0.458, 0.448, 0.450)


class Trunk(NamedTuple):
    """One of torchvision's ``features``. Layers are known by their indexes in it."""

    files: tuple[Official, ...]  # that hold the same weights; the first is fetched
    heads_sha256: str
    taps: tuple[int, ...]
    pools: tuple[int, ...]
    pool_size: int
    first: tuple[int, int]  # layer's stride and padding
    least_side: int
    fires: tuple[int, ...] = ()


def _torchvision(name: str, sha256: str) -> Official:
    file = f"{name}-{sha256[:8]}.pth"
    return Official(file, sha256, TORCHVISION + file)


ALEXNET = _torchvision(
    "alexnet-owt", "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02"
)
VGG = _torchvision("vgg16", "397923af8e79cdbb6a7127f12361acd7a2f83e06b05044ddf496e83de57a5bf0")
SQUEEZENET = _torchvision(
    "squeezenet1_1", "b8a52dc049b60e4b6ab68ad0df457362afab8b6304b2febdc1650a5dab4d7e7b"
)
HUB_VGG = Official(
    "vgg16-397923af.pth",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    "timm/vgg16.tv_in1k",
)
TRUNKS = {
    "alex": Trunk(
        (ALEXNET,),
        "df73285e35b22355a2df87cdb6b70b343713b667eddbda73e1977e0c860835c0",
        taps=(1, 4, 7, 9, 11),
        pools=(2, 5),
        pool_size=3,
        first=(4, 2),
        least_side=31,
    ),
    "vgg": Trunk(
        (HUB_VGG, VGG),
        "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
        taps=(3, 8, 15, 22, 29),
        pools=(4, 9, 16, 23),
        pool_size=2,
        first=(1, 1),
        least_side=16,
    ),
    "squeeze": Trunk(
        (SQUEEZENET,),
        "4a5350f23600cb79923ce65bb07cbf57dca461329894153e05a1346bd531cf76",
        taps=(1, 4, 7, 9, 10, 11, 12),
        pools=(2, 5, 8),
        pool_size=3,
        first=(2, 0),
        least_side=17,
        fires=(3, 4, 6, 7, 9, 10, 11, 12),
    ),
}


class Lpips:
    """The distance between stacks of images."""

    def __init__(
        self, net: str, given: str | None, device: str | None, threads: int | None
    ) -> None:
        self.trunk, self._device, self._threads = TRUNKS[net], device_called(device), threads
        self.weights = load(self.trunk.files, given, self._device, "features.")
        for name, tensor in self.weights.items():
            if tensor.ndim == 4:
                self.weights[name] = tensor.contiguous(memory_format=torch.channels_last)
        heads = _heads(net, self._device)
        self._heads = [
            heads[f"lin{at}.model.1.weight"].ravel() for at in range(len(self.trunk.taps))
        ]
        self.batch_bytes = 1 << (19 if self._device.type == "cpu" else 22)
        self.is_official = self.weights.is_one_of(*self.trunk.files)

    def __call__(self, truth: Array, predicted: Array, data_range: float) -> Array:
        with in_single_precision(self._device, self._threads):
            shift, scale = per_channel([SHIFT, SCALE], self._device)
            sides = [
                self._taps((on_device(side, self._device) * (2 / data_range) - 1 - shift) / scale)
                for side in (truth, predicted)
            ]
            total = torch.zeros(len(truth), dtype=torch.float32, device=self._device)
            for head, true_taps, predicted_taps in zip(self._heads, *sides, strict=True):
                gap = _unit(true_taps).sub_(_unit(predicted_taps))
                total += (gap.square_() @ head).mean(dim=(1, 2))
            return total.cpu().numpy()

    def _taps(self, x: torch.Tensor) -> Iterator[torch.Tensor]:
        trunk, is_relu = self.trunk, False
        for index in range(trunk.taps[-1] + 1):
            name = f"features.{index}"
            if is_relu:  # it was applied with its convolution
                is_relu = False
            elif index in trunk.pools:
                x = functional.max_pool2d(x, trunk.pool_size, 2, ceil_mode=bool(trunk.fires))
            elif index in trunk.fires:
                x = self._layer(x, f"{name}.squeeze")
                x = torch.cat([self._layer(x, f"{name}.expand{k}x{k}") for k in (1, 3)], 1)
            else:
                x, is_relu = self._layer(x, name, *(() if index else trunk.first)), True
            if index in trunk.taps:
                yield x

    def _layer(
        self, x: torch.Tensor, name: str, stride: int = 1, padding: int | None = None
    ) -> torch.Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        padding = weight.shape[-1] // 2 if padding is None else padding
        return functional.conv2d(x, weight, bias, stride, padding).relu_()


def _unit(features: torch.Tensor) -> torch.Tensor:
    """Each position's channels, last and of length 1."""
    vectors = features.permute(0, 2, 3, 1)
    lengths: torch.Tensor = torch.linalg.vector_norm(vectors, dim=3, keepdim=True)
    return vectors / (lengths + 1e-10)


def _heads(net: str, device: torch.device) -> Weights:
    """From the authors' package, which is not imported, or else from their repository."""
    official = Official(f"lpips-v0.1-{net}.pth", TRUNKS[net].heads_sha256, f"{HEADS}{net}.pth")
    package = importlib.util.find_spec("lpips")
    for folder in (package and package.submodule_search_locations) or ():
        path = os.path.join(folder, "weights", "v0.1", f"{net}.pth")
        if os.path.isfile(path):
            heads = Weights(path, device, [official])
            if heads.is_one_of(official):
                return heads
    try:
        return load([official], None, device)
    except InputError as error:
        raise InputError(*str(error).split("\n  "), "Or run: pip install --no-deps lpips") from None

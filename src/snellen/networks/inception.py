"""The Inception v3 that TensorFlow published on 2015-12-05, as far as its pooled features."""

import torch
from torch.nn import functional

from snellen.networks.weights import Official, Weights

OFFICIAL = Official(
    "pt_inception-2015-12-05-6726825d.pth",
    "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2",
    "https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/"
    "pt_inception-2015-12-05-6726825d.pth",
)

# A block's branches lie side by side, and a branch's steps follow each other. A step is a pool or
# a convolution's name: "/" halves the size, "-" has no padding, and "a+b" runs both on one input.
STEM = ("1a_3x3/ 2a_3x3- 2b_3x3 max/ 3b_1x1 4a_3x3- max/",)
FIVES = ("1x1", "5x5_1 5x5_2", "3x3dbl_1 3x3dbl_2 3x3dbl_3", "mean _pool")
SEVENS = ("1x1", "7x7_1 7x7_2 7x7_3", "7x7dbl_1 7x7dbl_2 7x7dbl_3 7x7dbl_4 7x7dbl_5", "mean _pool")
FORKS = ("1x1", "3x3_1 3x3_2a+3x3_2b", "3x3dbl_1 3x3dbl_2 3x3dbl_3a+3x3dbl_3b")
MIXED = {
    **dict.fromkeys(("5b", "5c", "5d"), FIVES),
    "6a": ("3x3/", "3x3dbl_1 3x3dbl_2 3x3dbl_3/", "max/"),
    **dict.fromkeys(("6b", "6c", "6d", "6e"), SEVENS),
    "7a": ("3x3_1 3x3_2/", "7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4/", "max/"),
    "7b": (*FORKS, "mean _pool"),
    "7c": (*FORKS, "max _pool"),  # the published graph pools by maximum here, and only here
}
BLOCKS = {"Conv2d_": STEM} | {f"Mixed_{name}.branch": block for name, block in MIXED.items()}


class Inception:
    """Images of 299 x 299, from -1 to 1, to 2,048 features."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._folded: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        for prefix, branches in BLOCKS.items():
            x = _beside([self._branch(x, prefix, branch) for branch in branches])
        return x.mean(dim=(2, 3))

    def _branch(self, x: torch.Tensor, prefix: str, steps: str) -> torch.Tensor:
        for step in steps.split():
            x = _beside([self._step(x, prefix, part) for part in step.split("+")])
        return x

    def _step(self, x: torch.Tensor, prefix: str, step: str) -> torch.Tensor:
        name = step.rstrip("/-")
        stride, pads = 1 + step.endswith("/"), name == step
        if name == "max":
            return functional.max_pool2d(x, 3, stride, int(pads))
        if name == "mean":
            return functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
        weight, bias = self._convolution(prefix + name)
        padding = [side // 2 * pads for side in weight.shape[2:]]
        return functional.conv2d(x, weight, bias, stride, padding).relu_()

    def _convolution(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        """With its batch norm folded in."""
        if name not in self._folded:
            parts = ("weight", "bias", "running_mean", "running_var")
            gain, bias, mean, variance = (self._weights[f"{name}.bn.{part}"] for part in parts)
            gain = gain / (variance + 0.001).sqrt()
            weight = self._weights[f"{name}.conv.weight"] * gain[:, None, None, None]
            self._folded[name] = (
                weight.contiguous(memory_format=torch.channels_last),
                bias - mean * gain,
            )
        return self._folded[name]


def _beside(parts: list[torch.Tensor]) -> torch.Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(parts, 1)

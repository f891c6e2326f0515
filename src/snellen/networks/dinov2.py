"""DINOv2's vision transformer, with the weights as the Hugging Face hub names them."""

import itertools
import math

import torch
from torch.nn import functional

from snellen.core.errors import InputError
from snellen.networks.weights import HUB_FILE, Official, Weights

OFFICIAL = Official(
    HUB_FILE,
    "399fba97a95f22c36834418bc69373364a99af3a1153da1c0fb31db567c92e23",
    "facebook/dinov2-large",
)
HEAD_SIZE = 64


class Dinov2:
    """Normalised images to the class token after the last norm."""

    def __init__(self, weights: Weights) -> None:
        if "embeddings.register_tokens" in weights:
            raise InputError(f"{weights.path} is DINOv2 with registers, which is another network.")
        self._weights = weights
        names = (f"encoder.layer.{at}" for at in itertools.count())
        self._layers = list(
            itertools.takewhile(lambda name: f"{name}.norm1.bias" in weights, names)
        )

    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        x = self._embedded(images)
        for name in self._layers:
            kept = slice(1 if name == self._layers[-1] else None)  # the end needs only one token
            normed = self._norm(x, f"{name}.norm1")
            query, key, value = (
                self._linear(tokens, f"{name}.attention.attention.{part}")
                .view(*tokens.shape[:2], -1, HEAD_SIZE)
                .transpose(1, 2)
                for part, tokens in (("query", normed[:, kept]), ("key", normed), ("value", normed))
            )
            seen = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
            seen = self._linear(seen.flatten(2), f"{name}.attention.output.dense")
            x = torch.addcmul(x[:, kept], seen, self._weights[f"{name}.layer_scale1.lambda1"])
            hidden = functional.gelu(
                self._linear(self._norm(x, f"{name}.norm2"), f"{name}.mlp.fc1")
            )
            x.addcmul_(
                self._linear(hidden, f"{name}.mlp.fc2"),
                self._weights[f"{name}.layer_scale2.lambda1"],
            )
        return self._norm(x[:, 0], "layernorm")

    def _embedded(self, images: torch.Tensor) -> torch.Tensor:
        weight, bias = self._pair("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(images, weight, bias, weight.shape[-1])
        places = self._weights["embeddings.position_embeddings"]
        grid = torch.unflatten(places[:, 1:].mT, 2, (math.isqrt(places.shape[1] - 1), -1))
        patches += functional.interpolate(grid, patches.shape[2:], mode="bicubic")
        first = (self._weights["embeddings.cls_token"] + places[:, :1]).expand(len(images), -1, -1)
        return torch.cat([first, patches.flatten(2).mT], 1)

    def _linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(x, *self._pair(name))

    def _norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self._pair(name), eps=1e-6)

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

"""Images to features: a resize, a scale and a network."""

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from snellen.core.arrays import Array
from snellen.networks import dinov2, inception
from snellen.networks.running import device_called, in_single_precision, on_device, per_channel
from snellen.networks.weights import load

IMAGENET = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
SCALES = {  # what is subtracted from values of 0 to 255, and what they are then divided by
    "bilinear": ((127.5,) * 3, (127.5,) * 3),
    "bicubic-float": ((128.0,) * 3, (128.0,) * 3),
    "bicubic-8-bit": IMAGENET,
}


class Extractor:
    """``resized`` is for other threads to run while the network works."""

    def __init__(
        self, network: str, resize: str, given: str | None, device: str | None, threads: int | None
    ) -> None:
        self._resize, self._device, self._threads = resize, device_called(device), threads
        is_inception = network == "inception"
        official = inception.OFFICIAL if is_inception else dinov2.OFFICIAL
        weights = load([official], given, self._device)
        self.sha256, self.is_official = weights.sha256, weights.is_one_of(official)
        self.side = 299 if is_inception else 224
        self.batch = 8 if self._device.type == "cpu" else 64  # small batches stay in a CPU's cache
        self._network = inception.Inception(weights) if is_inception else dinov2.Dinov2(weights)

    def resized(self, image: Array) -> Array:
        """Channels x height x width, from 0 to 255, as 3 x side x side."""
        size = self.side, self.side
        if self._resize == "bilinear":
            pixels = on_device(image[None], torch.device("cpu"))
            return functional.interpolate(pixels, size, mode="bilinear")[0].numpy()
        if self._resize == "bicubic-float":
            planes = (Image.fromarray(plane.astype(np.float32)) for plane in image)
        else:
            whole = (
                image if image.dtype == np.uint8 else image.round().clip(0, 255).astype(np.uint8)
            )
            planes = (Image.fromarray(plane) for plane in whole)
        channels = np.stack(
            [np.asarray(plane.resize(size, Image.Resampling.BICUBIC)) for plane in planes]
        )
        return np.broadcast_to(channels.clip(0, 255), (3, *size))

    def __call__(self, resized: Array) -> Array:
        with in_single_precision(self._device, self._threads):
            shift, scale = per_channel(SCALES[self._resize], self._device)
            return (
                self._network(on_device(resized, self._device).sub_(shift).div_(scale))
                .cpu()
                .numpy()
            )

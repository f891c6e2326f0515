"""How images become features, and the named protocols that fix it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from snellen.core import options
from snellen.core.options import display_option, execution_option, input_option, option, rule
from snellen.core.protocol import Protocol


def _resolve_function(value: str | Callable[[Any], Any]) -> Callable[[Any], Any]:
    try:
        found = pkgutil.resolve_name(value) if isinstance(value, str) else value
    except (AttributeError, ImportError) as error:
        raise ValueError(f"{error}. Is its folder on PYTHONPATH?") from None
    if not callable(found):
        raise ValueError("Give a function from a batch of images to a row of features for each.")
    return found


@dataclass(frozen=True, kw_only=True)
class GenerationProtocol(Protocol):
    """Each of these moves the number."""

    kid_subsets: int | None = option(
        None,
        options.count,
        "estimate KID from this many random subsets of 1,000 images, instead of from all pairs of"
        " images",
        "N",
    )
    neighbours: int = option(
        5,
        options.count,
        "the number of nearest neighbours for precision, recall, density and coverage",
        "K",
    )
    network: str = rule(
        "inception",
        "the feature network. inception: TensorFlow's Inception of 2015-12-05, at 299 pixels."
        " dinov2: ViT-L/14, at 224 pixels",
        *("inception", "dinov2"),
    )
    resize: str = rule(
        "bilinear",
        "how images are resized. bilinear: as in torch, without antialiasing. bicubic-float,"
        " bicubic-8-bit: as in Pillow",
        *("bilinear", "bicubic-float", "bicubic-8-bit"),
    )


@dataclass(eq=False, repr=False, kw_only=True)
class GenerationOptions:
    """Where features come from, and what to show."""

    weights: str | None = input_option(
        None,
        options.path,
        "the network's weights: a file, a folder or a Hugging Face model (default: download"
        " the official weights)",
        "PATH",
    )
    features: Callable[[Any], Any] | None = input_option(
        None,
        _resolve_function,
        "your own feature extractor: a function that takes a batch of images and returns a row of"
        " features for each",
        "MODULE:NAME",
    )
    data_range: float | None = input_option(
        None,
        options.number(1e-30, 1e30),
        "the value of white in images of floats, such as 1 or 255. Black is 0",
        "L",
    )
    device: str | None = execution_option(
        None,
        options.text,
        "the device for the network, such as cpu or cuda:0 (default: the GPU, if there is one)",
        "NAME",
    )
    batch_size: int | None = execution_option(
        None, options.count, "the number of images in a batch (default: 8, or 64 on a GPU)", "N"
    )
    sizes: tuple[int, ...] | None = display_option(
        None,
        options.ascending(options.count),
        "also compute FID with this many images from each set",
        "N,...",
    )


_ALL = (
    GenerationProtocol(name="pytorch-fid", about="FID as pytorch-fid computes it"),
    GenerationProtocol(
        name="clean-fid",
        about="the same network after an antialiased resize",
        resize="bicubic-float",
    ),
    GenerationProtocol(
        name="dinov2",
        about="the distances of DINOv2's features",
        network="dinov2",
        resize="bicubic-8-bit",
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

"""The rules of comparing an image with its original, and the named protocols that fix them."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.options import execution_option, input_option, option, rule
from snellen.core.protocol import Protocol
from snellen.formats.images.orientation import orientation_option
from snellen.formats.pairing.pictures import PairingOptions


def _crop(value: int) -> int:
    options.number(0, 1e6)(value)
    return options.whole(value)


@dataclass(frozen=True, kw_only=True)
class RestorationProtocol(Protocol):
    """Channels come first, then the crop, then the metric."""

    channels: str = option(
        "all",
        options.one_of("all", "y", "y-rounded", "gray"),
        "what PSNR and SSIM see of RGB: each channel, video luma, that rounded, or MATLAB's gray",
        "all|y|y-rounded|gray",
    )
    crop: int = option(0, _crop, "pixels removed from each side", "N")
    data_range: float | None = option(
        None,
        options.number(1e-30, 1e30),
        "white minus black; floats need it (default: 255 for 8 bits, 65535 for 16)",
        "L",
    )
    downsample: bool = option(False, options.switch, "shrink to about 256 pixels before SSIM")
    resize_truth: bool = option(
        False,
        options.switch,
        "resize an original that is a few pixels larger than its result, with Pillow's bicubic",
    )
    fourth_band: str | None = option(
        None,
        options.one_of("score", "drop"),
        "score a fourth band or alpha as data, or leave it out (default: drop opaque alpha)",
        "score|drop",
    )
    lpips_net: str = option(
        "alex",
        options.one_of("alex", "vgg", "squeeze"),
        "the backbone of LPIPS",
        "alex|vgg|squeeze",
    )
    modcrop: bool = rule(
        False,
        "cut an original that is less than the crop larger than its result, right and bottom",
    )
    window: str = rule(
        "gaussian",
        "of SSIM. gaussian: 11 x 11, sigma 1.5. box: 7 x 7, with variances times 49/48",
        "gaussian",
        "box",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class RestorationOptions(PairingOptions):
    """How the images are read, where the network comes from, and where it runs."""

    orientation: str | None = orientation_option()
    any_values: bool = input_option(
        False, options.switch, "score values that do not run from 0 to --data-range", saved=True
    )
    weights: str | None = input_option(
        None, options.path, "the backbone's weights, if not the official", "PATH"
    )
    device: str | None = execution_option(
        None, options.text, "where LPIPS runs (default: the GPU, if any)", "NAME"
    )


_ALL = (
    RestorationProtocol(name="standard", about="SSIM as its authors compute it, on each channel"),
    RestorationProtocol(
        name="super-resolution", about="the same on luma, as in BasicSR", channels="y", modcrop=True
    ),
    RestorationProtocol(name="scikit-image", about="scikit-image's defaults", window="box"),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

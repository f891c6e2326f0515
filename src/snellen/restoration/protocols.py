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
        "the channels for PSNR and SSIM. all: R, G and B. y: luma, the Y of YCbCr. y-rounded: luma"
        " rounded to 8 bits. gray: MATLAB's rgb2gray",
        "all|y|y-rounded|gray",
    )
    crop: int = option(0, _crop, "remove this many pixels from each border before scoring", "N")
    data_range: float | None = option(
        None,
        options.number(1e-30, 1e30),
        "the value of white minus the value of black. Images of floats need it (default: 255 for 8"
        " bits, 65535 for 16 bits)",
        "L",
    )
    downsample: bool = option(
        False,
        options.switch,
        "shrink the images to about 256 pixels before SSIM, as its authors' ssim.m does",
    )
    resize_truth: bool = option(
        False,
        options.switch,
        "if an original is a few pixels larger than its prediction, resize it with Pillow's"
        " bicubic filter",
    )
    fourth_band: str | None = option(
        None,
        options.one_of("score", "drop"),
        "score a fourth channel, such as alpha or infrared, or drop it (default: drop an alpha"
        " channel that is opaque)",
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
        "whether an original is cropped at the right and bottom (modcrop), if it is larger than"
        " its prediction by less than the crop",
    )
    window: str = rule(
        "gaussian",
        "the window of SSIM. gaussian: 11 x 11, sigma 1.5. box: 7 x 7, with variances times 49/48",
        "gaussian",
        "box",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class RestorationOptions(PairingOptions):
    """How the images are read, where the network comes from, and where it runs."""

    orientation: str | None = orientation_option()
    any_values: bool = input_option(
        False,
        options.switch,
        "score the images even if their values do not run from 0 to --data-range",
        saved=True,
    )
    weights: str | None = input_option(
        None,
        options.path,
        "the weights of the LPIPS backbone (default: download the official weights)",
        "PATH",
    )
    device: str | None = execution_option(
        None,
        options.text,
        "the device for LPIPS, such as cpu or cuda:0 (default: the GPU, if there is one)",
        "NAME",
    )


_ALL = (
    RestorationProtocol(name="standard", about="SSIM as its authors compute it, on each channel"),
    RestorationProtocol(
        name="super-resolution",
        about="PSNR and SSIM on luma (the Y channel), as in BasicSR",
        channels="y",
        modcrop=True,
    ),
    RestorationProtocol(name="scikit-image", about="scikit-image's defaults", window="box"),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

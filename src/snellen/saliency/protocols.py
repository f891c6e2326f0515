"""The two references' rules for saliency measures."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.options import option, rule
from snellen.core.protocol import Protocol
from snellen.formats.images.orientation import orientation_option
from snellen.formats.pairing.pictures import PairingOptions

TRUTH_THRESHOLD = 128  # of 255, unless another is stated


@dataclass(frozen=True, kw_only=True)
class SaliencyProtocol(Protocol):
    """Where the references differ."""

    thresholds: str = rule(
        "range",
        "of the curves. range: the map against MATLAB's 1:-1/255:0. bytes: the map times 255,"
        " truncated, against 0 to 255",
        "range",
        "bytes",
    )
    e_positive: str = rule(">", "how E compares the map with a threshold; F uses >=", ">", ">=")
    centroid: str = rule("up", "how S rounds a centroid that is a half", "up", "even")
    truth_threshold: float | None = option(
        None,
        options.number(0, 254),
        "the truth's foreground is above this, out of 255; under 1, a fraction (default: 128)",
        "T",
    )
    resize: bool = option(False, options.switch, "bring each map to its truth's size, in 8 bits")
    interpolation: str = rule(
        "bicubic",
        "of --resize. bicubic: MATLAB's imresize, antialiased. bilinear: OpenCV's resize",
        "bicubic",
        "bilinear",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class SaliencyOptions(PairingOptions):
    """What the files mean. Each option shows in the truth's fingerprint where it changes it."""

    orientation: str | None = orientation_option()


_ALL = (
    SaliencyProtocol(name="matlab", about="the measures' authors' MATLAB toolbox"),
    SaliencyProtocol(
        name="pysodmetrics",
        about="PySODMetrics",
        thresholds="bytes",
        e_positive=">=",
        centroid="even",
        interpolation="bilinear",
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}

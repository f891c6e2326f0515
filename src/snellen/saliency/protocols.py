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
        "the thresholds of the curves. range: the map is compared with MATLAB's 1:-1/255:0. bytes:"
        " the map is multiplied by 255, truncated, and compared with 0 to 255",
        "range",
        "bytes",
    )
    e_positive: str = rule(
        ">",
        "how the E-measure compares the map with a threshold. The F-measure always uses >=",
        ">",
        ">=",
    )
    centroid: str = rule(
        "up", "how the S-measure rounds a centroid that is halfway between two pixels", "up", "even"
    )
    truth_threshold: float | None = option(
        None,
        options.number(0, 254),
        "true values above this are foreground, on a scale of 0 to 255. A threshold under 1 is a"
        " fraction of the range (default: 128)",
        "T",
    )
    resize: bool = option(
        False,
        options.switch,
        "round each predicted map to 8 bits, and resize it to the size of its ground truth",
    )
    interpolation: str = rule(
        "bicubic",
        "the filter for --resize. bicubic: MATLAB's imresize, antialiased. bilinear: OpenCV's"
        " resize",
        "bicubic",
        "bilinear",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class SaliencyOptions(PairingOptions):
    """What the files mean. Each option shows in the truth's fingerprint where it changes it."""

    orientation: str | None = orientation_option()


_ALL = (
    SaliencyProtocol(name="matlab", about="CODToolbox, the MATLAB code of the measures' authors"),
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

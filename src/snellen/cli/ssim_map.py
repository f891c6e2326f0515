"""``snellen ssim-map TRUTH PREDICTION -o FILE``: where two images differ."""

import numpy as np

from snellen.cli.arguments import Parser, add_options
from snellen.core.errors import InputError, printable
from snellen.core.paths.output_kinds import SSIM_MAP
from snellen.core.paths.outputs import require_other
from snellen.formats.folders import ending_of
from snellen.report.ssim_maps import write_ssim_map
from snellen.restoration import ssim_map as map_of
from snellen.restoration.task import Restoration


def ssim_map(arguments: list[str]) -> None:
    """A picture shows the mean of the channels, from black at 0 or less to white at 1."""
    parser = Parser(
        "ssim-map",
        "TRUTH PREDICTION -o FILE [options]",
        "Save the SSIM map of one pair of images, which shows where they differ.",
    )
    parser.add_argument("truth", metavar="TRUTH", help="the original image")
    parser.add_argument("prediction", metavar="PREDICTION", help="the restored image")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        required=True,
        help="the file to write: .png for a picture, or .npy for the values",
    )
    unused = ("lpips_net", "weights", "device", "any_values", "only_images")
    add_options(parser, Restoration, without=unused)
    options = parser.parse(arguments)
    output = options.pop("output")
    if ending_of(output) not in (".png", ".npy"):
        raise InputError(f"{output} must end in .png or .npy.")
    require_other(output, options["truth"], options["prediction"], kind=SSIM_MAP)
    values = map_of(**options)
    write_ssim_map(output, values)
    print(f"Wrote {printable(output)}. Its mean is {values.mean(dtype=np.float64):.4f}.")

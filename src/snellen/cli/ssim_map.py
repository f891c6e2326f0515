"""``snellen ssim-map TRUTH PREDICTION -o FILE``: where two images differ."""

import numpy as np

from snellen.cli.arguments import Parser, add_options
from snellen.core.errors import InputError, printable
from snellen.core.files import drafted, require_other
from snellen.formats.folders import ending_of
from snellen.formats.images import write_png
from snellen.restoration import ssim_map as map_of
from snellen.restoration.task import Restoration


def ssim_map(arguments: list[str]) -> None:
    """A picture shows the mean of the channels, from black at 0 or less to white at 1."""
    parser = Parser("ssim-map", "TRUTH PREDICTION -o FILE [options]", "Save each window's SSIM.")
    parser.add_argument("truth", metavar="TRUTH", help="the original image")
    parser.add_argument("prediction", metavar="PREDICTION", help="the restored image")
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help=".png, or .npy for the values"
    )
    add_options(parser, Restoration, without=("lpips_net", "weights", "device", "any_values"))
    options = parser.parse(arguments)
    output = options.pop("output")
    if ending_of(output) not in (".png", ".npy"):
        raise InputError(f"{output} must end in .png or .npy.")
    require_other(output, options["truth"], options["prediction"])
    values = map_of(**options)
    with drafted(output) as draft:
        if ending_of(output) == ".png":
            write_png(draft, (values.mean(axis=2).clip(0, 1) * 255).round().astype(np.uint8))
        else:
            with open(draft, "wb") as file:
                np.save(file, values)
    print(f"Wrote {printable(output)}. Its mean is {values.mean(dtype=np.float64):.4f}.")

"""An SSIM map as a file, with a mark by which a later map may replace it."""

import numpy as np

from snellen.core.arrays import Array
from snellen.core.paths.output_kinds import MAP_MARK
from snellen.core.paths.outputs import drafted
from snellen.formats.folders import ending_of


def write_ssim_map(path: str, values: Array) -> None:
    """A ``.png`` shows the mean of the channels, from black at 0 or less to white at 1."""
    with drafted(path) as draft, open(draft, "wb") as file:
        if ending_of(path) == ".png":
            from PIL import Image, PngImagePlugin

            about = PngImagePlugin.PngInfo()
            about.add_text("Comment", MAP_MARK)
            levels = (values.mean(axis=2).clip(0, 1) * 255).round().astype(np.uint8)
            Image.fromarray(levels).save(file, "PNG", pnginfo=about)
        else:
            np.save(file, values)
            file.write(MAP_MARK.encode())  # readers stop where the header says that the array ends

"""``snellen statistics IMAGES -o FILE.npz``: measure a set of images once, for FID."""

import sys

from snellen.cli.arguments import Parser, add_options
from snellen.cli.progress import progress_line
from snellen.cli.user_code import exits_reported, note_user_code
from snellen.core.errors import InputError, printable
from snellen.core.paths.named_files import paths_in_options
from snellen.core.paths.output_kinds import STATISTICS
from snellen.core.paths.outputs import require_other
from snellen.formats.folders import ending_of
from snellen.generation.task import Generation


def statistics(arguments: list[str]) -> None:
    """Write the mean and covariance of the images' features."""
    parser = Parser(
        "statistics",
        "IMAGES -o FILE.npz [options]",
        "Save the FID statistics of a set of images, to use in place of those images in snellen"
        " generation.",
    )
    parser.add_argument(
        "images", metavar="IMAGES", help="a folder of images, or their features as .npy"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE.npz", required=True, help="the file to write"
    )
    add_options(parser, Generation, without=("kid_subsets", "sizes"))
    options = parser.parse(arguments)
    images, output = options.pop("images"), options.pop("output")
    if ending_of(output) != ".npz":
        raise InputError(
            f"{output} must end in .npz, because statistics files are recognised by that extension."
        )
    require_other(output, images, *paths_in_options(Generation.options(), options), kind=STATISTICS)
    note_user_code(Generation.options(), options)
    with exits_reported(), progress_line(sys.stderr) as progress:
        found = Generation(progress=progress, **options).statistics(images)
    found.save(output)
    print(f"Wrote the statistics of {found.images or 0:,} images to {printable(output)}.")

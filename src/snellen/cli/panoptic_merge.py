"""``snellen panoptic-merge``: instances and stuff to COCO panoptic files."""

from snellen.cli.arguments import Parser, add_threads
from snellen.core.errors import counted, printable
from snellen.panoptic.merging import merge


def panoptic_merge(arguments: list[str]) -> None:
    """Nothing that exists is overwritten."""
    usage = "INSTANCES [SEMANTIC] --images JSON -o OUTPUT.json [options]"
    parser = Parser(
        "panoptic-merge",
        usage,
        "Combine instance and semantic predictions into COCO panoptic files.",
    )
    add = parser.add_argument
    add("instances", metavar="INSTANCES", help="COCO results with masks and scores")
    add("semantic", metavar="SEMANTIC", nargs="?", help="COCO results with a mask for each class")
    add(
        "--images",
        metavar="JSON",
        required=True,
        help="a COCO file that lists the images and the categories, such as the ground truth",
    )
    add(
        "-o",
        "--output",
        metavar="JSON",
        required=True,
        help="the JSON file to write. The PNGs of X.json go in the folder X",
    )
    add("--min-score", metavar="S", help="drop instances whose score is below this (default: 0.5)")
    add(
        "--max-overlap",
        metavar="F",
        help="drop an instance if instances with higher scores already cover more than this"
        " fraction of it (default: 0.5)",
    )
    add(
        "--min-stuff-area",
        metavar="N",
        help="drop stuff segments with fewer pixels than this (default: 4096)",
    )
    add_threads(parser)
    options = parser.parse_given(arguments)
    images = merge(**options)["annotations"]
    segments = counted(sum(len(image["segments_info"]) for image in images), "segment")
    print(f"Wrote {segments} in {counted(len(images), 'image')} to {printable(options['output'])}.")

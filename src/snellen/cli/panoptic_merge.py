"""``snellen panoptic-merge``: instances and stuff to COCO panoptic files."""

from snellen.cli.arguments import Parser, add_threads
from snellen.core.errors import counted, printable
from snellen.panoptic.merging import merge


def panoptic_merge(arguments: list[str]) -> None:
    """Nothing that exists is overwritten."""
    usage = "INSTANCES [SEMANTIC] --images JSON -o OUTPUT.json [options]"
    parser = Parser("panoptic-merge", usage, "Resolve overlapping instances, and add stuff.")
    add = parser.add_argument
    add("instances", metavar="INSTANCES", help="COCO results with masks and scores")
    add("semantic", metavar="SEMANTIC", nargs="?", help="COCO results with a mask for each class")
    add("--images", metavar="JSON", required=True, help="images and categories, as in the truth")
    add("-o", "--output", metavar="JSON", required=True, help="X.json, whose PNGs go in X")
    add("--min-score", metavar="S", help="drop instances below this (default: 0.5)")
    add("--max-overlap", metavar="F", help="drop those with more already taken (default: 0.5)")
    add("--min-stuff-area", metavar="N", help="drop stuff with fewer pixels (default: 4096)")
    add_threads(parser)
    options = parser.parse_given(arguments)
    images = merge(**options)["annotations"]
    segments = counted(sum(len(image["segments_info"]) for image in images), "segment")
    print(f"Wrote {segments} in {counted(len(images), 'image')} to {printable(options['output'])}.")

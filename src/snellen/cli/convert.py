"""``snellen convert``: detection labels or predictions to COCO, YOLO or CSV."""

import sys

from snellen.cli.arguments import Parser, add_option, add_threads
from snellen.core.errors import counted, printable
from snellen.detection import converting
from snellen.detection.task import Detection

READING_OPTIONS = (
    *("images", "classes", "split", "truth_format", "prediction_format", "box_format"),
    *("truth_box_format", "normalized", "truth_ids", "prediction_ids", "pair_by", "sizes_from"),
)


def convert(arguments: list[str]) -> None:
    """Nothing that exists is overwritten."""
    usage = "SOURCE -o OUT --to coco|yolo|csv [options]"
    parser = Parser("convert", usage, "Write detection labels or predictions in another format.")
    add = parser.add_argument
    add(
        "source",
        metavar="SOURCE",
        help="labels or predictions, in any format that snellen detection reads",
    )
    add(
        "-o",
        "--output",
        metavar="OUT",
        required=True,
        help="the new file to write, or the new folder for yolo",
    )
    add("--to", metavar="|".join(converting.WRITERS), required=True, help="the format to write")
    add("--truth", metavar="TRUTH", help="the ground truth, if SOURCE holds predictions")
    add(
        "--geometry",
        metavar="|".join(converting.GEOMETRIES),
        help="the kind of shape to write (default: box)",
    )
    for name in READING_OPTIONS:
        add_option(parser, name, Detection.options()[name])
    add_threads(parser)
    options = parser.parse_given(arguments)
    objects, inferred, losses, left_out = converting.convert(**options)
    written = len(objects.image) - left_out
    rows = counted(written, "object" if objects.scores is None else "prediction")
    images = counted(len(objects.image_ids), "image")
    print(printable(f"Converted {rows} in {images} to {options['output']}."))
    for line in inferred:
        print(printable(line))
    for line in losses:
        print(printable(f"warning: {line}"), file=sys.stderr)

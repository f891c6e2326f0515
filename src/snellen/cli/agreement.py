"""``snellen agreement A B``: how consistent two panoptic annotations are."""

import json
import sys

from snellen.cli.arguments import Parser, add_json, add_metrics, add_options
from snellen.cli.output import print_notes
from snellen.cli.progress import progress_line
from snellen.panoptic.agreeing import agreement_of
from snellen.panoptic.task import Panoptic
from snellen.report.terminal import rows_text


def agreement(arguments: list[str]) -> None:
    """Print a column for each direction, and two more for a model."""
    about = "Score two annotations of the same images against each other."
    parser = Parser("agreement", "A B [--model PREDICTIONS] [options]", about)
    parser.add_argument(
        "first", metavar="A", help="one annotation: COCO panoptic JSON, or label maps"
    )
    parser.add_argument("second", metavar="B", help="another annotation, in the same form")
    parser.add_argument(
        "--model",
        metavar="PREDICTIONS",
        help="a model's predictions, to score against each annotation",
    )
    add_options(parser, Panoptic)
    add_metrics(parser)
    add_json(parser)
    options = parser.parse(arguments)
    first = options.pop("first")
    second = options.pop("second")
    model = options.pop("model")
    as_json = options.pop("json")
    with progress_line(sys.stderr) as progress:
        results = agreement_of(first, second, model, options | {"progress": progress})
    if as_json:
        print(json.dumps({name: each.to_dict() for name, each in results.items()}, allow_nan=False))
    else:
        rows = [
            {"": metric} | {name.replace("_", " "): each[metric] for name, each in results.items()}
            for metric in results["B_on_A"]
        ]
        print(*rows_text(rows), "", '"B on A" scores B with A as the ground truth.', sep="\n")
        print(f"A: {results['B_on_A'].signature}\nB: {results['A_on_B'].signature}", flush=True)
    print_notes(dict.fromkeys(note for each in results.values() for note in each.notes))

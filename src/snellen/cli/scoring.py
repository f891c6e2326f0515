"""``snellen TASK TRUTH PREDICTIONS``, for every task."""

import json
import os
import sys
from collections.abc import Iterable

from snellen.cli.arguments import load_task, task_parser
from snellen.cli.progress import progress_line
from snellen.core.errors import printable
from snellen.core.result import Result
from snellen.core.rulers import Rulers


def score(name: str, arguments: list[str]) -> None:
    """Score, then print the result on standard output and any notes on standard error."""
    task = load_task(name)
    options = task_parser(task).parse(arguments)
    truth, predictions, as_json = (options.pop(key) for key in ("truth", "predictions", "json"))
    result: Result | Rulers
    with progress_line(sys.stderr) as progress:
        if str(options["protocol"]).lower() == "all":
            options["protocol"] = None
            result = Rulers.of(task, truth, predictions, progress=progress, **options)
        else:
            result = task(progress=progress, **options).evaluate(truth, predictions)
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False), flush=True)
    elif isinstance(result, Rulers):
        print(result, flush=True)
    else:
        from snellen.report.terminal import result_text

        styled = sys.stdout.isatty() and os.name != "nt" and not os.environ.get("NO_COLOR")
        print(result_text(result, styled=styled), flush=True)
    print_notes(result.notes)


def print_notes(notes: Iterable[str]) -> None:
    """Each as a warning, on standard error."""
    for note in notes:
        print(f"warning: {printable(note)}", file=sys.stderr)

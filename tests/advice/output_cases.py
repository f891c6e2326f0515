"""Refusals to replace a file."""

from pathlib import Path

import snellen
from tests.advice.case import Case


def shards_and_an_earlier_merge():
    for name, error in (("a", 1), ("b", 3), ("all", 9)):
        snellen.regression.evaluate({name: 0}, {name: error}).save(f"{name}.run")


def notes_under_the_outputs_name():
    shards_and_an_earlier_merge()
    Path("all.run").write_text("notes")


COMMAND = "merge a.run b.run -o all.run"
CASES = [
    Case(shards_and_an_earlier_merge, COMMAND, "would be overwritten", "--force", {"MAE": 2}),
    Case(
        notes_under_the_outputs_name,
        COMMAND,
        "is not a saved run",
        "remove that file first",
        {"MAE": 2},
        lambda: Path("all.run").unlink(),
    ),
]

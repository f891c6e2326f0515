"""A whole task in a few lines, to show what the core gives any task."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from snellen.core import evaluator, options
from snellen.core.protocol import Protocol
from snellen.core.signature import sample_digests
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo, Task


@dataclass(frozen=True, kw_only=True)
class Rules(Protocol):
    power: float = options.option(1.0, options.number(0), "the errors' exponent", "P")


@dataclass
class Reading:
    scale: float = options.option(1.0, options.number(0), "multiplies the predictions", "S")


@dataclass
class Rows:
    ids: list
    has_ids: bool
    values: np.ndarray
    nbytes = 1 << 23
    classes = {}  # noqa: RUF012


class Lengths(Task):
    name = "lengths"
    sample_noun = "row"
    truth_help = predictions_help = "a JSON list of numbers"
    protocols = {"plain": Rules(name="plain")}  # noqa: RUF012
    reading_type = Reading

    def available_metrics(self):
        return [Metric("error", "mean error")]

    def read(self, truth, predictions, ids):
        sides = [
            json.loads(Path(s).read_text()) if isinstance(s, str) else s
            for s in (truth, predictions)
        ]
        values = np.array(sides, float).T * [1, self.reading.scale]
        return Rows(ids or list(range(len(values))), ids is not None, values)

    def measure(self, batches):
        truth, predictions = np.concatenate([batch.values for batch in batches]).T
        sample = np.arange(len(truth), dtype=np.int32)
        table = {
            "sample": sample,
            "text": truth.astype(str).astype(object),
            "error": abs(truth - predictions) ** self.protocol.power,
        }
        ids = [key for batch in batches for key in batch.ids]
        return Tally(ids, sample_digests([truth], sample, len(ids)), {"rows": table})

    def summarise(self, tally):
        errors = tally.tables["rows"]["error"][np.argsort(tally.ranks())]
        return Summary({"error": float(errors.mean())}, {}, {})

    @classmethod
    def write_demo(cls, folder):
        (path := Path(folder, "values.json")).write_text("[1, 2]")
        return Demo("two numbers", str(path), str(path))


class Evaluator(evaluator.Evaluator):
    task_type = Lengths

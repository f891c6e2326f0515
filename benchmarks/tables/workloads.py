"""What is timed for classification, regression and text, against whom, and the ratio to reach."""

from functools import partial

from benchmarks.harness import timed
from benchmarks.tables.tables import Numbers, Regions, Scores, Words

LEARN, BOTH = ["scikit-learn"], ["scikit-learn", "torchmetrics"]
workload = partial(timed, "rows.routes")

WORKLOADS = [
    workload("classification/top", Scores(), 2, ["NumPy"], "top"),
    workload("classification/all", Scores(), 10, BOTH, "classification"),
    workload("classification/small", Scores(1000, 10), 2, BOTH, "classification"),
    workload(
        "classification/update",
        Scores(50_000, 100),
        2,
        BOTH[1:],
        "classification",
        "update",
        "--update",
    ),
    workload("classification/csv", Scores(100_000, 10), 1, LEARN, "classification", "csv"),
    workload("regression/arrays", Numbers(), 1, LEARN, "regression"),
    workload("regression/csv", Numbers(), 1, LEARN, "regression", "csv"),
    workload("text/recognition", Words(), 10, ["jiwer"], "recognition"),
    workload("text/detection", Regions(), 5, ["mmeval"], "regions"),
]

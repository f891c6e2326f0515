"""What is timed for classification, regression and text, against whom, and the ratio to reach."""

from functools import partial

from benchmarks.harness import timed
from benchmarks.tables.generated_tables import (
    ClassScores,
    RegressionValues,
    ShuffledTables,
    TextRegions,
    Words,
)

SKLEARN = ["scikit-learn"]
PANDAS = ["pandas", "pandas-pyarrow"]
BOTH = ["scikit-learn", "torchmetrics"]
workload = partial(timed, "tables.timed_calls")

WORKLOADS = [
    workload("classification/top", ClassScores(), 2, ["NumPy"], "top_k_accuracy"),
    workload("classification/all", ClassScores(), 10, BOTH, "classification"),
    workload("classification/small", ClassScores(1000, 10), 2, BOTH, "classification"),
    workload(
        "classification/update",
        ClassScores(50_000, 100),
        2,
        ["torchmetrics"],
        "classification",
        "update",
        "--update",
    ),
    workload("classification/csv", ClassScores(100_000, 10), 1, SKLEARN, "classification", "csv"),
    workload("regression/arrays", RegressionValues(), 2, BOTH, "regression"),
    *(
        workload(
            f"regression/update/{batch}",
            RegressionValues(),
            1,
            ["torchmetrics"],
            "regression",
            "arrays",
            batch,
            "--update",
        )
        for batch in ("256", "4096")
    ),
    workload("regression/csv", RegressionValues(), 2, SKLEARN, "regression", "csv"),
    *(
        workload(
            f"regression/shuffled/{style}",
            ShuffledTables(style),
            2,
            PANDAS,
            "shuffled_tables",
            style,
        )
        for style in ("plain", "semicolons", "quotes", "digits", "numbered")
    ),
    workload("text/recognition", Words(), 10, ["jiwer"], "text_recognition"),
    workload("text/detection", TextRegions(), 5, ["mmeval"], "text_regions"),
]

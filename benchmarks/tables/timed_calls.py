"""Classification, regression and text, by each library."""

import sys
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.tables.generated_tables import SIDES
from benchmarks.timing import batched, main, ours

TABLES = [f"{side}.csv" for side in SIDES]


def _load_arrays():
    return [np.load(f"{side}.npy") for side in SIDES]


def _read_with_pandas():
    import pandas

    truth = pandas.read_csv("truth.csv", index_col="id")
    predicted = pandas.read_csv("predictions.csv", index_col="id")
    return truth.to_numpy().squeeze(), predicted.loc[truth.index].to_numpy().squeeze()


def top_k_accuracy(library):
    truth, scores = _load_arrays()
    if library == "snellen":
        return ours("classification", [truth, scores], "top5", metrics="top1,top5")

    def run():
        assert not np.isnan(scores).any()
        ranks = np.count_nonzero(scores > scores[np.arange(len(truth)), truth, None], axis=1)
        accuracies = {k: (ranks < k).mean() for k in (1, 5)}
        return accuracies[5]

    return run


def classification(library, form="arrays"):
    """scikit-learn has no calibration error, so it computes the rest."""
    arrays = _load_arrays()
    if library == "snellen":
        return ours("classification", TABLES if form == "csv" else arrays, "AP")
    if library == "scikit-learn":
        from sklearn import metrics

        def run():
            truth, scores = _read_with_pandas() if form == "csv" else arrays
            metrics.top_k_accuracy_score(truth, scores, k=5)
            metrics.precision_recall_fscore_support(truth, scores.argmax(axis=1))
            flags = truth[:, None] == np.arange(scores.shape[1])
            metrics.roc_auc_score(flags, scores)
            return metrics.average_precision_score(flags, scores)

        return run
    return _torchmetrics_classification(*arrays, form)


def _torchmetrics_classification(truth, scores, form):
    import torch
    from torchmetrics import MetricCollection
    from torchmetrics import classification as kinds

    def run():
        names = (
            "Accuracy",
            "Precision",
            "Recall",
            "F1Score",
            "CalibrationError",
            "AUROC",
            "AveragePrecision",
        )
        each = {name: getattr(kinds, f"Multiclass{name}")(scores.shape[1]) for name in names}
        every = MetricCollection(
            each | {"top5": kinds.MulticlassAccuracy(scores.shape[1], top_k=5)}
        )
        size = 256 if form == "update" else len(truth)
        values = batched(every, torch.from_numpy(scores), torch.from_numpy(truth), size)
        return values["AveragePrecision"]

    return run


def regression(library, form="arrays", batch="4096"):
    arrays = _load_arrays()
    if library == "snellen":
        return ours("regression", TABLES if form == "csv" else arrays, "MAE", int(batch))
    if library == "torchmetrics":
        return _torchmetrics_regression(*arrays, int(batch))
    from sklearn import metrics

    def run():
        sides = _read_with_pandas() if form == "csv" else arrays
        metrics.mean_squared_error(*sides)
        return metrics.mean_absolute_error(*sides)

    return run


def _torchmetrics_regression(truth, predicted, batch):
    import torch
    from torchmetrics import MeanAbsoluteError, MeanSquaredError, MetricCollection

    size = batch if "--update" in sys.argv else len(truth)
    sides = torch.from_numpy(predicted), torch.from_numpy(truth)

    def run():
        every = MetricCollection({"MAE": MeanAbsoluteError(), "MSE": MeanSquaredError()})
        return batched(every, *sides, size)["MAE"]

    return run


def shuffled_tables(library, style):
    """pandas joins by ``merge``, which is quicker than by an index, and looks for no repeats."""
    if library == "snellen":
        return ours("regression", TABLES, "MAE")
    import pandas

    options = {"sep": ";", "decimal": ","} if style == "semicolons" else {}
    engine = "pyarrow" if library == "pandas-pyarrow" else "c"

    def run():
        truth, predicted = (pandas.read_csv(table, engine=engine, **options) for table in TABLES)
        rows = truth.merge(predicted, on="id")
        errors = (rows["value_y"] - rows["value_x"]).to_numpy()
        np.square(errors).mean()
        return np.abs(errors).mean()

    return run


def text_recognition(library):
    """jiwer computes CER alone."""
    sides = [
        [line.split("\t")[1] for line in Path(f"{side}.txt").read_text().splitlines()]
        for side in SIDES
    ]
    if library == "snellen":
        return ours("text_recognition", sides, "CER")
    import jiwer

    return lambda: jiwer.cer(*sides)


def text_regions(library, task="detection"):
    """No peer scores spotting, so mmeval only matches its regions."""
    if library == "snellen":
        metric = "Hmean" if task == "detection" else "detection_Hmean"
        return ours(f"text_{task}", [f"{side}.zip" for side in SIDES], metric)
    from mmeval.metrics.hmean_iou import HmeanIoU

    def read(side):
        with zipfile.ZipFile(f"{side}.zip") as archive:
            return [
                [line.split(",") for line in archive.read(name).decode().split()]
                for name in archive.namelist()
            ]

    def corners_of(images):
        return [[np.array(line[:8], float) for line in image] for image in images]

    def run():
        true_lines = read("truth")
        truth = corners_of(true_lines)
        predicted = corners_of(read("predictions"))
        scores = [np.ones(len(image)) for image in predicted]
        ignored = [np.array([line[8] == "###" for line in image], bool) for image in true_lines]
        metric = HmeanIoU(pred_score_thrs={"start": 0.5, "stop": 0.6, "step": 1})
        return metric(predicted, scores, truth, ignored)["best"]["hmean"]

    return run


if __name__ == "__main__":
    main(
        top_k_accuracy, classification, regression, shuffled_tables, text_recognition, text_regions
    )

"""Classification, regression and text, by each library."""

import zipfile
from pathlib import Path

import numpy as np

from benchmarks.tables.tables import SIDES
from benchmarks.timing import batched, main, ours

TABLES = [f"{side}.csv" for side in SIDES]


def _arrays():
    return [np.load(f"{side}.npy") for side in SIDES]


def _frames():
    import pandas

    truth, own = (pandas.read_csv(f"{side}.csv", index_col="id") for side in SIDES)
    return truth.to_numpy().squeeze(), own.loc[truth.index].to_numpy().squeeze()


def top(library):
    truth, scores = _arrays()
    if library == "snellen":
        return ours("classification", [truth, scores], "top5", metrics="top1,top5")

    def run():
        assert not np.isnan(scores).any()
        ranks = np.count_nonzero(scores > scores[np.arange(len(truth)), truth, None], axis=1)
        return [(ranks < k).mean() for k in (1, 5)][1]

    return run


def classification(library, form="arrays"):
    """scikit-learn has no calibration error, so it computes the rest."""
    truth, scores = arrays = _arrays()
    if library == "snellen":
        return ours("classification", TABLES if form == "csv" else arrays, "AP")
    if library == "scikit-learn":
        from sklearn import metrics

        def run():
            truth, scores = _frames() if form == "csv" else arrays
            metrics.top_k_accuracy_score(truth, scores, k=5)
            metrics.precision_recall_fscore_support(truth, scores.argmax(axis=1))
            flags = truth[:, None] == np.arange(scores.shape[1])
            metrics.roc_auc_score(flags, scores)
            return metrics.average_precision_score(flags, scores)

        return run
    import torch
    from torchmetrics import MetricCollection
    from torchmetrics import classification as kinds

    def run_torch():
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
        return batched(every, torch.from_numpy(scores), torch.from_numpy(truth), size)[
            "AveragePrecision"
        ]

    return run_torch


def regression(library, form="arrays"):
    arrays = _arrays()
    if library == "snellen":
        return ours("regression", TABLES if form == "csv" else arrays, "MAE", 4096)
    from sklearn import metrics

    def run():
        sides = _frames() if form == "csv" else arrays
        metrics.mean_squared_error(*sides)
        return metrics.mean_absolute_error(*sides)

    return run


def recognition(library):
    """jiwer computes CER alone."""
    sides = [
        [line.split("\t")[1] for line in Path(f"{side}.txt").read_text().splitlines()]
        for side in SIDES
    ]
    if library == "snellen":
        return ours("text_recognition", sides, "CER")
    import jiwer

    return lambda: jiwer.cer(*sides)


def regions(library, task="detection"):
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

    def run():
        sides = [read(side) for side in SIDES]
        truth, own = (
            [[np.array(line[:8], float) for line in image] for image in side] for side in sides
        )
        ignored = [np.array([line[8] == "###" for line in image], bool) for image in sides[0]]
        metric = HmeanIoU(pred_score_thrs={"start": 0.5, "stop": 0.6, "step": 1})
        return metric(own, [np.ones(len(image)) for image in own], truth, ignored)["best"]["hmean"]

    return run


if __name__ == "__main__":
    main(top, classification, regression, recognition, regions)

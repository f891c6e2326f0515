"""The counts in a table of matches, held against each task's own."""

import numpy as np
import pytest


def count_of(frame, outcome, **columns):
    is_counted = frame["outcome"] == outcome
    for name, value in columns.items():
        is_counted &= frame[name] == value
    return int(is_counted.sum())


def assert_counts_equal_the_metrics(result):
    frame = result.to_frame("matches")
    assert list(frame.columns[:6]) == ["id", "class", "outcome", "error", "score", "IoU"]
    is_error = frame["outcome"].isin(["FP", "FN"])
    assert (frame["error"].notna() == is_error).all()
    assert frame["partner_class"][frame["outcome"] == "TP"].notna().all()
    CHECKS[result.task](result, frame)


def _detection(result, frame):
    main = result.protocol.main_threshold
    recalls = result.curves["recall"][main, :, 0, -1]
    for (title, row), recall in zip(result.per_class.items(), recalls, strict=True):
        found = count_of(frame, "TP", **{"class": title})
        assert found + count_of(frame, "FN", **{"class": title}) == row["objects"]
        assert not row["objects"] or found / row["objects"] == pytest.approx(recall)
    assert set(frame["class"]) <= set(result.per_class)
    for row in result.explainer.breakdown().rows:
        outcome = "FN" if row["error"] == "miss" else "FP"
        assert count_of(frame, outcome, error=row["error"]) == row["count"]
    hits = frame[frame["outcome"] == "TP"]
    assert (hits["IoU"] >= result.explainer.matches().iou_threshold).all()
    assert (hits["class"] == hits["partner_class"]).all()


def _by_class(result, frame):
    for title, row in result.per_class.items():
        for outcome in ("TP", "FP", "FN"):
            assert count_of(frame, outcome, **{"class": title}) == row[outcome]


def _panoptic(result, frame):
    _by_class(result, frame)
    mean_ious = frame[frame["outcome"] == "TP"].groupby("class")["IoU"].mean()
    for title, iou in mean_ious.items():
        assert iou == pytest.approx(result.per_class[title].get("SQ", iou))


def _instances(result, frame):
    found = count_of(frame, "TP")
    assert found == result.counts["true positive"]
    assert found + count_of(frame, "FP") == result.counts["prediction"]
    assert found + count_of(frame, "FN") == result.counts["object"]
    ious = np.sort(frame["IoU"][frame["outcome"] == "TP"])
    np.testing.assert_array_equal(ious, result.curves["matched_iou"])
    for row in result.tables["errors"]:
        for outcome in ("FP", "FN"):
            assert count_of(frame, outcome, error=row["cause"]) == row[outcome]


def _text(result, frame):
    found = count_of(frame, "TP")
    assert found + count_of(frame, "FP") == result.counts["prediction"]
    if "recall_credit" in frame:
        precise, recalled = frame["precision_credit"].sum(), frame["recall_credit"].sum()
    else:
        precise = recalled = found
        assert found + count_of(frame, "FN") == result.counts["word"]
    assert precise == pytest.approx((result["precision"] or 0) * result.counts["prediction"])
    assert recalled == pytest.approx((result["recall"] or 0) * result.counts["word"])


def _classification(result, frame):
    if set(frame["error"].dropna()) - {"class"}:  # several labels
        _by_class(result, frame)
        return
    for title, row in result.per_class.items():
        assert count_of(frame, "TP", **{"class": title}) == row["TP"]
        assert count_of(frame, "FN", **{"class": title}) == row["FN"]
        assert count_of(frame, "FN", partner_class=title) == row["FP"]


def _semantic(result, frame):
    right = frame["area"][frame["outcome"] == "TP"].sum()
    assert right / frame["area"].sum() == pytest.approx(result["pixel_accuracy"])


def _overlap(result, frame):
    sums = frame.groupby(["id", "class", "outcome"])["area"].sum()
    for row in result.tables["cases"]:
        label = row["case"], str(row["label"])
        right, added, missed = (sums.get((*label, each), 0) for each in ("TP", "FP", "FN"))
        if right + added + missed:
            assert row["Dice"] == pytest.approx(2 * right / (2 * right + added + missed))


CHECKS = {
    "detection": _detection,
    "panoptic": _panoptic,
    "instances": _instances,
    "text-detection": _text,
    "text-spotting": _text,
    "classification": _classification,
    "semantic": _semantic,
    "overlap": _overlap,
}

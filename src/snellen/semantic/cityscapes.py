"""What Cityscapes adds: its two kinds of id, its categories, and IoU weighted by instance."""

import os

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.errors import NotApplicable
from snellen.core.options import option_flag
from snellen.core.summary import mean_of, ratios
from snellen.core.tally import Table, Tally
from snellen.formats.cityscapes import LABELS, LAST_LABEL
from snellen.formats.images.maps import Picture, picture_of, require_alike, whole_labels
from snellen.geometry.labels.counting import count_pairs
from snellen.semantic.confusion import Confusion

SCORED = np.array(list(LABELS))
CATEGORIES = np.unique([label.category for label in LABELS.values()], return_inverse=True)[1]
MEAN_SIZES = np.zeros(LAST_LABEL + 1)
MEAN_SIZES[SCORED] = [label.mean_size for label in LABELS.values()]
THINGS = [(key,) for key, label in LABELS.items() if label.mean_size]
THING_CATEGORIES = [(24, 25), tuple(range(26, 34))]  # vehicles include caravans and trailers


def from_train_ids(labels: Rows) -> Rows:
    """LabelIds; 0, which is not scored, for the ignore label."""
    return np.append(SCORED, 0)[np.where((labels >= 0) & (labels < len(SCORED)), labels, -1)]


def weighted_instances(truth: Picture, predicted: Picture, is_train: bool) -> Table | None:
    """Each true instance's pixels by predicted label, as shares of its class's mean size."""
    if not truth.name.lower().endswith("labelids.png"):
        return None
    folder, name = os.path.split(truth.name[: -len("labelIds.png")] + "instanceIds.png")
    found = [each for each in os.listdir(folder or ".") if each.lower() == name.lower()]
    if not found:
        return None
    path = os.path.join(folder, found[0])
    instances = picture_of(path, path, as_runs=True)
    require_alike(instances, predicted, (2,))
    ids, labels, pixels = count_pairs(whole_labels(instances), whole_labels(predicted))
    kept = (ids > 1000) & np.isin(ids // 1000, SCORED)
    ids, labels, pixels = ids[kept], labels[kept], pixels[kept]
    owners = np.unique(ids, return_inverse=True)[1]
    weights = pixels * MEAN_SIZES[ids // 1000] / np.bincount(owners, pixels)[owners]
    labels = from_train_ids(labels) if is_train else labels
    return {"truth": ids // 1000, "predicted": labels, "weight": weights}


def refuse_train_ids(tally: Tally, is_unstated: bool) -> None:
    """TrainIds on either side would pass for labelIds."""
    images = tally.tables["images"]
    if is_unstated and 0 <= images["highest_predicted"].max() < len(SCORED):
        raise NotApplicable(
            "No predicted label is above 18, so these seem to be trainIds, not labelIds.",
            f"Use {option_flag('prediction_ids', 'train')}. If they really are labelIds, give"
            " label in place of train.",
        )
    if 0 <= images["highest_true"].max() < len(SCORED) and images["has_ignored"].any():
        cause = (
            "The ground truth has 255 and no other label above 18, so it seems to hold trainIds."
        )
        raise NotApplicable(
            cause, "Give the labelIds, or use the protocol standard with 19 classes."
        )


def extra_metrics(
    tally: Tally, confusion: Confusion, weights: Rows | None
) -> tuple[dict[str, Floats], Floats]:
    """The three further metrics, and each class's iIoU."""
    by_class, by_category = (
        _weighted_iou(tally, groups, weights) for groups in (THINGS, THING_CATEGORIES)
    )
    per_class = np.full(len(SCORED), np.nan)
    per_class[-len(THINGS) :] = by_class
    metrics = {
        "iIoU": mean_of(by_class),
        "mIoU_category": mean_of(confusion.merged(CATEGORIES).iou()),
        "iIoU_category": mean_of(by_category),
    }
    return metrics, per_class


def _weighted_iou(
    tally: Tally, groups: list[tuple[int, ...]] | list[tuple[int]], weights: Rows | None
) -> Floats:
    cells, instances = tally.tables["cells"], tally.tables["instances"]
    shares, pixels = instances["weight"], cells["pixels"]
    if weights is not None:
        shares, pixels = shares * weights[instances["sample"]], pixels * weights[cells["sample"]]
    right, whole = np.zeros((2, len(groups)))
    for at, group in enumerate(groups if tally.tables["images"]["has_instances"].all() else ()):
        is_in_group = np.isin(instances["truth"], group)
        right[at] = shares[is_in_group & np.isin(instances["predicted"], group)].sum()
        false = np.isin(cells["predicted"], group) & ~np.isin(cells["truth"], group)
        whole[at] = shares[is_in_group].sum() + pixels[false].sum()
    return ratios(right, whole)

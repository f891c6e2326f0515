"""``COCO.showAnns``."""

from typing import TYPE_CHECKING, Any

import numpy as np

from snellen.coco_engine.datasets.dataset import IndexedDataset
from snellen.coco_engine.settings import Entry
from snellen.core.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OPACITY = 0.4


def show_annotations(coco: IndexedDataset, annotations: list[Entry], with_boxes: bool) -> None:
    """Draw each annotation in a colour of its own on the current axes, or print captions."""
    if not annotations[0].keys() & {"segmentation", "keypoints"}:
        if "caption" not in annotations[0]:
            raise ValueError("datasetType not supported: there are no masks, poses or captions.")
        print(*(annotation["caption"] for annotation in annotations), sep="\n")
        return
    from matplotlib import colormaps, patches, pyplot

    axes = pyplot.gca()
    axes.set_autoscale_on(False)
    for number, annotation in enumerate(annotations):
        colour = colormaps["tab20"](number % 20)[:3]
        style: dict[str, Any] = {
            "facecolor": (*colour, OPACITY),
            "edgecolor": colour,
            "linewidth": 2,
        }
        outlines = annotation.get("segmentation", [])
        if isinstance(outlines, list):
            for outline in outlines:
                axes.add_patch(patches.Polygon(np.reshape(outline, (-1, 2)), **style))
        else:
            axes.imshow(coco.annToMask(annotation)[:, :, None] * np.array([*colour, OPACITY]))
        if isinstance(annotation.get("keypoints"), list):
            skeleton = coco.cats[annotation["category_id"]].get("skeleton", [])
            _draw_pose(axes, np.reshape(annotation["keypoints"], (-1, 3)), skeleton, colour)
        if with_boxes:
            x, y, width, height = annotation["bbox"]
            axes.add_patch(patches.Rectangle((x, y), width, height, **style))


def _draw_pose(
    axes: "Axes", points: Array, skeleton: list[list[int]], colour: tuple[float, float, float]
) -> None:
    for limb in skeleton:
        ends = points[np.subtract(limb, 1)]
        if (ends[:, 2] > 0).all():
            axes.plot(ends[:, 0], ends[:, 1], color=colour, linewidth=3)
    labelled = points[points[:, 2] > 0]
    rims = [colour if visibility > 1 else "black" for visibility in labelled[:, 2]]
    axes.scatter(labelled[:, 0], labelled[:, 1], 64, color=colour, edgecolors=rims, zorder=3)

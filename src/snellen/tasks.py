"""The list of tasks. A line here gives a task its command and its name under ``snellen``."""

TASKS = {
    "detection": "average precision of boxes, rotated boxes, masks and keypoints",
    "panoptic": "panoptic quality of things and stuff",
    "semantic": "mean IoU of label maps",
    "overlap": "Dice, IoU and surface distances of masks and volumes",
}


def module_name(task: str) -> str:
    """``text-detection`` lives in ``snellen.text_detection``."""
    return task.replace("-", "_")

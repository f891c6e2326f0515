"""The list of tasks. A line here gives a task its command and its name under ``snellen``."""

TASKS = {
    "detection": "average precision of boxes, rotated boxes, masks and keypoints",
}


def module_name(task: str) -> str:
    """``text-detection`` lives in ``snellen.text_detection``."""
    return task.replace("-", "_")

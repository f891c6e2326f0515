"""Public data sets with reference values, used where they are present."""

import json
import os
from pathlib import Path

DATA = Path(os.environ.get("SNELLEN_DATA", Path(__file__).parents[2] / "shared" / "data"))
# The sets whose new-cases.json need only features that exist.
BUILT = (
    "as-saved-*",
    "mistakes",
    "cvat",
    "labelme",
    "label-studio",
    "kitti",
    "olrp",
    "open-images",
)


def reference_cases(family):
    """Each case with its folder."""
    files = sorted((DATA / family).glob("*/cases.json"))
    for pattern in BUILT:
        files += sorted((DATA / family).glob(f"{pattern}/new-cases.json"))
    return [(file.parent, case) for file in files for case in json.loads(file.read_text())]

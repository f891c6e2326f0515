"""The tables of a detection tally."""

import numpy as np

from snellen.core.tallies.declarations import BUFFERS, Column, DeclaredTable
from snellen.core.tally import SOURCES
from snellen.detection.inputs import assumptions

FLAG = Column(np.bool_)
NUMBER = Column(np.float64)
LANES = Column(np.uint64, ("words",))  # a bit for each size band and threshold; see ``Lanes``
# x, y, width and height. A mask's spans its columns at the image's full height, and a predicted
# pose's is around its points.
BOX = Column(np.float64, (4,))
# What a kind of shape needs beyond its box and area; see ``shape_tables``.
SHAPE_COLUMNS = {
    "shape_areas": Column(np.float64, optional=True),
    "corners": Column(np.float64, (4, 2), optional=True),
    "poses": Column(np.float64, (None, 3), optional=True),
    "start": Column(np.int64, optional=True),  # of a mask's text, in its image's buffer
    "stop": Column(np.int64, optional=True),
    "size": Column(np.int32, (2,), optional=True),  # a mask's height and width
}
MEANING = Column(np.uint8, limits=(0, len(assumptions.MEANINGS) - 1))

TALLY_TABLES = {
    "images": DeclaredTable(
        {
            "size": Column(np.float64, (2,)),  # width and height; NaN where unknown
            "in_pixels": FLAG,  # otherwise the boxes are fractions of an unknown size
            "xywh_assumed": FLAG,  # nobody said what the predicted boxes' numbers are
            "predictions": Column(np.integer, limits=(0, np.inf)),  # before any is set aside
            "invalid": Column(np.int64, optional=True, limits=(0, np.inf)),  # of those predictions
            "crowding": Column(np.float64, optional=True),  # CrowdPose's index
        },
        row_per_sample=True,
    ),
    "objects": DeclaredTable(
        {"box": BOX, "area": NUMBER, "counted": LANES, "found": LANES}, has_classes=True
    ),
    "predictions": DeclaredTable(
        {
            "box": BOX,
            "area": NUMBER,
            "score": NUMBER,
            "rank": Column(np.int32, limits=(0, np.inf)),  # among those that share a cap
            "true": LANES,
            "false": LANES,
            # With what it took at the main threshold, or 0. Kept only for oLRP.
            "overlap": Column(np.float64, optional=True),
        },
        has_classes=True,
    ),
    SOURCES: DeclaredTable(
        {
            "names": Column(BUFFERS),  # see ``Catalog.names``
            "objects": Column(BUFFERS, optional=True),  # the masks' text
            "predictions": Column(BUFFERS, optional=True),
        },
        row_per_sample=True,
    ),
    f"{SOURCES} of objects": DeclaredTable({"crowd": FLAG, **SHAPE_COLUMNS}),
    f"{SOURCES} of predictions": DeclaredTable(SHAPE_COLUMNS),
    assumptions.TABLE: DeclaredTable(
        {**dict.fromkeys(assumptions.Assumptions._fields, MEANING), "lacks_file": FLAG},
        optional=True,  # runs of format 1 lack it
    ),
}

# With ``only_classes``, each side's rows of the classes that are left out; see ``other_classes``.
OTHER_CLASSES = {side: f"{SOURCES} of other {side}" for side in ("objects", "predictions")}
TALLY_TABLES |= {
    name: DeclaredTable(
        {**TALLY_TABLES[side].columns, **TALLY_TABLES[f"{SOURCES} of {side}"].columns},
        optional=True,
        has_classes=True,
    )
    for side, name in OTHER_CLASSES.items()
}

"""One class for each kind of shape. ``Shapes`` says what they all do."""

from snellen.matching.shapes.base import ShapeError, Shapes
from snellen.matching.shapes.boxes import BoxShapes
from snellen.matching.shapes.masks import BoundaryShapes, MaskShapes
from snellen.matching.shapes.poses import PoseShapes
from snellen.matching.shapes.rotated import RotatedShapes

__all__ = [
    "BoundaryShapes",
    "BoxShapes",
    "MaskShapes",
    "PoseShapes",
    "RotatedShapes",
    "ShapeError",
    "Shapes",
]

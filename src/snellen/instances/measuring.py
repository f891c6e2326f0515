"""The areas and overlaps of one image's objects, from which any threshold can be scored."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import Table
from snellen.core.task_bases.pictures import Sample
from snellen.formats.label_maps.stored import LabelMap
from snellen.geometry.labels.components import Components
from snellen.geometry.labels.counting import count_placed_pairs, totals
from snellen.instances.reading import IdMaps

TRUE_OBJECTS = "true objects"
PREDICTED_OBJECTS = "predicted objects"
OVERLAPS = "overlaps"
MAPS = "maps"

_PIXELS = Column(np.int64, limits=(1, np.inf))
_POSITION = Column(np.int32, limits=(0, np.inf))  # among the objects of the row's image
_OBJECTS = DeclaredTable({"id": Column(np.int64), "area": _PIXELS})  # by rising id
TABLES = {
    TRUE_OBJECTS: _OBJECTS,
    PREDICTED_OBJECTS: _OBJECTS,
    # The objects that share pixels, in the order of the true ones and then the predicted ones.
    OVERLAPS: DeclaredTable({"true": _POSITION, "predicted": _POSITION, "pixels": _PIXELS}),
    # How each side was stored, with the fields of ``checks.MapEvidence``: the truth's first.
    MAPS: DeclaredTable({"evidence": Column(np.int64, (2, 7))}, row_per_sample=True),
}
OBJECT, BACKGROUND, IGNORED = range(3)  # the kinds of region that a fingerprint covers


class SideObjects(NamedTuple):
    """One side's objects, by rising id."""

    ids: Rows
    areas: Rows
    background: int  # pixels


class ImageOverlaps:
    """The objects of two maps, and the pixels that they share."""

    def __init__(self, truth: LabelMap, predicted: LabelMap) -> None:
        pairs, self._places = count_placed_pairs(truth.values, predicted.values)
        self.pairs = pairs
        self.truth, self._true_rows = _side_objects(pairs.truth, pairs.pixels)
        self.predicted, self._predicted_rows = _side_objects(pairs.predicted, pairs.pixels)
        _refuse_negative_ids(truth, self.truth, is_truth=True)
        _refuse_negative_ids(predicted, self.predicted, is_truth=False)

    def sample(self, evidence: Rows, is_ignored: Array | None) -> Sample:
        """The image's tables, and what its fingerprint covers: regions, whatever their ids."""
        meets = np.flatnonzero((self._true_rows >= 0) & (self._predicted_rows >= 0))
        tables: dict[str, Table] = {
            TRUE_OBJECTS: {"id": self.truth.ids, "area": self.truth.areas},
            PREDICTED_OBJECTS: {"id": self.predicted.ids, "area": self.predicted.areas},
            OVERLAPS: {
                "true": self._true_rows[meets].astype(np.int32),
                "predicted": self._predicted_rows[meets].astype(np.int32),
                "pixels": self.pairs.pixels[meets],
            },
            MAPS: {"evidence": evidence[None]},
        }
        areas = np.concatenate([[self.truth.background], self.truth.areas])
        places = totals(self._true_rows + 1, self._places, len(areas))
        kinds = np.full(len(areas), OBJECT, np.uint8)
        kinds[0] = BACKGROUND
        if is_ignored is not None:
            ignored, ignored_places = count_placed_pairs(is_ignored, is_ignored)
            areas = np.append(areas, ignored.pixels[-1])
            places = np.append(places, ignored_places[-1])
            kinds = np.append(kinds, np.uint8(IGNORED))
        regions = {"kind": kinds, "area": areas}
        return Sample(tables, regions, regions | {"place": places.astype(np.uint32)})


def piece_areas(side: LabelMap) -> Rows:
    """The pixels in each connected piece of a side's ids, in no fixed order."""
    ids = as_array(side.values, side.picture.name)
    return Components(ids.T if ids.flags.f_contiguous else ids).areas()


def split_into_components(maps: IdMaps) -> IdMaps:
    """The maps in which each connected piece has an id of its own."""
    return maps._replace(truth=_numbered(maps.truth), predicted=_numbered(maps.predicted))


def _numbered(side: LabelMap) -> LabelMap:
    components = Components(as_array(side.values, side.picture.name))
    return side.with_values(components.numbered_map(), side.storage)


def _side_objects(ids: Rows, pixels: Rows) -> tuple[SideObjects, Rows]:
    """From one column of the pairs. Also gives each pair's object, or -1 for the background."""
    highest = int(ids.max())
    if ids.min() >= 0 and highest < 16 * len(ids) + 256:  # a table is quicker than sorting
        areas = totals(ids, pixels, highest + 1)
        present = np.flatnonzero(areas[1:]) + 1
        rows = np.full(highest + 1, -1, np.int64)
        rows[present] = np.arange(len(present))
        return SideObjects(present, areas[present], int(areas[0])), rows[ids]
    present, rows = np.unique(ids, return_inverse=True)
    areas = totals(rows, pixels, len(present))
    if present[0] == 0:
        return SideObjects(present[1:], areas[1:], int(areas[0])), rows - 1
    return SideObjects(present, areas, 0), rows


def _refuse_negative_ids(side: LabelMap, objects: SideObjects, *, is_truth: bool) -> None:
    if not len(objects.ids) or objects.ids[0] > 0:
        return
    lowest = objects.ids[0]
    option = "truth_remap" if is_truth else "prediction_remap"
    raise InputError(
        f"{side.picture.name} has the id {lowest}, but ids cannot be negative.",
        f"If it is the background, use {option_flag(option, {lowest: 0})}.",
        f"If it marks pixels that are not annotated, use {option_flag('ignore', lowest)}."
        if is_truth
        else "",
    )

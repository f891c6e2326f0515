"""What was assumed of each image's input where no option said.

It is kept in the tally, so that the whole set is checked at once, whatever batches, ranks or
shards it came in.
"""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.errors import InputError, counted
from snellen.core.options import option_flag
from snellen.core.tally import SOURCES, Table, Tally, one_each

TABLE = f"{SOURCES} of guesses"
# A column holds positions in this list, so add only at its end. Empty is for no assumption.
MEANINGS = (
    *("", "xywh", "xyxy", "cxcywh", "id", "name", "index", "index+1", "coco"),
    "index+1 or coco",  # they agree up to 11
)


class Assumptions(NamedTuple):
    """The value that each option was taken to have."""

    pair_by: str = ""
    prediction_ids: str = ""
    box_format: str = ""
    truth_box_format: str = ""
    ids: str = ""  # "id" if a batch was taken to hold just the images that its results name


def table_of(assumptions: Assumptions, lacks_file: Flags) -> Table:
    """A row for each image. ``lacks_file`` marks those that a folder of predictions leaves out."""
    columns = {
        option: np.full(len(lacks_file), MEANINGS.index(meaning), np.uint8)
        for option, meaning in assumptions._asdict().items()
    }
    return one_each({**columns, "lacks_file": lacks_file})


def meanings_in(tally: Tally, option: str) -> set[str]:
    """What was assumed for an option in any part of the set."""
    if TABLE not in tally.tables:  # runs of format 1 recorded only this one assumption
        is_xywh = option == "box_format" and tally.tables["images"]["xywh_assumed"].all()
        return {"xywh"} if is_xywh else set()
    codes = np.flatnonzero(np.bincount(tally.tables[TABLE][option])[: len(MEANINGS)])
    return {MEANINGS[code] for code in codes.tolist()} - {""}


def assumed(tally: Tally, option: str) -> str:
    """The one meaning that was assumed for an option; empty if there was none, or several."""
    meanings = meanings_in(tally, option)
    if "index+1 or coco" in meanings:
        meanings = (meanings - {"index+1 or coco"}) or {"index+1"}
    return meanings.pop() if len(meanings) == 1 else ""


def refuse_mixed_readings(tally: Tally) -> None:
    """Parts of one set must not have been read in different ways."""
    for option, subject, rivals in (
        ("pair_by", "image_id", ("id", "name")),
        ("prediction_ids", "category_id", ("index+1", "coco")),
    ):
        if meanings_in(tally, option).issuperset(rivals):
            raise InputError(
                f'Parts of the predictions were read in two ways: their "{subject}" as'
                f" {rivals[0]} in some, and as {rivals[1]} in others.",
                "Score them all with"
                f" {' or '.join(option_flag(option, rival) for rival in rivals)}.",
            )


def lines_about(tally: Tally) -> list[str]:
    """What the output says of the assumptions, and of missing files."""
    lines = []
    if assumed(tally, "pair_by") == "name":
        lines.append("Paired the predictions with the ground truth's images by file name.")
    if assumed(tally, "prediction_ids") == "index+1":
        lines.append("category_id was read as the class index plus 1, as Ultralytics writes it.")
    if assumed(tally, "prediction_ids") == "coco":
        lines.append("category_id was read as COCO's ids, from 1 to 90, for the indexes 0 to 79.")
    missing = np.count_nonzero(tally.tables[TABLE]["lacks_file"]) if TABLE in tally.tables else 0
    if missing:
        lines.append(
            f"No prediction file for {missing:,} of {counted(len(tally), 'image')}:"
            " scored as having no predictions."
        )
    return lines

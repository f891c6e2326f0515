"""The names of the images' files, as a tally keeps them."""

import json

from snellen.core.ids import Id, as_id
from snellen.core.tally import SOURCES, Tally, unshared


def file_names_in(tally: Tally) -> dict[Id, str]:
    """By image id, for all the images of the truths that the tally's came from."""
    buffers, _ = unshared(tally.tables[SOURCES]["names"])
    names = {}
    for buffer in buffers:
        for entry in json.loads(buffer.tobytes() or b"[]"):
            key = as_id(entry["id"])
            name = entry.get("file_name", entry.get("coco_url"))
            if key is not None and isinstance(name, str):
                names[key] = name
    return names

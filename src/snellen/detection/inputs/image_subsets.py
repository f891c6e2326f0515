"""``only_images`` in detection, where an image may have both an id and a file name.

The subset is taken before measuring, so a tally holds just the images that are scored, and those
of different subsets join.
"""

from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id
from snellen.core.tally import Tally
from snellen.detection.inputs.file_names import file_names_in
from snellen.formats.objects.annotations import Catalog
from snellen.formats.pairing.image_names import SampleNames, image_path
from snellen.formats.pairing.subsets import OPTION, SampleList


def listed_images(entries: SampleList, catalog: Catalog, is_batch: bool) -> set[Id]:
    """The images that a list names, by id or by file. A batch need not have them all."""
    ids = catalog.image_ids
    known = set(ids)
    if known.issuperset(entries):
        return set(entries)
    by_file = entries.find(catalog.image_names, is_batch=is_batch)
    by_id = {entry for entry in entries if entry in known}
    if is_batch and catalog.names:  # a number here may be an id in another batch
        by_file = {entry: at for entry, at in by_file.items() if not isinstance(entry, int)}
    elif len(by_file) == len(entries):
        by_id = set()
    unknown = [entry for entry in entries if entry not in by_id and entry not in by_file]
    if unknown and not is_batch:
        cause = f"{OPTION}: {catalog.source} has no image {listed(unknown, 4)}."
        raise InputError(cause, f"Its ids are {listed(ids, 4)}.")
    return by_id | {ids[at] for entry, at in by_file.items() if entry not in by_id}


def require_listed_images(entries: SampleList, tally: Tally) -> None:
    """After the last batch, refuse the entries that no batch has brought."""
    unseen = [entry for entry in entries if entry not in tally.positions]
    if not unseen:
        return
    names = file_names_in(tally)
    paths = [image_path(names.get(key, str(key))) for key in tally.ids]
    found = SampleList(unseen).find(SampleNames("the batches", paths, "written"))
    unseen = [entry for entry in unseen if entry not in found]
    if unseen:
        raise InputError(
            f"{OPTION} lists {counted(len(unseen), 'image')} that no batch had:"
            f" {listed(unseen, 4)}.",
            "Pass them to update(), with ids= if they have no predictions, or take them off the"
            " list.",
        )

"""Label Studio puts a prefix such as ``5e2cfa6e-`` before the name of each file it is sent."""

import re
from collections import Counter

from snellen.core.ids import Id
from snellen.formats.folders import stem_id
from snellen.formats.pairing.image_names import SampleNames, stem_of

PREFIX = re.compile(r"\A[0-9a-f]{8}-(?=.)")


def without_prefix(path: Id) -> Id:
    """The stem that the image had before it was uploaded."""
    return stem_id(PREFIX.sub("", str(stem_of(path))))


def as_known_to(names: SampleNames, paths: list[Id]) -> list[Id]:
    """Each path that means none of the names becomes the one name that it is, but for a prefix."""
    found = names.candidates(SampleNames("", paths, "written"), drops_zeros=True)
    plain_names = SampleNames("", list(map(without_prefix, names.ids)), "written")
    plain_paths = list(map(without_prefix, paths))
    found_plain = plain_names.candidates(SampleNames("", plain_paths, "written"), drops_zeros=True)
    uses = Counter(plain_paths)
    known = list(paths)
    for position, candidates in enumerate(found_plain):
        is_unique = len(candidates) == 1 and uses[plain_paths[position]] == 1
        if is_unique and not found[position]:
            known[position] = names.ids[candidates[0]]
    return known

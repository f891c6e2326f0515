"""What a ``COCO`` holds until a caller first touches its annotations."""

import copy
import json
from collections.abc import Callable
from typing import Any, Self

from snellen.pycocotools import annotations_kernel
from snellen.pycocotools.collector import collector_paused
from snellen.pycocotools.results import complete
from snellen.pycocotools.stored import StoredResults, StoredTruth

Entry = dict[str, Any]

# In a longer list, box results get their polygons only once the COCO is looked into. Making
# them takes longer than the whole evaluation, which never reads them.
MOST_RECTANGLES_AT_ONCE = 100_000


class Later:
    """``make(source)``, computed once when it is first needed. The source may be late too."""

    def __init__(self, make: Callable[[Any], Any], source: Any) -> None:
        self._make: Callable[[Any], Any] | None = make
        self.source = source

    @property
    def is_made(self) -> bool:
        """Whether anyone has the value, and so may have changed it."""
        return self._make is None

    def get(self) -> Any:
        """The value."""
        if self._make is not None:
            source = self.source.get() if isinstance(self.source, Later) else self.source
            self._value, self._make = self._make(source), None
        return self._value


class Unbuilt:
    """The members of ``dataset``, with columns or an unindexed list for its annotations."""

    def __init__(
        self, members: dict[str, Later], stored: StoredTruth | StoredResults | None
    ) -> None:
        self.members = members
        self.stored = stored
        self.listed: list[Entry] = []  # results given as dictionaries, as the list then was
        self.lacks_rectangles = False
        self._own_list: list[Entry] = []

    @classmethod
    def of_truth(cls, stored: StoredTruth) -> Self:
        """For an annotation file."""
        small = ("info", "categories")
        members = {k: Later(copy.deepcopy, stored.members[k]) for k in small if k in stored.members}
        images = Later(list, Later(json.loads, stored.members["images"].text))
        return cls(members | {"images": images}, stored)

    @classmethod
    def of_results(
        cls, results: StoredResults | list[Entry], truth: Entry
    ) -> tuple[Self, set[Any]]:
        """For results on a data set, whose members may be late. Also returns their images' ids."""
        members = {"info": Later(dict, {})}
        for name in ("info", "images", "categories"):
            if name in truth:
                make: Any = list if name == "images" else copy.deepcopy
                members[name] = Later(make, _as_it_is_now(name, truth[name]))
        if isinstance(results, StoredResults):
            return cls(members, results), results.image_ids()
        unbuilt = cls(members, None)
        kind, images = complete(results)
        unbuilt._own_list, unbuilt.listed = results, list(results)
        unbuilt.lacks_rectangles = kind == "bbox"
        if len(results) <= MOST_RECTANGLES_AT_ONCE:
            unbuilt._add_rectangles()
        if kind == "caption":
            members.pop("categories", None)
            members["images"] = Later(
                list, [i for i in members["images"].get() if i["id"] in images]
            )
        return unbuilt, images

    def build(self) -> tuple[Entry, list[Entry]]:
        """``dataset``, and the annotations to index."""
        members = {name: member.get() for name, member in self.members.items()}
        if isinstance(self.stored, StoredTruth):
            dataset = self.stored.dataset() | members
            return dataset, dataset["annotations"]
        if self.stored is not None and not self.listed:
            self._own_list = self.listed = self.stored.annotations()
            self.lacks_rectangles = complete(self.listed)[0] == "bbox"
        self._add_rectangles()
        return members | {"annotations": self._own_list}, self.listed

    def _add_rectangles(self) -> None:
        if self.lacks_rectangles:
            with collector_paused():
                annotations_kernel.add_rectangles(self.listed)
            self.lacks_rectangles = False


def _as_it_is_now(name: str, member: Any) -> Any:
    """A cheap copy that later edits of the data set do not reach."""
    if isinstance(member, Later):
        if not member.is_made:
            return member.source
        member = member.get()
    return [dict(entry) for entry in member] if name == "categories" else copy.copy(member)

"""What a data set holds until a caller first touches its annotations."""

import copy
import json
from collections.abc import Callable, Mapping
from typing import Any, Self

from snellen.coco_engine.datasets import annotations_kernel
from snellen.coco_engine.datasets.load_results import complete_results
from snellen.coco_engine.datasets.scanned_files import ScannedResults, ScannedTruth
from snellen.coco_engine.gc_pause import gc_paused
from snellen.coco_engine.settings import CocoId, Entry

Member = Any  # a JSON value: the "info", "images" or "categories" of a data set


class LazyMember:
    """``make(source)``, computed once when it is first needed. The source may be lazy too."""

    def __init__(self, make: Callable[[Member], Member], source: Member) -> None:
        self._make: Callable[[Member], Member] | None = make
        self.source = source

    @property
    def is_made(self) -> bool:
        """Whether anyone has the value, and so may have changed it."""
        return self._make is None

    def get(self) -> Member:
        """The value."""
        if self._make is not None:
            source = self.source.get() if isinstance(self.source, LazyMember) else self.source
            self._value = self._make(source)
            self._make = None
        return self._value


class LazyDataset:
    """The members of ``dataset``, with columns or an unindexed list for its annotations."""

    def __init__(
        self, members: dict[str, LazyMember], scanned: ScannedTruth | ScannedResults | None
    ) -> None:
        self.members = members
        self.scanned = scanned
        self.results: list[Entry] = []  # given as dictionaries, as the list then was
        self.lacks_rectangles = False
        self._callers_list: list[Entry] = []

    @classmethod
    def of_truth(cls, scanned: ScannedTruth) -> Self:
        """For an annotation file."""
        members: dict[str, LazyMember] = {
            name: LazyMember(copy.deepcopy, scanned.members[name])
            for name in ("info", "categories")
            if name in scanned.members
        }
        members["images"] = LazyMember(list, LazyMember(json.loads, scanned.members["images"].text))
        return cls(members, scanned)

    @classmethod
    def of_results(
        cls, results: ScannedResults | list[Entry], truth: Mapping[str, Member]
    ) -> tuple[Self, set[CocoId]]:
        """For results on a data set, whose members may be lazy. Also returns their images' ids."""
        members = {"info": LazyMember(dict, {})}
        for name in ("info", "images", "categories"):
            if name in truth:
                make: Callable[[Member], Member] = list if name == "images" else copy.deepcopy
                members[name] = LazyMember(make, _snapshot(name, truth[name]))
        if isinstance(results, ScannedResults):
            return cls(members, results), results.image_ids()

        kind, image_ids = complete_results(results)
        if kind == "caption":
            members.pop("categories", None)
            images = [image for image in members["images"].get() if image["id"] in image_ids]
            members["images"] = LazyMember(list, images)
        lazy = cls(members, None)
        lazy._callers_list = results
        lazy.results = list(results)
        lazy.lacks_rectangles = kind == "bbox"
        return lazy, image_ids

    def build(self) -> tuple[Entry, list[Entry]]:
        """``dataset``, and the annotations to index."""
        members = {name: member.get() for name, member in self.members.items()}
        if isinstance(self.scanned, ScannedTruth):
            dataset = self.scanned.dataset() | members
            return dataset, dataset["annotations"]
        if self.scanned is not None and not self.results:
            self._callers_list = self.results = self.scanned.annotations()
            kind, _ = complete_results(self.results)
            self.lacks_rectangles = kind == "bbox"
        self.add_rectangles()
        return members | {"annotations": self._callers_list}, self.results

    def add_rectangles(self) -> None:
        """Give box results their polygons. Until the data set is looked into, they need none."""
        if self.lacks_rectangles:
            with gc_paused():
                annotations_kernel.add_rectangles(self.results)
            self.lacks_rectangles = False


def _snapshot(name: str, member: Member) -> Member:
    """A cheap copy that later edits of the data set do not reach."""
    if isinstance(member, LazyMember):
        if not member.is_made:
            return member.source
        member = member.get()
    if name == "categories":
        return [dict(category) for category in member]
    return copy.copy(member)

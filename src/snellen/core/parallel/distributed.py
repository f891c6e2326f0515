"""Join what several evaluators hold, within one process or across torch.distributed's ranks."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from snellen.core.comparability import Conditions, Purpose, differences
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.tallies.repeats import without_repeats
from snellen.core.tally import Tally

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup


class Share(NamedTuple):
    """One evaluator's samples."""

    conditions: Conditions
    tally: Tally | None  # None if it has no samples
    arrivals: list[int]  # each sample's place in its stream, if it has an id
    has_ids: bool


def require_alike(shares: list[Share]) -> None:
    """Refuse shares that were measured under different settings."""
    for share in shares[1:]:
        faults = differences(shares[0].conditions, share.conditions, Purpose.JOIN)
        if faults:
            cause = f"The evaluators differ in {faults[0]}."
            raise InputError(cause, *faults[1:], "Create them all with the same options.")


def combined(shares: list[Share], noun: str) -> tuple[Tally, dict[Id, int]]:
    """One tally with each sample once, and each sample's place in its stream."""
    tallies = [share.tally for share in shares if share.tally is not None]
    arrivals = [place for share in shares for place in share.arrivals]
    tally = Tally.join(tallies)
    if not all(share.has_ids for share in shares):
        return replace(tally, ids=range(len(tally)), has_ids=False), {}
    places: dict[Id, int] = {}
    for key, place in zip(tally.ids, arrivals, strict=True):
        places[key] = min(place, places.get(key, place))
    return without_repeats(tally, noun, arrivals), places


def has_other_ranks(group: "ProcessGroup | None") -> bool:
    """Whether torch.distributed is running, and this process is not the whole group."""
    distributed: Any = sys.modules.get("torch.distributed")
    running = distributed and distributed.is_available() and distributed.is_initialized()
    return bool(running and distributed.get_world_size(group) != 1)


def gathered(share: Callable[[], Share], noun: str, group: "ProcessGroup | None") -> list[Share]:
    """Every rank's share. A fault on any rank is raised on all, so that none is left waiting."""
    distributed: Any = sys.modules["torch.distributed"]
    if distributed.get_rank(group) < 0:
        raise InputError(
            "This rank is not in the group.",
            "Call compute(group=...) only on the ranks that are in the group.",
        )
    local: Share | str
    failure = None
    try:
        local = share()
    except Exception as error:
        local = f"{type(error).__name__}: {error}"
        failure = error
    shares: list[Any] = [None] * distributed.get_world_size(group)
    distributed.all_gather_object(shares, local, group=group)
    for rank, one in enumerate(shares):
        if isinstance(one, str):
            raise InputError(
                f"Rank {rank} could not measure its {noun}s.", *one.split("\n")
            ) from failure
    require_alike(shares)
    if not all(one.has_ids for one in shares):
        raise InputError(
            f"With several ranks, each {noun} needs an id, because a distributed sampler repeats"
            f" {noun}s as padding.",
            "Pass ids= to update(), such as each sample's index in the data set.",
            "To score one rank's samples alone, call compute(gather=False).",
        )
    return shares

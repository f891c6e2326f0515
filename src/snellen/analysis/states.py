"""An evaluator's state as plain data, with its samples encoded as in a saved run."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from xxhash import xxh3_64

from snellen.analysis.manifest import check_stored_tally
from snellen.analysis.migrations import FORMAT
from snellen.analysis.runs import decode_tally, encode_tally
from snellen.core.arrays import Array
from snellen.core.comparability import Conditions, Purpose, differences
from snellen.core.errors import InputError
from snellen.core.evaluator import EvaluatorState
from snellen.core.parallel.distributed import Share
from snellen.core.tallies.damage import STRUCTURAL_FAULTS, DamageError
from snellen.core.tallies.declarations import check_tally
from snellen.core.task import Task
from snellen.formats.npy import array_in

KEYS = EvaluatorState.__annotations__.keys()


def encode_state(task: Task[Any, Any, Any], share: Share) -> EvaluatorState:
    """Arrays become the bytes of ``.npy`` files, which ``torch.load`` takes without pickle."""
    arrays: dict[str, bytes] = {}

    def store(values: Array) -> str:
        name = f"{len(arrays)}.npy"
        content = io.BytesIO()
        np.lib.format.write_array(content, values, allow_pickle=False)
        arrays[name] = content.getvalue()
        return name

    samples = None
    if share.tally is not None:
        samples = {
            "tally": encode_tally(share.tally, store),
            "arrivals": store(np.array(share.arrivals, np.int64)),
            "has_ids": share.has_ids,
        }
    samples_json = json.dumps(samples)
    return EvaluatorState(
        format=FORMAT,
        settings=json.dumps(task.conditions()),
        samples=samples_json,
        arrays=arrays,
        checksum=_checksum(samples_json, arrays),
    )


def decode_state(task: Task[Any, Any, Any], state: Mapping[str, Any]) -> Share:
    """The samples of a state, if it is sound and was taken under this task's options."""
    if not isinstance(state, Mapping) or not state.keys() >= KEYS:
        raise InputError(
            "This is not an evaluator's state.",
            "Give load_state_dict the dictionary that state_dict returned.",
        )
    if state["format"] != FORMAT:
        raise InputError(
            f"The state has format {state['format']}, and this snellen reads format {FORMAT}.",
            "Restore it with the version of snellen that saved it.",
        )
    conditions = task.conditions()
    try:
        stored = Conditions(*json.loads(state["settings"]))
        faults = differences(stored, conditions, Purpose.RESUME)
        if not faults:
            if state["checksum"] != _checksum(state["samples"], state["arrays"]):
                raise DamageError("its checksum does not fit its content")
            return _decode_share(task, json.loads(state["samples"]), state["arrays"])
    except STRUCTURAL_FAULTS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise InputError(
            f"The state is damaged: {cause[:200].rstrip('.')}.", "Score its samples again."
        ) from None
    raise InputError(
        "The state was saved with other options. Each line below gives the state's value first.",
        *faults,
        "Create the evaluator with the options that the state was saved with.",
    )


def _checksum(samples_json: str, arrays: Mapping[str, bytes]) -> str:
    """A saved run has its zip file's checksums, but pickle has none."""
    digest = xxh3_64(samples_json.encode())
    for name in sorted(arrays):
        digest.update(arrays[name])
    return digest.hexdigest()


def _decode_share(
    task: Task[Any, Any, Any], samples: dict[str, Any] | None, arrays: Mapping[str, bytes]
) -> Share:
    if samples is None:
        return Share(task.conditions(), None, [], True)

    def read(name: str) -> Array:
        return array_in(io.BytesIO(arrays[name]), len(arrays[name]), name)

    check_stored_tally(samples["tally"])
    tally = decode_tally(samples["tally"], read)
    check_tally(tally, task.tally_tables)
    has_ids = bool(samples["has_ids"])
    arrivals = read(samples["arrivals"])
    if arrivals.dtype != np.int64 or arrivals.shape != (len(tally) if has_ids else 0,):
        raise DamageError("it does not say in which order its samples came")
    return Share(task.conditions(tally), tally, arrivals.tolist(), has_ids)

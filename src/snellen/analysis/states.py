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
from snellen.core.errors import InputError
from snellen.core.evaluator import EvaluatorState
from snellen.core.options import Role, options_of
from snellen.core.parallel.distributed import Share
from snellen.core.paths.named_files import takes_a_path
from snellen.core.signature import setting_text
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
        settings=json.dumps(_settings_of(task)),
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
            "Restore it with the version that took it.",
        )
    try:
        differences = _differences(json.loads(state["settings"]), _settings_of(task))
        if not differences:
            if state["checksum"] != _checksum(state["samples"], state["arrays"]):
                raise DamageError("its checksum does not fit its content")
            return _decode_share(task, json.loads(state["samples"]), state["arrays"])
    except STRUCTURAL_FAULTS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise InputError(
            f"The state is damaged: {cause[:200].rstrip('.')}.", "Score its samples again."
        ) from None
    raise InputError(
        "The state is of an evaluator with other options.",
        *differences,
        "Create the evaluator with the options that the state was taken under.",
    )


def _checksum(samples_json: str, arrays: Mapping[str, bytes]) -> str:
    """A saved run has its zip file's checksums, but pickle has none."""
    digest = xxh3_64(samples_json.encode())
    for name in sorted(arrays):
        digest.update(arrays[name])
    return digest.hexdigest()


def _settings_of(task: Task[Any, Any, Any]) -> dict[str, Any]:
    """What shards must agree on to be merged, and the options that say what a batch means."""
    settings = {"task": task.name, **task.settings()}
    for name, option in options_of(task.reading).items():
        value = getattr(task.reading, name)
        if name in task.saved_options():
            settings[name] = value
        elif option.metadata["role"] is Role.INPUT:
            # A file may lie elsewhere on another machine, and JSON cannot hold a function.
            is_plain = isinstance(value, str | int | float | tuple) and not takes_a_path(option)
            settings[name] = value if is_plain or value is None else "given"
    return settings


def _differences(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    """Another task or protocol explains every other difference, so it is given alone."""
    lines = []
    for name, value in current.items():
        if stored[name] != json.loads(json.dumps(value)):
            before = tuple(stored[name]) if isinstance(stored[name], list) else stored[name]
            lines.append(f"{name}: {setting_text(before)} in the state, {setting_text(value)} here")
            if name in ("task", "protocol"):
                break
    return lines


def _decode_share(
    task: Task[Any, Any, Any], samples: dict[str, Any] | None, arrays: Mapping[str, bytes]
) -> Share:
    if samples is None:
        return Share(task.settings(), None, [], True)

    def read(name: str) -> Array:
        return array_in(io.BytesIO(arrays[name]), len(arrays[name]), name)

    check_stored_tally(samples["tally"])
    tally = decode_tally(samples["tally"], read)
    check_tally(tally, task.tally_tables)
    has_ids = bool(samples["has_ids"])
    arrivals = read(samples["arrivals"])
    if arrivals.dtype != np.int64 or arrivals.shape != (len(tally) if has_ids else 0,):
        raise DamageError("it does not say in which order its samples came")
    return Share(task.settings(), tally, arrivals.tolist(), has_ids)

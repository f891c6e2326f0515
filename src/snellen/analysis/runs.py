"""Saved runs: a zip of one JSON document and the tally's arrays. See ``docs/runs.md``."""

import dataclasses
import json
import os
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from snellen.analysis.manifest import check_manifest
from snellen.analysis.migrations import FORMAT, migrated
from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.core.paths.output_kinds import RUN
from snellen.core.paths.output_kinds import RUN_MANIFEST as MANIFEST
from snellen.core.paths.outputs import drafted, require_other
from snellen.core.registry import load_task
from snellen.core.result import Recipe, Result
from snellen.core.summary import Sheet, Summary
from snellen.core.tallies.damage import STRUCTURAL_FAULTS, DamageError, damaged
from snellen.core.tallies.declarations import check_tally
from snellen.core.tally import Tally, unshared
from snellen.formats.archives import Archive
from snellen.formats.source import FilePath, is_path
from snellen.tasks import TASKS

__all__ = ["Run", "load", "save"]

SAVED = (
    "task",
    "signature",
    "metrics",
    "per_class",
    "counts",
    "notes",
    "readings",
    "inferred",
    "why_undefined",
    "intervals",
    "interval_method",
    "fields",
)
Run = Result | FilePath


def save(result: Result, path: FilePath) -> None:
    """The file appears whole, or not at all."""
    require_other(path, *result.input_paths, kind=RUN)
    options = dict(result.recipe.options)
    with drafted(path) as draft, zipfile.ZipFile(draft, "w") as archive:

        def store(values: Array) -> str:
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)
            return name

        manifest = {
            "format": FORMAT,
            **{key: getattr(result, key) for key in SAVED},
            "sheets": {
                name: [sheet.title, list(sheet.rows), sheet.printed]
                for name, sheet in result.sheets.items()
            },
            "protocol": options.pop("protocol").settings(),
            "options": options,
            "scopes": {name: metric.scope for name, metric in result.descriptions.items()},
            "tally": encode_tally(result.tally, store),
        }
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))


def load(path: FilePath) -> Result:
    """Open a run that ``Result.save`` or ``--save`` wrote. Nothing in it is executed.

    Parameters
    ----------
    path : str or path
        The saved run, from this version of snellen or an earlier one.

    Returns
    -------
    Result
        With the numbers and the signature as they were saved.

    Raises
    ------
    InputError
        If the file is not a saved run, is damaged, or is from a newer snellen.
    """
    with Archive(path, "a saved run") as archive:
        if MANIFEST not in archive.names:
            raise InputError(
                f"{archive.name} is not a saved run.",
                "Make one with --save RUN (result.save(path) in Python).",
            )
        try:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT or manifest["task"] not in TASKS:
                cause = (
                    f"{archive.name} is from a newer snellen:"
                    f" {quote_for_message(manifest['task'])}, format"
                    f" {manifest['format']}."
                )
                raise InputError(cause, f"This one reads format {FORMAT}. Upgrade it.")
            manifest = migrated(manifest)
            check_manifest(manifest)
            tally = decode_tally(manifest["tally"], archive.array)
            check_tally(tally, load_task(manifest["task"]).tally_tables)
            return dataclasses.replace(_decode_result(manifest, tally), loaded_from=archive.name)
        except STRUCTURAL_FAULTS as error:
            if isinstance(error, InputError) and str(error).startswith(archive.name):
                raise
            raise damaged(archive.name, error) from None


def opened(runs: Run | Sequence[Run] | Mapping[str, Run]) -> dict[str, Result]:
    """Results by name, from a result or a path, or a dictionary or a list of those."""
    if not isinstance(runs, Mapping):
        runs = _named(runs if isinstance(runs, list | tuple) else [runs])
    if not runs or not all(isinstance(run, Result) or is_path(run) for run in runs.values()):
        raise InputError("Give results, or the paths of saved runs.")
    return {str(name): run if isinstance(run, Result) else load(run) for name, run in runs.items()}


def without_folders(runs: dict[str, Result]) -> dict[str, Result]:
    """Runs by their files' bare names, if those tell them apart."""
    shortened = {os.path.basename(name): result for name, result in runs.items()}
    return shortened if len(shortened) == len(runs) else runs


def _named(runs: Sequence[Any]) -> dict[str, Run]:
    """A file goes by its path, and a result by its place."""
    named = {}
    for place, run in enumerate(runs, 1):
        name = os.fspath(run) if is_path(run) else f"run {place}"
        if name in named:
            name = f"{name} ({place})"
        named[name] = run
    return named


def encode_tally(tally: Tally, store: Callable[[Array], str]) -> dict[str, Any]:
    """A tally as JSON can hold it. ``store`` keeps an array, and returns a name for it."""
    return {
        "ids": len(tally) if tally.ids == range(len(tally)) else list(tally.ids),
        "digests": store(tally.digests),
        "classes": list(tally.classes.items()),
        "class_groups": list(tally.class_groups.items()),
        "notes": tally.notes,
        "inferred": tally.inferred,
        "facts": tally.facts,
        "has_ids": tally.has_ids,
        "tables": {
            name: {key: _encode_column(column, store) for key, column in table.items()}
            for name, table in tally.tables.items()
        },
    }


# An array's name in the archive, a list of texts, or the names of shared buffers and their rows.
StoredColumn = str | list[str] | dict[str, Any]


def _encode_column(column: Array, store: Callable[[Array], str]) -> StoredColumn:
    """Numbers are a member, text a list, and buffers that many rows share a member each."""
    if column.dtype != object:
        return store(column)
    if not len(column) or isinstance(column[0], str):
        return list(column)
    buffers, rows = unshared(column)
    return {"buffers": list(map(store, buffers)), "rows": store(rows)}


def _decode_column(stored: StoredColumn, read: Callable[[str], Array]) -> Array:
    if isinstance(stored, str):
        return read(stored)
    if isinstance(stored, list):
        return np.fromiter(map(str, stored), object, len(stored))
    buffers = np.fromiter(map(read, stored["buffers"]), object)
    return np.asarray(buffers[read(stored["rows"])])


def decode_tally(stored: dict[str, Any], read: Callable[[str], Array]) -> Tally:
    """The reverse of ``encode_tally``. ``read`` returns the array that has a name."""
    tables = {
        name: {key: _decode_column(column, read) for key, column in table.items()}
        for name, table in stored["tables"].items()
    }
    digests = read(stored["digests"])
    is_numbered = isinstance(stored["ids"], int)
    count = stored["ids"] if is_numbered else len(stored["ids"])
    if digests.shape != (count,):
        raise DamageError(f"it declares {count:,} samples, but holds {digests.size:,}")
    return Tally(
        range(count) if is_numbered else stored["ids"],
        digests,
        tables,
        dict(stored["classes"]),
        dict(stored["class_groups"]),
        tuple(stored["notes"]),
        stored["facts"],
        stored["has_ids"],
        tuple(stored["inferred"]),
    )


def _decode_result(manifest: dict[str, Any], tally: Tally) -> Result:
    """The numbers are the saved ones. Only curves are computed again, when they are used."""
    task_type = load_task(manifest["task"])
    known = task_type.named_protocols()
    settings = _with_tuples(manifest["protocol"])
    protocol = dataclasses.replace(
        known.get(settings["name"], next(iter(known.values()))), **settings
    )
    # Any other option could name a file to read, or a module to import.
    for name in manifest["options"]:
        if name not in ("metrics", *task_type.saved_options()):
            raise DamageError(f"it has the option {quote_for_message(name)}, which no run keeps")
    recipe = Recipe(task_type, {"protocol": protocol, **manifest["options"]})
    summary = Summary(
        manifest["metrics"],
        manifest["per_class"],
        manifest["counts"],
        tuple(manifest["notes"]),
        partial(_curves, recipe, tally),
        {
            name: Sheet(title, list(map(_with_tuples, rows)), printed)
            for name, (title, rows, printed) in manifest["sheets"].items()
        },
        tuple(manifest["readings"]),
        manifest["scopes"],
        tuple(manifest["inferred"]),
        manifest["why_undefined"],
    )
    result = recipe.task().signed(tally, summary, _with_tuples(manifest["fields"]))
    if not result.metrics.keys() <= result.descriptions.keys():
        raise DamageError("its values are not those of its metrics")
    as_saved = {
        key: _with_tuples(manifest[key]) for key in ("signature", "intervals", "interval_method")
    }
    return dataclasses.replace(result, **as_saved)


def _curves(recipe: Recipe, tally: Tally) -> dict[str, Floats]:
    return recipe.task().summarise(tally).curves()


def _with_tuples(value: object) -> Any:  # noqa: ANN401 (whatever the JSON holds)
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value

"""A run whose structure is wrong gets a message, from whichever command meets the fault."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen import InputError
from snellen.core.tallies.damage import DamageError, damage_reported
from snellen.core.tallies.declarations import BUFFERS, TEXT, Column, DeclaredTable, check_tally
from snellen.core.tally import Tally, one_each, shared
from tests.analysis.format_1_inputs import RUNS

FOLDER = Path(__file__).with_name("format-1")
pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def manifest_of(name):
    with zipfile.ZipFile(FOLDER / f"{name}.run") as archive:
        return json.loads(archive.read("run.json"))


def write_run(name, manifest, changes=None):
    """``changes`` has a function for each member whose array is to change."""
    with zipfile.ZipFile(FOLDER / f"{name}.run") as old, zipfile.ZipFile("bad.run", "w") as new:
        for member in old.namelist():
            content = json.dumps(manifest) if member == "run.json" else old.read(member)
            if member in (changes or {}):
                file = io.BytesIO()
                np.save(file, changes[member](np.load(io.BytesIO(content))))
                content = file.getvalue()
            new.writestr(member, content)
    return "bad.run"


def is_refused(path):
    try:
        run = snellen.load(path)
        str(run.explained().with_intervals(20, threads=1))
        run.to_csv("samples.csv", "samples")
        snellen.merge(run)
    except InputError as error:
        assert "bad.run is damaged" in str(error)
        return True
    return False


@pytest.mark.parametrize("name", RUNS)
def test_a_missing_column_is_harmless_or_refused(name):
    refusals = 0
    for table, columns in manifest_of(name)["tally"]["tables"].items():
        for column in columns:
            manifest = manifest_of(name)
            del manifest["tally"]["tables"][table][column]
            if is_refused(write_run(name, manifest)) and column != "sample":
                refusals += 1
    assert refusals


@pytest.mark.parametrize("wrong", [None, 10**30, [[]], {"a": "b"}])
def test_an_entry_of_the_wrong_type_is_harmless_or_refused(wrong):
    original = manifest_of("detection-boxes")
    for key in original.keys() - {"format", "task"}:
        assert is_refused(write_run("detection-boxes", original | {key: wrong})) or key == "scopes"
    for key in original["tally"].keys() - {"facts"}:
        tally = original["tally"] | {key: wrong}
        assert is_refused(write_run("detection-boxes", original | {"tally": tally}))


@pytest.mark.parametrize(
    "arguments",
    [
        "show bad.run --explain",
        "compare bad.run bad.run --resamples 20",
        "threshold bad.run --best F1",
        "report bad.run -o a.html --resamples 20",
        "merge bad.run -o a.run",
    ],
)
def test_each_command_names_the_damaged_run(arguments, command):
    manifest = manifest_of("detection-boxes")
    del manifest["tally"]["tables"]["predictions"]["score"]
    write_run("detection-boxes", manifest)
    status, _, message = command(*arguments.split())
    assert status == 2
    assert "bad.run is damaged" in message
    assert "score" in message


def test_masks_outside_their_data_never_reach_a_kernel():
    manifest = manifest_of("detection-masks")
    member = manifest["tally"]["tables"]["sources of objects"]["stop"]
    with pytest.raises(InputError, match="damaged"):
        snellen.load(write_run("detection-masks", manifest, {member: lambda stops: stops + 10**7}))


def test_a_run_cannot_have_a_module_imported():
    manifest = manifest_of("generation-features")
    manifest["options"]["features"] = "this:s"
    with pytest.raises(InputError, match="which no run keeps"):
        snellen.load(write_run("generation-features", manifest))


def test_declared_tables_are_checked_on_loading():
    manifest = manifest_of("generation-features")
    member = manifest["tally"]["tables"]["real"]["features"]
    with pytest.raises(InputError, match='"features" of the table "real" has the wrong shape'):
        snellen.load(write_run("generation-features", manifest, {member: lambda rows: rows[:, 0]}))


DECLARED = {
    "rows": DeclaredTable(
        {
            "name": Column(TEXT),
            "matrix": Column(np.floating, ("size", "size"), limits=(0, 1)),
            "data": Column(BUFFERS),
            "stop": Column(np.int64, rows_of="data"),
            "other": Column(np.int32, rows_of="rows", optional=True),
        },
        row_per_sample=True,
    ),
    "extra": DeclaredTable({}, optional=True),
}


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"name": np.zeros(2)}, "wrong type"),
        ({"matrix": np.zeros((2, 3, 4))}, "wrong shape"),
        ({"matrix": np.full((2, 3, 3), np.nan)}, "out of range"),
        ({"stop": np.array([0, 6], np.int64)}, "out of range"),
        ({"other": np.array([0, 2], np.int32)}, "out of range"),
        ({"sample": np.zeros(2, np.int32)}, "one row for each"),
        ({"surprise": np.zeros(2)}, "unknown"),
    ],
)
def test_what_a_declaration_can_say(columns, words):
    sound = one_each(
        {
            "name": np.array(["a", "b"], object),
            "matrix": np.zeros((2, 3, 3), np.float32),
            "data": shared(np.zeros(5), 2),
            "stop": np.array([0, 5], np.int64),
        }
    )
    check_tally(Tally([0, 1], np.zeros(2, np.uint64), {"rows": sound}), DECLARED)
    with pytest.raises(DamageError, match=words):
        check_tally(Tally([0, 1], np.zeros(2, np.uint64), {"rows": sound | columns}), DECLARED)


def test_a_fault_in_a_fresh_result_is_not_called_damage():
    with pytest.raises(KeyError), damage_reported(""):
        raise KeyError("score")

"""An output replaces only an empty file or an earlier output of its kind, and never an input."""

import os
import stat
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import snellen
from snellen import InputError
from snellen.core.paths.named_files import takes_a_path
from snellen.core.paths.output_kinds import SSIM_MAP
from snellen.core.paths.outputs import require_other
from snellen.core.registry import load_task
from snellen.report.ssim_maps import write_ssim_map
from snellen.tasks import TASKS

posix = pytest.mark.skipif(os.name == "nt", reason="it needs links and modes")
SCORE = ["classification", "truth.csv", "predictions.csv"]
COMMANDS = {
    "save": [*SCORE, "--save"],
    "class csv": [*SCORE, "--class-csv"],
    "sample csv": ["show", "a.run", "--sample-csv"],
    "report": ["report", "a.run", "--resamples", "20", "-o"],
    "statistics": ["statistics", "features.npy", "-o"],
    "merge": ["merge", "a.run", "b.run", "--force", "-o"],
}
CALLS = {
    "save": lambda path: snellen.load("a.run").save(path),
    "csv": lambda path: snellen.load("a.run").to_csv(path, "samples"),
    "report": lambda path: snellen.write_report("a.run", path, resamples=20),
    "statistics": lambda path: snellen.generation.statistics("features.npy").save(path),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("truth.csv").write_text("id,label\na,cat\nb,dog\nc,fox\n")
    Path("predictions.csv").write_text("id,label\na,cat\nb,dog\nc,dog\n")
    np.save("features.npy", np.eye(3))
    for name in "ab":
        snellen.regression.evaluate({name: 1}, {name: 2}).save(f"{name}.run")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_only_an_empty_file_or_its_own_kind(name, command):
    output = Path("out.npz")
    output.write_text("my notes")
    status, _, message = command(*COMMANDS[name], output)
    assert (status, output.read_text()) == (2, "my notes")
    assert "would be overwritten" in message

    output.write_text("")
    output.chmod(0o640)
    mode = output.stat().st_mode
    for _ in range(2):
        assert command(*COMMANDS[name], output)[0] == 0
        assert output.stat().st_size > 0
        assert output.stat().st_mode == mode

    output.chmod(stat.S_IREAD)
    status, _, message = command(*COMMANDS[name], output)
    assert status == 2
    assert "read-only" in message


@pytest.mark.parametrize("first", CALLS)
def test_in_python_one_kind_does_not_replace_another(first):
    CALLS[first]("out")
    content = Path("out").read_bytes()
    for second in CALLS.keys() - {first}:
        with pytest.raises(InputError, match="would be overwritten"):
            CALLS[second]("out")
    assert Path("out").read_bytes() == content
    CALLS[first]("out")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"quoting": 2},
        {"encoding": "utf-8-sig", "lineterminator": "\r\n", "quoting": 1},
    ],
)
def test_the_tables_of_other_writers_are_kept(options):
    pd.DataFrame({"id": ["a,1"], "score": [0.5]}).to_csv("theirs.csv", index=False, **options)
    with pytest.raises(InputError, match="not an earlier export of this table"):
        CALLS["csv"]("theirs.csv")


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_a_table_of_undefined_values_is_still_ours():
    void = np.full((2, 4, 4), 255, np.uint8)
    for _ in range(2):
        snellen.semantic.evaluate(void, void, classes=2).to_csv("samples.csv", "samples")
    assert pd.read_csv("samples.csv").iloc[:, 1:].isna().all(axis=None)


@pytest.mark.parametrize("name", ["map.png", "map.npy"])
def test_an_ssim_map_replaces_only_another(name):
    def read():
        return np.load(name) if name == "map.npy" else np.asarray(Image.open(name)) / 255

    write_ssim_map(name, np.full((3, 3, 1), 0.2, np.float32))
    values = read()
    np.testing.assert_allclose(values, 0.2)
    require_other(name, kind=SSIM_MAP)

    np.save("map.npy", values)
    Image.new("L", (3, 3)).save("map.png")
    with pytest.raises(InputError, match="not an SSIM map"):
        require_other(name, kind=SSIM_MAP)


def test_statistics_of_another_tool_are_kept():
    np.savez("theirs.npz", mu=np.zeros(2), sigma=np.eye(2))
    with pytest.raises(InputError, match="would be overwritten"):
        CALLS["statistics"]("theirs.npz")


PATH_OPTIONS = [
    (task, name)
    for task in TASKS
    for name, option in load_task(task).options().items()
    if takes_a_path(option)
]


@pytest.mark.parametrize(("task", "option"), PATH_OPTIONS)
def test_a_file_that_an_option_names_is_an_input(task, option, command):
    """The file is a run, which ``--save`` could otherwise replace."""
    takes_a_list = "@FILE" in load_task(task).options()[option].metadata["metavar"]
    value = "@a.run" if takes_a_list else "a.run"
    flag = "--" + option.replace("_", "-")
    status, _, message = command(task, "x", "y", flag, value, "--save", "a.run")
    assert status == 2
    assert "a.run is also an input" in message


def test_an_output_may_be_named_as_a_setting_is(command):
    for _ in range(2):
        assert command(*SCORE, "--metrics", "top1", "--save", "top1")[0] == 0


def test_an_exported_table_that_was_read_again_is_kept(command):
    result = snellen.load("a.run")
    result.to_csv("samples.csv", "samples")
    with pytest.raises(InputError, match="also an input"):
        result.sliced("samples.csv").to_csv("samples.csv", "samples")
    arguments = ["show", "a.run", "--slices", "samples.csv", "--sample-csv", "samples.csv"]
    assert "also an input" in command(*arguments)[2]


def test_python_knows_what_was_scored():
    evaluator = snellen.classification.Evaluator()
    evaluator.update("truth.csv", "predictions.csv")
    for result in (evaluator.compute(), snellen.classification.evaluate(*SCORE[1:])):
        with pytest.raises(InputError, match="also an input"):
            result.save("truth.csv")


@posix
def test_inputs_are_known_through_links_folders_and_patterns():
    Path("labels").mkdir()
    Path("elsewhere").mkdir()
    for name in ("labels/none.txt", "elsewhere/deep.txt", "linked.txt", "free.txt"):
        Path(name).touch()
    os.symlink("../linked.txt", "labels/link.txt")
    os.symlink("../elsewhere", "labels/night")
    os.symlink(".", "labels/loop")
    os.symlink("a.run", "soft.run")
    os.link("a.run", "hard.run")
    for output, given in [
        ("labels/none.txt", "labels"),
        ("linked.txt", "labels"),
        ("elsewhere/deep.txt", "labels"),
        ("labels/none.txt", "labels/n*.txt"),
        ("soft.run", "a.run"),
        ("a.run", "soft.run"),
        ("hard.run", "a.run"),
    ]:
        with pytest.raises(InputError, match="also an input"):
            require_other(output, None, given)
    require_other("free.txt", None, "labels", "labels/*.txt")


def test_merge_keeps_its_shards(command):
    content = Path("a.run").read_bytes()
    status, _, message = command("merge", "-o", "a.run", "b.run")
    assert status == 2
    assert "--force" in message
    assert "also an input" in command("merge", "a.run", "b.run", "-o", "a.run", "--force")[2]
    with pytest.raises(InputError, match="also an input"):
        snellen.merge("a.run", "b.run").save("a.run")
    assert Path("a.run").read_bytes() == content


@pytest.mark.parametrize("name", ["generation", "statistics"])
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def run(images): sys.exit('no GPU')", "sys.exit('no GPU')"),
        ("def run(images): sys.exit()", "sys.exit()"),
        ("sys.exit(0)", "sys.exit(0)"),
        ("def run(images): raise BrokenPipeError('the server left')", "the server left"),
    ],
)
def test_a_features_function_cannot_end_the_command_as_a_success(
    name, source, words, command, monkeypatch
):
    Path("leaving.py").write_text(f"import sys\n{source}\n")
    monkeypatch.syspath_prepend(Path.cwd())
    np.save("images.npy", np.zeros((3, 4, 4, 3), np.uint8))
    others = ["images.npy"] if name == "generation" else ["-o", "out.npz"]
    status, output, message = command(name, "images.npy", *others, "--features", "leaving:run")
    sys.modules.pop("leaving", None)
    assert (status, output) == (2, "")
    assert words in message


def test_a_users_table_in_the_same_dialect_is_not_replaced(tmp_path):
    path, content = tmp_path / "mine.csv", '\ufeff"id","weight"\r\n"a",1.5\r\n'.encode()
    path.write_bytes(content)
    result = snellen.regression.evaluate([1, 2], [1, 4])
    with pytest.raises(snellen.InputError, match="earlier export"):
        result.to_csv(path, "samples")
    assert path.read_bytes() == content

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import snellen
from snellen import InputError
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate

FORMAT_1 = Path(__file__).with_name("format-1.run")


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        manifest = json.loads(old.read("run.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "run.json" else old.read(name))
    return target


def test_a_file_of_format_1_opens_whole(tmp_path):
    """It holds ``random_coco(0, "mask")``, and must never be written again."""
    run, fresh = snellen.load(FORMAT_1), evaluate(*random_coco(0, "mask"), geometry="mask")
    assert run.metrics == fresh.metrics and run.explained().tables == fresh.explained().tables
    assert {row["difference"] for row in snellen.compare(run, fresh, resamples=20).differences} <= {
        0,
        None,
    }
    snellen.write_report(FORMAT_1, tmp_path / "r.html", resamples=20)


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("protocol", ["voc07", "ultralytics"])
def test_settings_survive(protocol, tmp_path):
    options = {
        "size_bands": {"tiny": (0, 99), "rest": (99, np.inf)},
        "only_classes": [1, "class 3"],
    }
    result = evaluate(*random_coco(1), protocol=protocol, metrics=None, **options)
    result.save(tmp_path / "a")
    loaded = snellen.load(tmp_path / "a")
    assert loaded.protocol == result.protocol and loaded.to_dict() == result.to_dict()
    assert loaded.protocol.about == result.protocol.about
    assert snellen.merge(loaded).signature == result.signature


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    content, expected = FORMAT_1.read_bytes(), snellen.load(FORMAT_1).explained().to_dict()
    refused = 0
    for at in range(0, len(content), len(content) // 150):
        for damaged in (
            content[:at],
            content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :],
        ):
            (tmp_path / "a").write_bytes(damaged)
            try:
                assert snellen.load(tmp_path / "a").explained().to_dict() == expected
            except InputError as error:
                refused += str(tmp_path / "a") in str(error)
    assert refused > 250


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest: manifest.update(format=99), "newer snellen"),
        (lambda manifest: manifest.pop("metrics"), "damaged"),
        (lambda manifest: manifest["tally"]["classes"].clear(), "damaged"),
        (lambda manifest: manifest["protocol"].update(geometry="blob"), "damaged"),
    ],
)
def test_newer_and_altered_files(change, words, tmp_path, command):
    status, _, message = command("show", rewritten(FORMAT_1, tmp_path / "a", change))
    assert status == 2 and words in message


def test_a_failed_save_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    path = tmp_path / "a.run"
    path.write_bytes(FORMAT_1.read_bytes())
    monkeypatch.setattr(json, "dumps", lambda *_, **__: (_ for _ in ()).throw(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        snellen.load(FORMAT_1).save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == FORMAT_1.read_bytes()


def test_no_output_replaces_an_input(command, saved):
    files = [
        saved(name, each) for name, each in zip(("t.json", "r.json"), random_coco(0), strict=True)
    ]
    status, _, message = command("detection", *files, "--save", files[1])
    assert status == 2 and "would be overwritten" in message and json.loads(files[1].read_text())


def test_names_stay_text(tmp_path):
    names = ["=1+1", "@x", "a|b_", "50% & {c}", "소"]
    result = snellen.classification.evaluate(names, names)
    result.to_csv(tmp_path / "c.csv")
    assert sorted(pd.read_csv(tmp_path / "c.csv")["class"]) == sorted(["'=1+1", "'@x", *names[2:]])
    assert (
        sorted(result.to_frame()["class"]) == sorted(names) and len(result.to_frame("samples")) == 5
    )
    comparison = snellen.compare({names[3]: result, names[2]: result}, resamples=20)
    assert r"| a\|b\_ | top1 |" in comparison.to_markdown()
    assert r"50\% \& \{c\}" in comparison.to_latex() and r"\textbar{}snellen:" in result.to_latex()


def test_merge_refuses_unlike_and_conflicting_shards(command, tmp_path):
    first = snellen.regression.evaluate({"a": 1, "b": 2}, {"a": 1, "b": 3})
    shards = {
        "came twice, with different ground truth": snellen.regression.evaluate({"b": 5}, {"b": 3}),
        "with different predictions": snellen.regression.evaluate({"b": 2}, {"b": 4}),
        "unit: none against m": snellen.regression.evaluate({"c": 2}, {"c": 4}, unit="m"),
        "metrics": snellen.regression.evaluate({"c": 2}, {"c": 4}, metrics="MAE"),
        "MAE   1.0000": snellen.regression.evaluate({"c": 2}, {"c": 4}),
    }
    first.save(tmp_path / "a")
    for words, shard in shards.items():
        shard.save(tmp_path / "b")
        status, output, message = command(
            "merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "c"
        )
        assert words in output + message and (tmp_path / "c").exists() == (status == 0)

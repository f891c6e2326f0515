import posixpath
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen.core.results.logger_keys import logger_keys


def result_of(names):
    """Class k of these has k false predictions above its true one, so that each AP differs."""
    labels = list(range(len(names)))
    truth = {"boxes": [[10, 10, 60, 60]] * len(names), "labels": labels}
    false_labels = [label for label in labels for _ in range(label)]
    predictions = {
        "boxes": truth["boxes"] + [[100, 100, 150, 150]] * len(false_labels),
        "labels": labels + false_labels,
        "scores": [0.5] * len(labels) + [0.9] * len(false_labels),
    }
    return snellen.detection.evaluate([truth], [predictions], classes=names, metrics="AP")


def test_only_rejected_characters_are_replaced():
    names = ["person", "traffic light", "bat_(animal)", "tv/monitor", "café", "..", "a, b: c"]
    assert list(result_of(names).flatten("val/", per_class=True)) == [
        "val/AP",
        "val/AP/person",
        "val/AP/traffic light",
        "val/AP/bat__animal_",
        "val/AP/tv/monitor",
        "val/AP/café",
        "val/AP/_",
        "val/AP/a_ b_ c",
    ]


def test_another_separator_leaves_no_slash_after_the_prefix():
    flat = result_of(["tv", "tv/monitor"]).flatten("val/", per_class=True, separator="_")
    assert list(flat) == ["val/AP", "val/AP_tv", "val/AP_tv_monitor"]


def test_classes_whose_keys_would_be_equal_keep_their_own_values():
    flat = result_of(["c+", "c#", "c_", "c__2"]).flatten(per_class=True)
    del flat["AP"]
    expected = {"AP/c__3": 1, "AP/c__4": 1 / 2, "AP/c_": 1 / 3, "AP/c__2": 1 / 4}
    assert flat == pytest.approx(expected)


def test_a_separator_that_loggers_reject_is_refused():
    with pytest.raises(snellen.InputError, match="separator"):
        result_of(["a"]).flatten(per_class=True, separator="|")


@given(
    st.lists(st.text("a_2/.( é", max_size=4) | st.text(max_size=4), unique=True),
    st.sampled_from(["", "x" * 234, "x" * 235, "x" * 236, "x" * 300]),
    st.sampled_from("/_."),
)
def test_keys_are_distinct_and_meet_mlflows_rules(titles, start, separator):
    keys = logger_keys("", [("AP",), *(("AP", start + title) for title in titles)], separator)
    assert len(set(keys)) == len(titles) + 1
    for key in keys:
        assert re.fullmatch(r"[/\w.\- ]{1,250}", key)
        assert posixpath.normpath(key) == key


def test_a_long_key_fits_a_file_name():
    (key,) = logger_keys("val/", [["AP", "猫" * 200]], "/")
    assert key == "val/AP/" + "猫" * 77 + "_"

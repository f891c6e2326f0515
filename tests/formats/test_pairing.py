"""Which files pair: by path, by stem, by affix and by pattern."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen import InputError, semantic
from snellen.formats.pairing.image_names import SampleNames
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples
from snellen.formats.pairing.pictures import keyed
from snellen.formats.pairing.subsets import Selection
from tests.segmentation.files import save, square


def partners(truth, predictions, subset=None):
    sides = SampleNames("truth", truth, "folder"), SampleNames("out", predictions, "folder")
    pairing = pair_samples(*sides, PairingPolicy("refuse", "skip"), Selection(subset))
    pairs = zip(pairing.scored, pairing.partners, strict=True)
    return {truth[true]: predictions[predicted] for true, predicted in pairs}


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [
        (["day/1", "night/1"], ["day/1", "night/1"]),
        (["day/a", "night/b"], ["a", "b"]),
        (["a", "night/b"], ["a", "b"]),
        (["a", "b"], ["x/a", "y/b"]),
        (["baby"], ["baby_SwinIR"]),
        (["baby", "bird"], ["baby_SwinIR", "bird_SwinIR", "summary"]),
        (["man_seg000", "man_seg010"], ["mask000", "mask010"]),
        (["gt_1_mask", "gt_10_mask", "gt_2_mask"], ["output-1", "output-10", "output-2"]),
        (["a/gt_1", "b/gt_1", "b/gt_2"], ["a/pred_1", "b/pred_1", "b/pred_2"]),
        ([1, 2], ["1_x2", "2_x2"]),
    ],
)
def test_names_pair(truth, predictions):
    assert partners(truth, predictions[::-1]) == dict(zip(truth, predictions, strict=False))


WORD = st.text("abc", min_size=1, max_size=4)


@given(st.sets(st.integers(0, 300), min_size=2, max_size=40), WORD, WORD, WORD)
def test_any_constant_affixes_leave_each_side(numbers, true_prefix, prefix, suffix):
    expected = {f"{true_prefix}{number}": f"{prefix}_{number}{suffix}" for number in numbers}
    assert partners(list(expected), sorted(expected.values())) == expected


@pytest.mark.parametrize(
    ("truth", "predictions", "words"),
    [
        (["a", "b"], ["a_raw", "a_crf", "b_raw", "b_crf"], r"\*_crf.*\*_raw"),
        (["a", "b", "c"], ["a_in", "b_in", "c_in", "a_out", "b_out"], r"\*_in.*\*_out"),
        (["day/1", "night/1"], [1], "several images"),
        (["train_1", "train_2"], ["val_1", "val_2"], "no prediction"),
        (["a", "b", "c"], ["a_x", "b_x"], "--only-images predicted"),
        (["img1", "img2"], ["img10", "img20"], "no prediction"),
        (["day/a", "night/b"], ["night/a", "day/b"], "no prediction"),
    ],
)
def test_names_that_do_not_pair(truth, predictions, words):
    with pytest.raises(InputError, match=words):
        partners(truth, predictions)


def test_subsets_name_ids_or_files():
    truth = ["day/a", "day/b", "night/b"]
    assert list(partners(truth, truth, ("a.png", "images/night/b.jpg"))) == ["day/a", "night/b"]
    assert list(partners(truth, truth[1:], "predicted")) == truth[1:]
    for entry, words in (("b", "may be"), ("z", "has no")):
        with pytest.raises(InputError, match=words):
            partners(truth, truth, (entry,))


def test_patterns_and_files_of_other_types(tmp_path):
    for at in range(3):
        save(tmp_path / "run" / str(at) / "real [B].png", square(at))
        save(tmp_path / "out" / f"{at}_fake.png", square(at))
        save(tmp_path / "out" / f"{at}_input.png", square(9))
    (tmp_path / "out" / "0_fake.json").write_text("{}")
    result = semantic.evaluate(f"{tmp_path}/run/**/real [B].png", f"{tmp_path}/out/*_fake.*")
    assert (result["mIoU"], result.counts["image"]) == (1, 3)
    assert "Skipped 1 file" in result.inferred[0]


def test_data_files_beside_their_headers_are_not_called_skipped(tmp_path):
    for name in ("a.mhd", "a.zraw", "b.nhdr", "b.raw.gz", "stray.raw"):
        (tmp_path / name).touch()
    side = keyed(str(tmp_path), "truth", {".mhd", ".nhdr"}, is_truth=True)
    assert list(side.items) == ["a", "b"]
    assert "1 file" in side.skipped and "stray.raw" in side.skipped


def test_a_batch_of_arrays_is_listed_by_file_names_too():
    evaluator = semantic.Evaluator(only_images=["a", "b.png"])
    evaluator.update([square()] * 3, [square()] * 3, ids=["a", "b", "c"])
    assert evaluator.compute().tally.ids == ["a", "b"]


def test_a_listed_picture_may_come_in_a_later_batch_but_must_come():
    evaluator = semantic.Evaluator(only_images=["a", "b"])
    evaluator.update({"a": square(), "c": square()}, {"a": square()})
    with pytest.raises(InputError, match='has no "b"'):
        evaluator.compute()
    evaluator.update([square()], [square()], ids=["b"])
    assert evaluator.compute().tally.ids == ["a", "b"]


def test_no_true_sample_is_dropped_unseen(tmp_path):
    truth, predictions = tmp_path / "truth", tmp_path / "out"
    for folder in (truth, predictions):
        save(folder / "a.png", square())
    (truth / "b.dcm").write_bytes(b"")
    with pytest.raises(InputError, match=r"b\.dcm is a DICOM file"):
        semantic.evaluate(truth, predictions)
    (truth / "b.dcm").unlink()
    os.symlink(tmp_path / "gone.png", truth / "b.png")
    with pytest.raises(InputError, match="does not exist"):
        semantic.evaluate(truth, predictions)
    (truth / "b.png").unlink()
    os.symlink(truth, truth / "loop")
    with pytest.raises(InputError, match="are the same folder"):
        semantic.evaluate(truth, predictions)


@pytest.mark.parametrize(
    ("truth", "own", "others"),
    [
        (
            ["video02_0", "video02_1"],
            ["video02_0_p", "video02_1_p"],
            ["video01_0_p", "video01_1_p"],
        ),
        (["p1_s1_gt", "p1_s2_gt"], ["p1_s1_pred", "p1_s2_pred"], ["p2_s1_pred", "p2_s2_pred"]),
    ],
)
def test_one_source_pairs_with_its_own_predictions_only(truth, own, others):
    assert partners(truth, others + own) == dict(zip(truth, own, strict=True))
    with pytest.raises(InputError):
        partners(truth, others)


def test_a_number_in_a_suffix_is_not_taken_for_the_image():
    truth = list("123456")
    assert partners(truth, ["3_x4"], "predicted") == {"3": "3_x4"}
    with pytest.raises(InputError, match="has no prediction"):
        partners(truth, ["7_x4"], "predicted")

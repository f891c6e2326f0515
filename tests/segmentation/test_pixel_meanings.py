"""What a pixel's value means is settled once for the set, however the set arrives."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen import InputError, overlap, panoptic, semantic
from tests.segmentation.files import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    save,
    save_in_colour,
    save_nifti,
    save_with_palette,
    square,
    two_squares,
)

MASK, MOVED = square(), square(left=6)  # their IoU is 48 / 80
COUNTS = ["IoU", "Dice"]


@pytest.mark.parametrize("true_white", [1, 255])
@pytest.mark.parametrize("predicted_white", [1, 255])
def test_a_binary_mask_may_be_0_1_or_0_255(true_white, predicted_white):
    truth, predicted = MASK * np.uint8(true_white), MOVED * np.uint8(predicted_white)
    plain = semantic.evaluate(MASK, MOVED)
    result = semantic.evaluate(truth, predicted)
    assert (result.metrics, result.signature) == (plain.metrics, plain.signature)
    assert result.per_class["1"]["mIoU"] == 0.6
    assert bool(result.inferred) == (255 in (true_white, predicted_white))
    assert overlap.evaluate(truth, predicted).per_class["1"]["IoU"] == 0.6


def test_a_model_that_finds_nothing_is_not_perfect_on_a_0_255_truth():
    inferred = semantic.evaluate(MASK * 255, 0 * MASK)
    assert inferred["mIoU"] == (1 - 64 / 480) / 2
    with pytest.warns(snellen.InputWarning, match="255 is ignored"):
        stated = semantic.evaluate(MASK * 255, 0 * MASK, ignore=255)
    assert stated["mIoU"] == 1
    assert stated.signature != inferred.signature


def test_255_stays_void_in_an_image_that_has_only_background_beside_it():
    truth, predicted = [two_squares(1, 255), MASK * 255], [two_squares(1, 1), MOVED]
    expected = semantic.evaluate(truth, predicted, ignore=255)
    inferred = semantic.evaluate(truth, predicted)
    assert (inferred.metrics, inferred.signature) == (expected.metrics, expected.signature)
    assert "255 was read as void" in inferred.inferred[0]
    result = overlap.evaluate(truth, [MASK, 0 * MASK], labels=[1])
    assert (result["Dice"], result["HD"]) == (1, 0)


def test_255_is_a_label_in_a_set_of_greys():
    result = overlap.evaluate(two_squares(255, 128), MASK * 255, metrics=COUNTS)
    assert {label: row["Dice"] for label, row in result.per_class.items()} == {"128": 0, "255": 1}


PALETTES = st.sampled_from([(0, 0), (1, 0), (255, 0), (1, 2), (255, 128), (128, 0), (1, 255)])


def outcome(compute):
    try:
        result = compute()
    except InputError as error:
        return str(error)
    return result.metrics, result.per_class, result.signature, result.inferred


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@pytest.mark.parametrize("task", [semantic, overlap])
@given(st.lists(st.tuples(PALETTES, PALETTES), min_size=2, max_size=3))
def test_batches_and_shards_give_what_the_whole_set_gives(task, values):
    truth = {at: two_squares(*true) for at, (true, _) in enumerate(values)}
    predicted = {at: np.roll(two_squares(*each), 1, 1) for at, (_, each) in enumerate(values)}
    whole = outcome(lambda: task.evaluate(truth, predicted))
    evaluator = task.Evaluator()
    for key in truth:
        evaluator.update(truth[key], predicted[key], ids=[key])
    assert outcome(evaluator.compute) == whole
    try:
        shards = [task.evaluate({key: truth[key]}, {key: predicted[key]}) for key in truth]
    except InputError:
        return
    assert outcome(lambda: snellen.merge(*shards)) == whole


def test_a_pair_that_looks_binary_parts_in_a_set_that_is_not():
    truth, predicted = [MASK, two_squares(128, 255)], [MASK * 255, two_squares(128, 255)]
    result = overlap.evaluate(truth, predicted, labels=[1, 128, 255], metrics=COUNTS)
    unlisted = overlap.evaluate(truth, predicted, metrics=COUNTS)
    assert unlisted.per_class == result.per_class
    assert [row["Dice"] for row in result.per_class.values()] == [0, 1, 0.5]


@pytest.mark.parametrize("task", [semantic, overlap])
@pytest.mark.parametrize("threshold", [0.5, 128])
def test_a_threshold_cuts_a_truth_with_shades(task, threshold):
    truth = MASK * 255
    truth[3, 4:12], truth[4, 4:12] = 3, 251
    scores = np.where(MASK, 200, 40).astype(np.uint8)
    for predicted in (MASK, MASK * 255, scores):
        result = task.evaluate(truth, predicted, threshold=threshold)
        assert next(iter(result.metrics.values())) == 1


def test_a_threshold_leaves_a_truth_of_labels_its_foreground():
    scores = (two_squares() > 0) * 0.8 + 0.1
    for truth in (two_squares(1, 2), two_squares(63, 252), two_squares(85, 255)):
        assert overlap.evaluate(truth, scores, threshold=0.5)["Dice"] == 1


@pytest.mark.parametrize("task", [semantic, overlap])
def test_a_faint_map_among_scores_is_no_mask(task):
    truth, scores = [MASK, 0 * MASK], [MASK * 200, MOVED]
    result = task.evaluate(truth, scores, threshold=0.5)
    assert next(iter(result.metrics.values())) == 1


@pytest.mark.parametrize("task", [semantic, overlap])
def test_black_and_white_palettes_are_read_by_colour(task, tmp_path):
    white_first = save_with_palette(tmp_path / "a.png", 1 - MOVED, [WHITE, BLACK])
    expected = task.evaluate(MASK, MOVED).metrics
    for truth in (
        save(tmp_path / "ones.png", MASK),
        save(tmp_path / "whites.png", MASK * 255),
        save_with_palette(tmp_path / "black.png", MASK, [BLACK, WHITE]),
        save_with_palette(tmp_path / "white.png", 1 - MASK, [WHITE, BLACK]),
    ):
        assert task.evaluate(truth, white_first).metrics == expected
        assert task.evaluate(truth, white_first, binary=True).metrics == expected


@pytest.mark.parametrize("task", [semantic, overlap])
def test_palettes_give_indexes_unless_their_colours_disagree(task, tmp_path):
    labels, moved = two_squares(), np.roll(two_squares(), 1, 1)
    expected = pytest.approx(task.evaluate(labels, moved).metrics)
    truth = save_with_palette(tmp_path / "truth.png", labels, [BLACK, RED, GREEN])
    swapped = np.array([0, 2, 1])[moved]
    for predicted in (
        save(tmp_path / "grey.png", moved),
        save_with_palette(tmp_path / "other.png", moved, [BLACK, BLUE, WHITE]),
        save_with_palette(tmp_path / "swapped.png", swapped, [BLACK, GREEN, RED]),
        save_in_colour(tmp_path / "rgb.png", moved, [BLACK, RED, GREEN]),
    ):
        assert task.evaluate(truth, predicted).metrics == expected


@pytest.mark.parametrize("task", [semantic, overlap])
def test_a_grey_picture_among_colours_holds_colours(task, tmp_path):
    colours, labels = [BLACK, RED, WHITE], [two_squares(), MASK * 2]
    moved = [np.roll(each, 1, 1) for each in labels]
    for side, maps in (("truth", labels), ("predicted", moved)):
        for at, each in enumerate(maps):
            save_in_colour(tmp_path / side / f"{at}.png", each, colours)
    result = task.evaluate(tmp_path / "truth", tmp_path / "predicted")
    assert result.metrics == pytest.approx(task.evaluate(labels, moved).metrics)
    assert list(result.per_class)[-2:] == ["#c80000", "#ffffff"]


def test_a_palette_file_names_the_classes_and_their_void(tmp_path):
    rows = "\ufeffMy classes\r\nname;r;g;b\r\n\r\nsky;0;0;0\r\nred car;200;0;0\r\nVoid;0;200;0\r\n"
    (tmp_path / "palette.csv").write_text(rows, encoding="utf-8", newline="")
    truth = save_in_colour(tmp_path / "truth.png", two_squares(), [BLACK, RED, GREEN])
    result = semantic.evaluate(truth, [two_squares(1, 1)], palette=tmp_path / "palette.csv")
    assert (list(result.per_class), result["mIoU"]) == (["sky", "red car"], 1)
    result.save(tmp_path / "a.run")
    assert snellen.load(tmp_path / "a.run").to_dict() == result.to_dict()


def test_an_index_past_the_palette_does_not_take_its_last_colour(tmp_path):
    colours = [(10 * index, 0, 0) for index in range(19)]
    truth = save_with_palette(tmp_path / "truth.png", two_squares(1, 255), colours)
    greys = save_with_palette(
        tmp_path / "greys.png", MASK * 255, [[grey] * 3 for grey, *_ in colours]
    )
    predicted = two_squares(1, 1)
    assert semantic.evaluate(truth, [predicted])["mIoU"] == 1
    for true_side, options in (
        (truth, {"palette": dict(enumerate(colours))}),
        (greys, {"binary": True}),
        ([predicted], {"within": truth}),
    ):
        with pytest.raises(InputError, match="index 255, but its palette has only 19 colours"):
            semantic.evaluate(true_side, [predicted], **options)


def test_blended_colours_are_refused(tmp_path):
    picture = np.array([BLACK, RED], np.uint8)[MASK]
    picture[3, 2:14, 0] = np.arange(12) * 10 + 5
    path = save(tmp_path / "blended.png", picture)
    with pytest.raises(InputError, match="blends"):
        semantic.evaluate(path, path)


def test_labels_under_a_scaled_header(tmp_path):
    labels = np.stack([two_squares()] * 4, axis=2)
    truth = save_nifti(tmp_path / "truth.nii.gz", labels)
    scaled = save_nifti(tmp_path / "scaled.nii.gz", labels.astype(float), stored_as=np.uint8)
    assert overlap.evaluate(truth, scaled)["Dice"] == 1


@pytest.mark.parametrize("axis", range(3))
def test_an_axis_of_length_1_is_no_dimension(axis, tmp_path):
    spacing = np.insert([2.0, 0.5], axis, 7)
    truth, predicted = (
        save_nifti(tmp_path / f"{name}.nii", np.expand_dims(mask, axis), spacing=spacing)
        for name, mask in (("truth", MASK), ("predicted", MOVED))
    )
    expected = overlap.evaluate(MASK, MOVED, spacing=(2, 0.5)).metrics
    assert overlap.evaluate(truth, predicted).metrics == expected
    assert overlap.evaluate(truth, predicted, spacing=spacing).metrics == expected


def test_an_image_against_a_header_takes_the_only_way_that_fits(tmp_path):
    truth = save(tmp_path / "truth.png", MASK)
    for name, stored in (("xy.nii", MOVED.T), ("yx.nii", MOVED)):
        assert overlap.evaluate(truth, save_nifti(tmp_path / name, stored))["IoU"] == 0.6


@pytest.mark.parametrize("channels_last", [False, True])
def test_a_list_of_one_hot_arrays_is_read_as_the_batch(channels_last):
    truth = np.eye(3, dtype=np.uint8)[np.stack([two_squares()] * 2)]
    nothing = np.eye(3, dtype=np.uint8)[np.zeros((2, 20, 24), int)]
    batch = [np.moveaxis(side, -1, 1) for side in (truth, nothing)]
    items = [list(side) for side in ((truth, nothing) if channels_last else batch)]
    result = overlap.evaluate(*items, metrics=COUNTS)
    expected = overlap.evaluate(*batch, metrics=COUNTS)
    assert (result.per_class, result.signature) == (expected.per_class, expected.signature)
    assert result["Dice"] < 0.3


def test_a_volume_in_a_list_stays_a_volume():
    volume = np.stack([MASK] * 5)
    assert overlap.evaluate([volume], [volume]).per_class.keys() == {"1"}


def test_ignored_pixels_and_those_outside_the_mask_count_on_neither_side():
    truth, predicted = two_squares(1, 9), two_squares(1, 1)
    inside = two_squares(0, 1) == 0
    for result in (
        overlap.evaluate(truth, predicted, ignore=9),
        overlap.evaluate(truth, predicted, within=inside),
        overlap.evaluate(truth[None, None], np.stack([1 - predicted, predicted])[None], ignore=9),
    ):
        assert [result[name] for name in ("Dice", "HD", "specificity", "RVD")] == [1, 0, 1, 0]
    assert semantic.evaluate(truth, predicted, within=inside)["mIoU"] == 1
    other = semantic.evaluate(truth, predicted, within=np.roll(inside, 1, 0))
    assert other.signature != semantic.evaluate(truth, predicted, within=inside).signature


def test_regions_join_labels():
    result = overlap.evaluate(two_squares(1, 2), two_squares(2, 2), labels="whole=1+2,2")
    assert {name: row["IoU"] for name, row in result.per_class.items()} == {"2": 0.36, "whole": 1}
    same = overlap.evaluate(two_squares(1, 2), two_squares(2, 2), labels=[2, "whole=2+1"])
    assert same.signature == result.signature


def test_remaps_apply_at_once():
    swapped = semantic.evaluate(two_squares(), two_squares(2, 1), prediction_remap={1: 2, 2: 1})
    greys = semantic.evaluate(two_squares(63, 126), two_squares(), truth_remap="63=1,126=2")
    assert swapped["mIoU"] == greys["mIoU"] == 1
    assert swapped.signature == greys.signature


def test_panoptic_says_that_it_read_classes_and_signs_its_void():
    result = panoptic.evaluate(np.array([[0, 1, 2]]), np.array([[0, 2, 1]]))
    assert "as a class" in result.inferred[0]
    other = panoptic.evaluate(np.array([[0, 1, 2]]), np.array([[0, 2, 1]]), ignore=0)
    assert "ignore:0" in other.signature
    with pytest.raises(InputError, match="ignore: 255 against 0"):
        snellen.compare(result, other)


@pytest.mark.parametrize("task", [semantic, overlap, panoptic])
def test_the_fingerprint_covers_positions(task):
    truth = two_squares()
    result = task.evaluate(truth, truth)
    for same in (np.asfortranarray(truth), torch.tensor(truth), truth.astype(np.int64)):
        assert task.evaluate(same, same).signature == result.signature
    for other in (truth[::-1, ::-1], truth[::-1], truth[:, ::-1], np.roll(truth, 1, 0)):
        turned = task.evaluate(other, truth)
        assert turned.signature != result.signature
        with pytest.raises(InputError, match="truth: it differs"):
            snellen.compare(result, turned)


def test_a_0_255_truth_keeps_its_foreground_within_a_mask():
    inside = square(0, 0, 18)
    expected = semantic.evaluate(MASK, MOVED, within=inside).metrics
    assert semantic.evaluate(MASK * 255, MOVED * 255, within=inside).metrics == expected


@pytest.mark.parametrize("task", [semantic, overlap])
def test_pure_blue_is_not_the_label_255(task, tmp_path):
    colours = [BLACK, RED, (0, 0, 255)]
    truth = save_in_colour(tmp_path / "truth.png", two_squares(), colours)
    predicted = save_in_colour(tmp_path / "predicted.png", np.roll(two_squares(), 2, 1), colours)
    expected = task.evaluate(two_squares(), np.roll(two_squares(), 2, 1)).metrics
    assert task.evaluate(truth, predicted, ignore=255).metrics == pytest.approx(expected)


@pytest.mark.parametrize("task", [semantic, overlap])
def test_a_truth_threshold_leaves_hard_masks_as_they_are(task):
    for truth in ([MASK, MOVED], [MASK * 0.8, MOVED * 1.0], [MASK * 200, MOVED * 255]):
        result = task.evaluate(truth, [MASK, MOVED], truth_threshold=0.5)
        assert next(iter(result.metrics.values())) == 1
    scores = (MASK * 150 + np.arange(480).reshape(20, 24) % 90).astype(np.uint8)
    with pytest.raises(InputError, match="shades or scores"):
        task.evaluate(MASK, scores, truth_threshold=0.5)


@pytest.mark.parametrize("kind", [np.uint16, np.int64, np.float32])
def test_shades_are_cut_whatever_type_holds_them(kind):
    truth = MASK * 255
    truth[3, 4:12], truth[4, 4:12] = 3, 251
    assert overlap.evaluate(truth.astype(kind), MASK, threshold=0.5)["Dice"] == 1


def test_a_soft_truth_may_have_void():
    truth = np.where(two_squares() == 2, 255, MASK * 0.9)
    assert overlap.evaluate(truth, two_squares(1, 1) * 0.7, threshold=0.5, ignore=255)["Dice"] == 1


def test_a_softmax_gives_its_best_class_against_either_form_of_truth():
    one_hot = np.moveaxis(np.eye(3)[two_squares()], 2, 0)[None]
    for truth in (one_hot, two_squares()[None]):
        assert overlap.evaluate(truth, 0.3 + 0.1 * one_hot)["Dice"] == 1


def test_void_pixels_do_not_make_channels_a_volume():
    truth = np.moveaxis(np.eye(5, dtype=np.uint8)[two_squares()], 2, 0)
    truth[:, 0, 0] = 0
    nothing = np.moveaxis(np.eye(5, dtype=np.uint8)[0 * MASK], 2, 0)
    expected = overlap.evaluate(truth[None], nothing[None], metrics=COUNTS).metrics
    assert overlap.evaluate([truth], [nothing], metrics=COUNTS).metrics == expected
    with pytest.raises(InputError, match="others volumes"):
        overlap.evaluate([truth, np.stack([MASK] * 5)], [truth] * 2)


def test_scores_for_many_classes_rule_out_a_binary_truth():
    scores = np.moveaxis(np.eye(4)[0 * MASK], 2, 0)
    with pytest.warns(snellen.InputWarning, match="255 is ignored"):
        assert semantic.evaluate([MASK * 255], [scores])["mIoU"] == 1


def test_one_palette_truth_has_one_fingerprint(tmp_path):
    colours = [BLACK, RED, GREEN]
    truth = save_with_palette(tmp_path / "truth.png", two_squares(), colours)
    in_colour = save_in_colour(tmp_path / "rgb.png", two_squares(), colours)
    assert (
        semantic.evaluate(truth, truth).signature == semantic.evaluate(truth, in_colour).signature
    )


def test_row_numbers_saved_as_rgb_are_not_read_as_colours_in_some_files(tmp_path):
    for at, rows in enumerate((MASK, 0 * MASK)):
        save(tmp_path / f"{at}.png", np.dstack([rows] * 3))
    with pytest.raises(InputError, match="holds row numbers"):
        semantic.evaluate(tmp_path, tmp_path, palette={"a": RED, "b": GREEN, "void": BLACK})


@pytest.mark.parametrize("task", [semantic, panoptic, snellen.saliency])
def test_tasks_on_plain_images_refuse_a_header_that_they_would_not_honour(task, tmp_path):
    mask = square(1, 11, shape=(20, 20)) * 255
    with pytest.raises(InputError, match="NIfTI volume, which is not read"):
        task.evaluate(save(tmp_path / "a.png", mask), save_nifti(tmp_path / "a.nii", mask.T))


@pytest.mark.parametrize(
    ("name", "one", "other", "difference"),
    [
        ("truth_remap", {1: 2, 3: 4}, {2: 1}, "1=2,3=4 against 2=1"),
        (
            "palette",
            {"sky": (0, 0, 0), "road": (128, 64, 1)},
            {"sky": (0, 0, 0)},
            "sky 0 0 0,road 128 64 1 against sky 0 0 0",
        ),
    ],
)
def test_options_that_differ_are_shown_as_they_are_typed(name, one, other, difference):
    state = snellen.semantic.Evaluator(**{name: one}).state_dict()
    with pytest.raises(snellen.InputError, match=f"{name}: {difference}"):
        snellen.semantic.Evaluator(**{name: other}).load_state_dict(state)

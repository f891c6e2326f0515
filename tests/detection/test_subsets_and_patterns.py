"""``only_images``, and label folders that pair by affix or by pattern."""

import pytest

import snellen
from snellen.detection import Evaluator, evaluate
from tests.detection.small_sets import box, coco, corners, result, spaced, write

FILES = ["a.jpg", "b.jpg", "night/c.jpg", "d.jpg"]
TRUTH = coco(FILES)
# Images 1 and 3 are found, 2 has a false prediction, and 4 has none.
RESULTS = [result(1, 1, 0), result(2, 1, 9, score=0.1), result(3, 1, 2)]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arrays(key):
    target = {"image_id": key, "labels": [1], "boxes": [corners(key - 1)]}
    found = [each for each in RESULTS if each["image_id"] == key]
    boxes = [corners(key - 1 if each["bbox"] == box(key - 1) else 9) for each in found]
    scores = [each["score"] for each in found]
    return target, {"image_id": key, "labels": [1] * len(found), "boxes": boxes, "scores": scores}


@pytest.mark.parametrize("subset", ["1,3", [3, 1], "@ids.txt", "ids.txt", "names.txt", "a,c.jpg"])
def test_a_list_names_ids_or_files(subset):
    write({"ids.txt": "1\n3\n", "names.txt": "a.jpg\r\nimages/night/c.jpg\r\n"})
    scored = evaluate(TRUTH, RESULTS, only_images=subset)
    assert (scored["AP"], list(scored.tally.ids)) == (pytest.approx(1), [1, 3])
    assert "Scored 2 of the 4 in the ground truth." in scored.inferred


def test_predicted_is_the_images_that_results_or_files_name():
    assert list(evaluate(TRUTH, RESULTS, only_images="predicted").tally.ids) == [1, 2, 3]
    write({"out/a.txt": spaced("class_1", 0.9, *corners(0)), "out/d.txt": ""})
    scored = evaluate(TRUTH, "out", only_images="predicted")
    assert (scored["AR100"], list(scored.tally.ids)) == (0.5, [1, 4])
    with pytest.raises(snellen.InputError, match="leaves nothing to score"):
        evaluate(TRUTH, [], only_images="predicted")


def test_a_list_is_read_in_one_way_where_numbers_are_both_ids_and_stems():
    truth = coco(["2.jpg", "7.jpg", "9.jpg"])
    assert list(evaluate(truth, RESULTS, only_images=[2, 3]).tally.ids) == [2, 3]
    assert list(evaluate(truth, RESULTS, only_images=[2, 9]).tally.ids) == [1, 3]


@pytest.mark.parametrize("form", ["arrays", "held truth", "results", "whole"])
def test_evaluators_with_different_subsets_join(form):
    def fed(subset):
        held = TRUTH if form in ("held truth", "results") else None
        evaluator = Evaluator(truth=held, only_images=subset)
        if form == "whole":
            evaluator.update(TRUTH, RESULTS)
        for ids in [] if form == "whole" else [[1, 2], [3], [4]]:
            targets, outputs = zip(*map(arrays, ids), strict=True)
            if form == "results":
                evaluator.update([each for each in RESULTS if each["image_id"] in ids], ids=ids)
            else:
                evaluator.update(*([outputs] if held else [targets, outputs]))
        return evaluator

    first, second = fed([1] if form == "arrays" else ["a.jpg"]), fed([2, 4])
    assert first.compute()["AP"] == pytest.approx(1)
    joined = first.merge(second).compute()
    expected = evaluate(TRUTH, RESULTS, only_images=[1, 2, 4])
    assert (joined.metrics, joined.signature) == (expected.metrics, expected.signature)


def test_listed_images_that_never_come_are_refused():
    evaluator = Evaluator(only_images=[1, 5])
    evaluator.update(*([side] for side in arrays(1)))
    with pytest.raises(snellen.InputError, match="1 image that no batch had: 5"):
        evaluator.compute()
    with pytest.raises(snellen.InputError, match=r'has no image "e\.jpg"'):
        Evaluator(truth=TRUTH, only_images=["a.jpg", "e.jpg"])


def test_label_folders_pair_by_affix_and_by_pattern():
    for number in range(3):
        found = spaced("cat", 0.9, *corners(number))
        write({f"gt/im{number}.txt": spaced("cat", *corners(number))})
        write({f"one/im{number}_pred.txt": found, f"two/im{number}_new.txt": found})
        write({f"two/im{number}_old.txt": spaced("cat", 0.9, *corners(9))})
    by_affix = evaluate("gt", "one")
    assert by_affix["AP"] == pytest.approx(1)
    assert any("*_pred" in line for line in by_affix.inferred)
    with pytest.raises(snellen.InputError, match="in several ways"):
        evaluate("gt", "two")
    assert evaluate("gt/*.txt", "two/*_new.txt").signature == by_affix.signature
    assert evaluate("gt", "two/*_new.txt")["AP"] == pytest.approx(1)
    assert evaluate("gt", "two/*_old.*")["AP"] == 0

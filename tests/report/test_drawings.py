import math

import numpy as np
import pytest
import tifffile
from PIL import Image

import snellen
from snellen.core.explain.drawing import COLOURS, View
from snellen.formats.images.orientation import ORIENTATION_TAG
from snellen.report.photographs import PhotographFolder, open_photograph
from snellen.tasks import TASKS
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate
from tests.report.runs import demo_run, pets

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")

RED, BLUE = (255, 0, 0), (0, 0, 255)


def pixels_of(image, colour):
    return (np.asarray(image)[..., :3] == colour).all(axis=2)


def saved_maps(folder, truth, predicted):
    for name, pixels in (("t.tif", truth), ("p.tif", predicted)):
        tifffile.imwrite(folder / name, pixels.astype(np.uint8), photometric="minisblack")
    return folder / "t.tif", folder / "p.tif"


def save_sideways(path):
    """Upright it is 400 x 300, red on the left and blue on the right."""
    upright = Image.new("RGB", (400, 300), BLUE)
    upright.paste(RED, (0, 0, 200, 300))
    tags = Image.Exif()
    tags[ORIENTATION_TAG] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(path, exif=tags)


@pytest.mark.parametrize("task", TASKS)
def test_any_sample_of_any_task_is_drawn(task, tmp_path):
    result = demo_run(task, tmp_path)
    first, last = (result.draw(result.tally.ids[at], side=200) for at in (0, -1))
    assert first.mode == "RGB" and first.tobytes() != last.tobytes()
    for role in result.explainer.drawing(0).legend:
        assert pixels_of(first, COLOURS[role]).any()


def test_draw_takes_a_file_s_name_a_threshold_and_any_form_of_photograph(tmp_path):
    import torch

    result = pets()
    photograph = Image.new("RGB", (400, 300), RED)
    photograph.save(tmp_path / "photo2.png")
    expected = result.draw(2, tmp_path)
    assert pixels_of(expected, RED).mean() > 0.6
    pixels = np.array(photograph)
    tensor = torch.from_numpy(pixels / 255).permute(2, 0, 1)
    for images in (tmp_path / "photo2.png", photograph, pixels, tensor):
        assert result.draw("val/photo2.jpg", images) == expected
    strict = result.draw("2", tmp_path, threshold=0.85)
    assert (
        pixels_of(strict, COLOURS["false"]).sum() < pixels_of(expected, COLOURS["false"]).sum() / 5
    )


def test_draw_says_what_is_wrong(tmp_path):
    for arguments, words in (
        ({"id": 9}, "No sample has the id 9"),
        ({"id": 1, "images": tmp_path}, "No photograph of 1"),
        ({"id": 1, "images": tmp_path / "none"}, "neither a folder nor an image"),
        ({"id": 1, "images": np.zeros((3, 9, 9))}, "height x width x channels"),
        ({"id": 1, "only_class": "cow"}, 'no class "cow"'),
        ({"id": 1, "threshold": math.nan}, "threshold"),
        ({"id": 1, "side": 10**6}, "side"),
    ):
        with pytest.raises(snellen.InputError, match=words):
            pets().draw(**arguments)
    maps = [np.eye(4, dtype=int)]
    with pytest.raises(snellen.InputError, match="given as arrays"):
        snellen.semantic.evaluate(maps, maps).draw(0)


def test_a_photograph_is_turned_by_its_tag_unless_its_labels_are_not(tmp_path):
    save_sideways(tmp_path / "photo1.png")
    columns = pixels_of(pets().draw(1, tmp_path, side=400), RED).sum(axis=0)
    assert (columns[20:200] > 200).sum() > 170 and not columns[220:400].any()
    assert open_photograph(str(tmp_path / "photo1.png"), fits=(300, 400)).image.size == (300, 400)
    save_sideways(tmp_path / "large.jpg")
    draft = open_photograph(str(tmp_path / "large.jpg"), side=70)
    assert (draft.image.size, draft.size) == ((100, 75), (400, 300))


def test_photographs_of_one_stem_are_told_apart_by_their_folders(tmp_path):
    for name in ("day/b.png", "night/b.png", "seq2/img1/000007.jpg", "seq3/img1/000007.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    folder = PhotographFolder(tmp_path)
    assert folder.find("night/b") == str(tmp_path / "night/b.png")
    assert folder.find_frame("seq3/7") == str(tmp_path / "seq3/img1/000007.jpg")
    assert folder.find("dusk/b") is None and folder.find("b") is None

    truth, results = random_coco(2, "box")
    for image, name in zip(truth["images"], ("night/b.png", "day/b.png"), strict=False):
        image["file_name"] = name
    result = evaluate(truth, results)
    paths = folder.paths_of(result)
    assert paths[result.tally.positions[truth["images"][0]["id"]]] == str(tmp_path / "night/b.png")
    assert paths[result.tally.positions[truth["images"][1]["id"]]] == str(tmp_path / "day/b.png")

    (tmp_path / "night/b.png").unlink()
    day = result.tally.positions[truth["images"][1]["id"]]
    assert PhotographFolder(tmp_path).paths_of(result) == {day: str(tmp_path / "day/b.png")}
    night = result.tally.positions[truth["images"][0]["id"]]
    assert night not in PhotographFolder(tmp_path).paths_of(result, [night])


def test_a_frame_is_never_drawn_on_another_videos_photograph(tmp_path):
    path = tmp_path / "hall/img1/000007.jpg"
    path.parent.mkdir(parents=True)
    path.touch()
    assert PhotographFolder(tmp_path).find_frame("yard/7") is None
    assert PhotographFolder(path.parent).find_frame("hall/7") == str(path)
    assert PhotographFolder(tmp_path, is_of_one_sample=True).find_frame("gt/7") == str(path)
    (tmp_path / "8.jpg").touch()
    assert PhotographFolder(tmp_path, is_of_one_sample=True).find_frame("gt/7") is None
    assert PhotographFolder(tmp_path).find_frame("hall/7") == str(path)


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
def test_outlines_agree_with_the_counts_at_any_threshold(geometry):
    result = evaluate(*random_coco(2, geometry), geometry=geometry)
    outlines = [
        outline
        for sample in range(len(result.tally))
        for panel in result.explainer.drawing(sample, View(threshold=-math.inf)).panels
        for outline in panel.outlines
        if outline.shape == "polygon"
    ]
    for threshold in (0.0, 0.5):
        taken = [(o.side, o.role) for o in outlines if o.score is not None and o.score >= threshold]
        counts = snellen.threshold(result, at=threshold).metrics
        assert taken.count(("truth", "right")) == taken.count(("prediction", "right"))
        assert taken.count(("prediction", "right")) == counts["TP"] > 0
        assert taken.count(("prediction", "false")) == counts["FP"]


def test_a_volume_has_every_slice_and_each_label_its_own_worst(tmp_path):
    truth = np.zeros((20, 24, 6), int)
    truth[2:12, 2:12, 1], truth[14:18, 14:18, 4] = 1, 2
    result = snellen.overlap.evaluate(*saved_maps(tmp_path, truth, np.roll(truth, 1, axis=0)))
    draw = result.explainer.drawing
    assert draw(0).position[:3] == ("slice", 1, 6)
    assert draw(0, View(only_class="2")).position.index == 4
    assert list(draw(0, View(position=4)).class_key) == ["2"]
    errors = draw(0).panels[2].layer
    pixels = [pixels_of(errors, COLOURS[role]).sum() for role in ("right", "missed", "false")]
    assert pixels == [90, 10, 10]
    with pytest.raises(snellen.InputError, match="from 0 to 5"):
        result.draw(0, position=6)


def test_the_class_key_has_the_layer_s_colours_at_any_resolution(tmp_path):
    truth = np.repeat([0, 1, 1, 2], 500).reshape(2, 1000).repeat(50, axis=0)
    result = snellen.semantic.evaluate(*saved_maps(tmp_path, truth, truth[::-1]))
    for side, width in ((None, 1000), (250, 250)):
        drawing = result.explainer.drawing(0, View(side))
        panel = drawing.panels[0]
        assert (panel.size, panel.layer.shape[1]) == ((1000, 100), width)
        assert tuple(panel.layer[-1, -1, :3]) == drawing.class_key["2"]
        for tag in panel.outlines:
            x, y = tag.points[0].astype(int)
            assert str(truth[y, x]) == tag.label


def test_panoptic_marks_the_pixels_that_a_match_loses(tmp_path):
    truth = np.repeat([1, 2], 50).reshape(10, 10)
    predicted = np.repeat([1, 2], [60, 40]).reshape(10, 10)
    result = snellen.panoptic.evaluate(
        *saved_maps(tmp_path, truth, predicted), map_values="classes"
    )
    drawing = result.explainer.drawing(0)
    assert result["RQ"] == 1 and [tag.label for tag in drawing.panels[0].outlines] == ["1", "2"]
    assert pixels_of(drawing.panels[2].layer, COLOURS["edge"]).sum(axis=1)[5] == 10
    assert pixels_of(drawing.panels[2].layer, COLOURS["right"]).sum() == 90


def test_postscript_under_an_image_s_name_is_not_decoded(tmp_path, monkeypatch):
    """Pillow would start Ghostscript to decode it."""
    Image.new("RGB", (4, 4)).save(tmp_path / "photo.png", format="EPS")
    monkeypatch.setattr("PIL.EpsImagePlugin.EpsImageFile.load", lambda *_: pytest.fail("decoded"))
    assert open_photograph(str(tmp_path / "photo.png")) is None


def squares(shift, dtype=np.uint8):
    maps = np.zeros((2, 48, 64), dtype)
    maps[:, 4:20, 4 + shift : 20 + shift] = 1
    maps[1, 26:44, 30 : 50 + shift] = 2
    return maps


def with_instances(maps):
    return np.stack([maps, maps], axis=-1)


AS_ARRAYS = {
    "semantic": squares,
    "instances": squares,
    "overlap": squares,
    "panoptic": lambda shift: with_instances(squares(shift)),
    "saliency": lambda shift: (squares(shift) > 0).astype(np.uint8) * 255,
    "restoration": lambda shift: squares(shift) * 100,
}


@pytest.mark.parametrize("task", AS_ARRAYS)
def test_arrays_are_drawn_as_their_files_are(task, tmp_path):
    truth, predicted, other = (list(AS_ARRAYS[task](shift)) for shift in (0, 3, 5))
    for side, maps in (("truth", truth), ("predicted", predicted)):
        (tmp_path / side).mkdir()
        for key, each in enumerate(maps):
            np.save(tmp_path / side / f"{key}.npy", each)
    evaluate = getattr(snellen, task).evaluate
    expected = evaluate(tmp_path / "truth", tmp_path / "predicted").draw(1, side=100)
    result = evaluate(truth, predicted)
    assert result.draw(1, truth=truth[1], prediction=predicted[1], side=100) == expected
    if task not in ("semantic", "instances", "panoptic"):  # whose drawings use only the arrays
        return
    for wrong in ((truth[0], predicted[1]), (truth[1], other[1])):
        with pytest.raises(snellen.InputError, match="not the arrays that were scored"):
            result.draw(1, truth=wrong[0], prediction=wrong[1])


def test_a_training_loop_s_tensors_of_scores_are_drawn():
    import torch

    truth, predicted = (torch.from_numpy(squares(shift, np.int64)) for shift in (0, 3))
    scores = torch.nn.functional.one_hot(predicted, 3).permute(0, 3, 1, 2).float()
    evaluator = snellen.semantic.Evaluator(classes=3)
    evaluator.update(truth, scores, ids=["a", "b"])
    result = evaluator.compute()
    from_scores = result.draw("b", truth=truth[1], prediction=scores[1])
    evaluator.reset()
    evaluator.update(truth, predicted, ids=["a", "b"])
    assert from_scores == evaluator.compute().draw("b", truth=truth[1], prediction=predicted[1])
    with pytest.raises(snellen.InputError, match="both"):
        result.draw("b", truth=truth[1])
    with pytest.raises(snellen.InputError, match="draws without"):
        pets().draw(2, truth=truth[1], prediction=predicted[1])

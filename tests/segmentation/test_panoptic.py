import json

import numpy as np
import pytest
from cityscapesscripts.evaluation import evalPanopticSemanticLabeling as reference
from PIL import Image
from scipy import ndimage

import snellen
from snellen.formats.images.maps import picture_of
from snellen.formats.images.pixel_values import ids_of, write_png
from snellen.panoptic import Evaluator, evaluate, merge
from tests.segmentation.maps import blocks, disturbed

pytestmark = pytest.mark.kernels
CATEGORIES = [{"id": key, "name": f"c{key}", "isthing": int(key > 8)} for key in (7, 8, 24, 26)]
IDS = [7, 0, 8, 24, 26, 24000, 24001, 24002, 26000, 26001]  # as Cityscapes writes them


def write_scenes(folder, seed):
    """COCO panoptic files and Cityscapes' folders of the same scenes. Returns the maps."""
    rng = np.random.default_rng(seed)
    truth = [blocks(rng, (40, 50), IDS) for _ in range(4)]
    sides = {"truth": truth, "own": [disturbed(rng, ids, IDS) for ids in truth]}
    for side, maps in sides.items():
        annotations = []
        for name in (side, f"{side}-ids"):
            (folder / name).mkdir()
        for image, ids in enumerate(maps):
            write_png(str(folder / side / f"{image}.png"), ids)
            Image.fromarray(ids.astype(np.uint16)).save(
                folder / f"{side}-ids" / f"a_1_{image}_instanceIds.png"
            )
            segments = [
                {
                    "id": key,
                    "category_id": key // 1000 or key,
                    "area": area,
                    "iscrowd": int(key in (24, 26)),
                }
                for key, area in np.transpose(np.unique(ids, return_counts=True)).tolist()
                if key
            ]
            annotations.append(
                {"image_id": image, "file_name": f"{image}.png", "segments_info": segments}
            )
        (folder / f"{side}.json").write_text(
            json.dumps({"annotations": annotations, "categories": CATEGORIES})
        )
    return sides.values()


@pytest.mark.parametrize("seed", range(20))
def test_every_form_equals_cityscapes_copy_of_panopticapi(seed, tmp_path):
    maps, files = write_scenes(tmp_path, seed), [tmp_path / "truth.json", tmp_path / "own.json"]
    pairs = list(zip(*(json.loads(file.read_text())["annotations"] for file in files), strict=True))
    categories = {category["id"]: category for category in CATEGORIES}
    counts = reference.pq_compute_single_core(
        0, pairs, tmp_path / "truth", tmp_path / "own", categories
    )
    found = counts.pq_average(categories, None)[0]
    result = evaluate(*files)
    assert [result[n] for n in ("PQ", "SQ", "RQ")] == pytest.approx(
        [found[n] for n in ("pq", "sq", "rq")], abs=1e-12
    )
    assert result.curves["PQ_by_threshold"][[10, 5]] == pytest.approx(
        [result["PQ"], evaluate(*files, iou=0.25)["PQ"]]
    )
    flaws = result.tables["flaws"]
    assert all(
        sum(row[k] for row in flaws) == sum(row[k] for row in result.per_class.values())
        for k in ("FN", "FP")
    )

    folders = evaluate(tmp_path / "truth-ids", tmp_path / "own-ids", protocol="cityscapes")
    evaluator = Evaluator(things=[24, 26], ignore=0)
    for ids in zip(*maps, strict=True):
        evaluator.update(
            *(
                np.stack([np.where(m < 1000, m, m // 1000), np.where(m < 1000, -1, m % 1000)], -1)
                for m in ids
            )
        )
    assert folders.metrics == pytest.approx(result.metrics) == evaluator.compute().metrics


def test_below_a_half_the_matching_with_the_largest_total_iou_is_taken():
    """Taking the best pair first, with its IoU of 0.4, would leave the other two unmatched."""
    truth = np.array([[1] * 7 + [2] * 3])
    predicted = np.array([[1] * 3 + [2] * 7])
    sides = [np.dstack([np.ones_like(ids), ids]) for ids in (truth, predicted)]
    result = evaluate(*sides, iou=0.2)
    assert (result["RQ"], result["SQ"]) == (1, pytest.approx(3 / 7))


def test_the_ids_of_objects_are_sent_to_instances():
    truth = np.arange(5).repeat(4)[None].repeat(6, 0)
    predicted = np.array([0, 4, 3, 1, 2])[truth]
    for options in ({}, {"map_values": "instances"}):
        with pytest.raises(snellen.InputError, match="use snellen instances"):
            evaluate(truth, predicted, **options)
    assert snellen.instances.evaluate(truth, predicted)["PQ"] == 1


def test_void_beside_other_classes_is_no_binary_mask():
    assert evaluate(np.array([[0, 0, 255, 255]]), np.array([[0, 0, 3, 3]]))["PQ"] == 1
    assert evaluate(np.array([[0, 255]]), np.array([[0, 255]]), ignore=7)["PQ"] == 1


def test_a_turned_map_is_scored_and_drawn_as_displayed(tmp_path):
    classes = np.arange(4, dtype=np.uint8).repeat(6)[None].repeat(10, 0)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(classes)).save(tmp_path / "t.png", exif=exif)
    Image.fromarray(classes).save(tmp_path / "p.png")
    result = evaluate(tmp_path / "t.png", tmp_path / "p.png")
    assert result["PQ"] == 1
    assert [panel.size for panel in result.explainer.drawing(0).panels] == [(24, 10)] * 3


@pytest.mark.parametrize("seed", range(10))
def test_boundary_iou_by_erosion(seed):
    rng = np.random.default_rng(seed)
    truth = blocks(rng, (120, 160), [1, 2, 3, 255], 6)
    own = disturbed(rng, truth, [1, 2, 3])
    rows = evaluate(truth, own, geometry="boundary", iou=0).per_class
    for label, row in rows.items():
        masks = [side == int(label) for side in (truth, own)]
        bands = [mask & ~ndimage.binary_erosion(mask, np.ones((3, 3)), 4) for mask in masks]
        least = min(
            (a & b).sum() / max(((a | b) & (truth != 255)).sum(), 1) for a, b in (masks, bands)
        )
        assert (row["SQ"] or 0) == pytest.approx(least)


def test_flaws_and_fragments():
    truth = np.array([[1] * 10 + [2] * 10 + [3] * 10 + [4] * 70])
    own = np.array([[1] * 5 + [255] * 5 + [5] * 10 + [3] * 2 + [255] * 8 + [4] * 69 + [6]])
    result = evaluate(truth, own)
    assert [(row["FN"], row["FP"]) for row in result.tables["flaws"]] == [
        (1, 1),
        (1, 1),
        (1, 1),
        (0, 1),
    ]
    assert result["mIoU"] == pytest.approx(snellen.semantic.evaluate(truth, own)["mIoU"])
    assert result["PQ_stuff"] == result["PQ"] and result["PQ_things"] is None


def test_agreement(tmp_path, command):
    write_scenes(tmp_path, 0)
    first, second = tmp_path / "truth.json", tmp_path / "own.json"
    results = json.loads(command("agreement", first, second, "--model", first, "--json")[1])
    assert results["B_on_A"]["metrics"] == evaluate(first, second).metrics
    assert (
        results["model_on_B"]["metrics"]
        == results["A_on_B"]["metrics"]
        == evaluate(second, first).metrics
    )
    assert "PQ_things" in command("agreement", first, second)[1]


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_agreement_takes_the_keywords_of_evaluate(tmp_path):
    write_scenes(tmp_path, 0)
    first, second = tmp_path / "truth.json", tmp_path / "own.json"
    agreement = snellen.panoptic.agreement
    assert agreement.__kwdefaults__ == snellen.panoptic.evaluate.__kwdefaults__
    assert list(agreement(first, second)) == ["B_on_A", "A_on_B"]
    results = agreement(first, second, first, iou=0.75)
    assert results["model_on_B"].metrics == evaluate(second, first, iou=0.75).metrics


def test_things_win_and_nothing_is_overwritten(tmp_path):
    def box(label, left, right, score=1):
        outline = [left, 0, right, 0, right, 10, left, 10]
        return {"image_id": 1, "category_id": label, "segmentation": [outline], "score": score}

    instances = [box(24, 4, 14, 0.8), box(26, 0, 8, 0.9), box(24, 1, 9, 0.7), box(24, 20, 25, 0.1)]
    images = {"images": [{"id": 1, "height": 10, "width": 30}], "categories": CATEGORIES}
    options = {"images": images, "output": tmp_path / "out.json", "min_stuff_area": 50}
    merged = merge(instances, [box(7, 0, 26), box(8, 26, 30), box(24, 0, 30)], **options)
    segments = merged["annotations"][0]["segments_info"]
    assert [(s["category_id"], s["area"]) for s in segments] == [(26, 80), (24, 60), (7, 120)]
    assert evaluate(options["output"], options["output"])["PQ"] == 1
    with pytest.raises(snellen.InputError, match="must be a new"):
        merge(instances, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [("merged", ""), ("merged-loose", "--min-score 0.3 --max-overlap 0.8 --min-stuff-area 0")],
)
def test_the_merge_equals_panopticapis(name, options, public_data, command, tmp_path, monkeypatch):
    def segments(stem):
        with open(f"{stem}.json") as file:
            for image in json.load(file)["annotations"]:
                ids = picture_of(f"{stem}/{image['file_name']}", "", ids_of).values & 0xFFFFFF
                for segment in image["segments_info"]:
                    yield (
                        image["image_id"],
                        segment["category_id"],
                        (ids == segment["id"]).tobytes(),
                    )

    monkeypatch.chdir(public_data / "panoptic" / "merge")
    inputs = ["instances.json", "semantic.json", "--images", "images.json", *options.split()]
    assert command("panoptic-merge", *inputs, "-o", tmp_path / "out.json")[0] == 0
    assert sorted(segments(tmp_path / "out")) == sorted(segments(name))


def test_cityscapes_ids_in_arrays():
    assert (
        evaluate(np.array([[26001, 7]]), np.array([[26005, 7]]), protocol="cityscapes")["PQ"] == 1
    )


def test_things_without_instances_are_refused():
    with pytest.raises(snellen.InputError, match="no instance ids"):
        evaluate(np.ones((2, 4, 4), int), np.ones((2, 4, 4), int), things=[1])

import functools
import http.server
import json
import threading

import numpy as np
import pytest

import snellen.pycocotools as ours
from tests.detection.generated import random_coco
from tests.dropin.both import GEOMETRIES, LIBRARIES, finished, indexed, same, scored

pytestmark = pytest.mark.kernels
INDEXES = ("dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs")


def test_queries(saved):
    def moves(library, truth):
        truth["info"] = {"year": 2014}
        for category in truth["categories"]:
            category["supercategory"] = "odd" if category["id"] % 2 else "even"
        coco = library.coco.COCO(str(saved("t.json", truth)))
        image, other = (truth["annotations"][row]["image_id"] for row in (0, 5))
        coco.info()
        return [
            coco.getImgIds(),
            coco.getCatIds(supNms=["odd"], catIds=[1, 3, 44]),
            coco.getCatIds(catNms="class 44"),
            coco.loadCats(3),
            coco.loadImgs([image])[0] is coco.dataset["images"][coco.getImgIds().index(image)],
            coco.loadImgs(np.int64(image)),
            coco.getImgIds(catIds=[1, 3]),
            coco.getImgIds([image, other], 1),
            coco.getAnnIds(),
            coco.getAnnIds([other, image, 123456], [1, 44]),
            coco.getAnnIds(image, iscrowd=False),
            coco.getAnnIds(areaRng=[1024, 9216]),
            coco.loadAnns(np.array([2, 1])),
            coco.anns[1] is coco.dataset["annotations"][0],
            [(coco.annToRLE(one), coco.annToMask(one)) for one in coco.anns.values()],
            [getattr(coco, name) for name in INDEXES],
            coco.imgToAnns["absent"],
        ]

    same(moves, random_coco(1, "mask")[0])


@pytest.mark.parametrize("kind", GEOMETRIES)
@pytest.mark.parametrize("form", ["list", "file", "file with more", "file of integers"])
def test_loaded_results(kind, form, saved):
    def moves(library, truth, results):
        if form == "file with more":
            results[3]["track"] = [1, {"a": None}]
        if form == "file of integers":
            results[3]["score"] = 1
        loaded = indexed(library, truth).loadRes(
            results if form == "list" else str(saved("r.json", results))
        )
        types = [type(one["score"]) for one in loaded.dataset["annotations"]]
        shared = (
            loaded.dataset["annotations"] is results,
            loaded.dataset["images"][0] is truth["images"][0],
        )
        return [getattr(loaded, name) for name in INDEXES], results, types, shared

    same(moves, *random_coco(1, GEOMETRIES[kind]))


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_a_long_list_gets_its_rectangles_when_they_are_needed(kind, monkeypatch):
    monkeypatch.setattr("snellen.pycocotools.coco.MOST_RECTANGLES_AT_ONCE", 3)

    def moves(library, truth, results):
        coco = indexed(library, truth)
        found = coco.loadRes(
            [{"bbox": [9, 9, 40, 40], **r} for r in results if r.pop("segmentation")]
        )
        return finished(scored(library, coco, found, kind)), found.anns

    same(moves, *random_coco(1, "mask"))


def test_results_as_an_array():
    def moves(library, truth, results):
        table = np.array(
            [[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in results]
        )
        coco = indexed(library, truth)
        outcome = finished(scored(library, coco, coco.loadRes(table), "bbox"))
        return outcome, coco.loadRes(table).anns, coco.loadNumpyAnnotations(table)

    same(moves, *random_coco(1))


def test_captions():
    def moves(library, truth):
        captions = [{"image_id": truth["images"][1]["id"], "caption": "a cat"}]
        loaded = indexed(library, truth).loadRes(captions)
        loaded.showAnns(captions)
        return [getattr(loaded, name) for name in INDEXES]

    same(moves, random_coco(1)[0])


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_errors_that_callers_catch(library, saved, tmp_path):
    truth, results = random_coco(1)
    coco = library.coco.COCO(str(saved("t.json", truth)))
    stray = [results[0] | {"image_id": 123456}]
    (tmp_path / "cut.json").write_text("[{")
    for given, error in [
        ([], IndexError),
        (str(saved("empty.json", [])), IndexError),
        (stray, AssertionError),
        ([results[0], results[1] | {"bbox": []}], IndexError),
        ([results[0] | {"bbox": [1, 2, 3]}], IndexError),
        (str(saved("stray.json", stray)), AssertionError),
        (str(saved("object.json", truth)), AssertionError),
        (str(tmp_path / "absent.json"), FileNotFoundError),
        (str(tmp_path / "cut.json"), json.JSONDecodeError),
    ]:
        with pytest.raises(error):
            coco.loadRes(given)
    with pytest.raises(AssertionError):
        library.coco.COCO(str(saved("list.json", results)))


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_empty_segmentation_is_an_index_error(library):
    truth, results = random_coco(1, "mask")
    truth["annotations"][0]["segmentation"] = []
    coco = indexed(library, truth)
    with pytest.raises(IndexError):
        scored(library, coco, coco.loadRes(results), "segm")


@pytest.mark.parametrize("touched", [False, True])
def test_results_keep_the_data_set_as_it_was(touched, saved):
    def moves(library, truth, results):
        class Early(library.coco.COCO):
            def __init__(self, path):
                self.anns, self._index = {}, {}
                super().__init__(path)

        coco = Early(str(saved("t.json", truth)))
        count = len(coco.anns) if touched else None
        found = coco.loadRes(str(saved("r.json", results)))
        coco.cats[1]["name"] = "changed"
        coco.dataset["images"].clear()
        return count, found.cats, found.imgs, len(coco.anns)

    same(moves, *random_coco(1))


def test_plain_evaluation_builds_no_annotations(saved):
    truth, results = random_coco(1, "mask")
    coco = ours.COCO(saved("t.json", truth))
    found = coco.loadRes(saved("r.json", results))
    assert coco.loadCats(coco.getCatIds()) and coco.loadImgs(coco.getImgIds())
    finished(scored(ours, coco, found, "segm"))
    assert not {"dataset", "anns"} & {*vars(coco), *vars(found)}


def test_drawing():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    truth, _ = random_coco(1, "mask")
    truth["categories"][0]["skeleton"] = [[1, 2], [2, 3]]
    polygon = {"segmentation": [[1, 1, 9, 1, 9, 9]], "bbox": [1, 1, 8, 8], "category_id": 3}
    pose = polygon | {"keypoints": [1, 1, 2, 5, 5, 1, 0, 0, 0]}
    rle = next(one for one in truth["annotations"] if isinstance(one["segmentation"], dict))
    indexed(ours, truth).showAnns([pose, rle], draw_bbox=True)
    axes = pyplot.gca()
    assert (len(axes.patches), len(axes.images), len(axes.lines)) == (3, 1, 1)
    pyplot.close()


def test_downloading(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.jpg").write_bytes(b"pixels")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.jpg"
        images = [{"id": 1, "file_name": "b.jpg", "coco_url": url}]
        images += [{"id": 2, "file_name": "../c.jpg", "coco_url": url}]
        coco = indexed(ours, {"images": images})
        coco.download(tmp_path / "out", [1])
        with pytest.raises(ValueError, match="outside"):
            coco.download(tmp_path / "out")
    assert (tmp_path / "out" / "b.jpg").read_bytes() == b"pixels"

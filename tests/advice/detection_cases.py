"""Refusals of detection and of text regions."""

import pickle
from pathlib import Path

from snellen.detection.inputs.classes import COCO_IDS
from tests.advice.case import Case
from tests.detection.small_sets import (
    SIZE,
    box,
    coco,
    corners,
    region,
    result,
    spaced,
    voc,
    write,
    yolo_line,
)

NAMES = [f"image_{n}.jpg" for n in range(30)]
LISTING_ORDER = sorted(f"{n}.jpg" for n in range(1, 31))
NUMERALS = "0\n1\n10\n11\n2\n3\n4\n5\n6\n7\n8\n9\n"
JSON, FOLDERS = "detection t.json p.json", "detection t p"
ULTRALYTICS = "detection t p.json --images i"
PERFECT = {"AP": 1}


def results_with(change):
    write(
        {"t.json": coco(NAMES), "p.json": [result(n + 1, 1, n, bbox=change(n)) for n in range(30)]}
    )


def corners_as_results():
    results_with(corners)


def centres_as_results():
    results_with(lambda n: [box(n)[0] + 24, box(n)[1] + 18, 48, 36])


def fractions_as_results():
    results_with(lambda n: [value / side for value, side in zip(box(n), SIZE * 2, strict=True)])


def corners_as_coco_truth():
    results_with(box)
    truth = coco(NAMES)
    for number, annotation in enumerate(truth["annotations"]):
        annotation["bbox"] = corners(number)
    write({"t.json": truth})


def sides_in_true_text_files():
    write({"t/a.txt": spaced("cat", *box(7)), "p/a.txt": spaced("cat", 1, *corners(7))})


def sides_in_predicted_text_files():
    write({"t/a.txt": spaced("cat", *corners(7)), "p/a.txt": spaced("cat", 1, *box(7))})


def stems_as_ids():
    results = [result(int(name[:-4]), 1, n) for n, name in enumerate(LISTING_ORDER)]
    write({"t.json": coco(LISTING_ORDER), "p.json": results})


def file_names_that_contradict_ids():
    results = [result(30 - n, 1, n, file_name=name) for n, name in enumerate(NAMES)]
    write({"t.json": coco(NAMES), "p.json": results})


def yolo_truth(indexes, category_ids):
    write({f"t/a{n}.txt": yolo_line(index, n) for n, index in enumerate(indexes)})
    write({f"i/a{n}.png": SIZE for n in range(len(indexes))})
    write({"p.json": [result(f"a{n}", key, n) for n, key in enumerate(category_ids)]})


def coco_ids_below_80():
    indexes = [0, 0, 0, 2, 15, 16, 56]
    yolo_truth(indexes, [COCO_IDS[index] for index in indexes])


def indexes_without_class_0():
    yolo_truth([1, 2, 3], [1, 2, 3])


def indexes_with_class_0():
    yolo_truth([0, 1, 2], [0, 1, 2])


def counting(first):
    results = [result(n + 1, n % 3 + first, n) for n in range(30)]
    write({"t.json": coco(NAMES, (10, 20, 30)), "p.json": results})


def categories_counted_from_1():
    counting(1)


def categories_counted_from_0():
    counting(0)


def shifted_text_files(true_first, predicted_first):
    for n in range(30):
        write({f"t/{n}.txt": yolo_line(n % 5 + true_first, n)})
        write({f"p/{n}.txt": yolo_line(n % 5 + predicted_first, n, 0.9)})


def classes_one_too_high():
    shifted_text_files(0, 1)


def classes_one_too_low():
    shifted_text_files(1, 0)


def classes_in_another_language():
    for n in range(30):
        write(
            {f"t/{n}.txt": spaced("cat", *corners(n)), f"p/{n}.txt": spaced("chat", 1, *corners(n))}
        )


def numerals_in_predictions():
    write({"t/a.xml": voc(10, 0), "p/a.txt": spaced(10, 1, *corners(0)), "c.txt": NUMERALS})


def numerals_in_the_truth():
    write({"t/a.txt": spaced(10, *corners(0)), "p/a.txt": yolo_line(2, 0, 1), "c.txt": NUMERALS})
    write({"i/a.png": SIZE})


def one_class_spelt_in_two_ways():
    write({"t/a.xml": voc("dog", 0), "t/b.xml": voc("Dog", 1)})
    write({"p/a.txt": spaced("dog", 1, *corners(0)), "p/b.txt": spaced("dog", 1, *corners(1))})


def blank_line_among_classes():
    write({"t/a.xml": voc("dog", 0), "p/a.txt": yolo_line(1, 0, 1), "c.txt": "cat\n\ndog\n"})


def wrong_size_in_xml():
    write({"t/a.xml": voc("cat", 7, (480, 640)), "p/a.txt": yolo_line(0, 7, 1), "c.txt": "cat"})
    write({"i/a.png": SIZE})


def resized_images():
    write({"t/a.xml": voc("cat", 7), "p/a.txt": yolo_line(0, 7, 1), "c.txt": "cat"})
    write({"i/a.png": (320, 240)})


def polygon_like_a_pose():
    line = "0 .5 .5 .2 .2 .4 .4 .6 .4 .6 .6"
    write({"t/a.txt": line, "p/a.txt": "0 .4 .4 .4 .4 .9"})


def polygons_in_fractions():
    truth = coco(NAMES[:1])
    truth["annotations"][0]["segmentation"] = [[64, 48, 128, 48, 128, 144]]
    polygons = [[0.1, 0.1, 0.2, 0.1, 0.2, 0.3]]
    write({"t.json": truth, "p.json": [result(1, 1, 0, segmentation=polygons)]})


def xml_beside_text():
    write({"t/a.xml": voc("cat", 0), "t/notes.txt": "", "p/a.txt": spaced("cat", 1, *corners(0))})


def root_of_a_data_set():
    write({"t/train/a.txt": yolo_line(0, 0), "t/val/b.txt": yolo_line(0, 1)})
    write({"p/b.txt": yolo_line(0, 1, 1)})


def keep_only_the_split():
    Path("t").rename("root")
    Path("root/val").rename("t")


def pickled_results():
    results_with(box)
    Path("p.json").write_bytes(pickle.dumps([]))


def save_as_json():
    results_with(box)


def label_studio_tasks(**second_annotation):
    value = {"x": 10, "y": 10, "width": 20, "height": 20, "rectanglelabels": ["cat"]}
    shape = {"type": "rectanglelabels", "original_width": 100, "original_height": 100}
    annotations = [{"result": []}, {"result": [shape | {"value": value}], **second_annotation}]
    tasks = [{"data": {"image": "a.jpg"}, "annotations": annotations}]
    write({"t.json": tasks, "p/a.txt": "cat 0.9 10 10 30 30"})


def two_labellers():
    label_studio_tasks()


def mark_the_truth():
    label_studio_tasks(ground_truth=True)


def points_as_y_then_x():
    write({"t/a.txt": region(3), "p/a.txt": region(3, "", swapped=True)})


def confidence_before_text():
    write({"t/a.txt": region(3, "2,400"), "p/a.txt": region(3, "0.98,2,400")})


def confidence_after_text():
    write({"t/a.txt": region(3), "p/a.txt": region(3, "word,0.98")})


def polygons_as_quadrilaterals():
    line = "0,0,50,0,99,0,99,20,50,20,0,20"
    write({"t/a.txt": f"{line},word", "p/a.txt": line})


CASES = [
    Case(one_class_spelt_in_two_ways, FOLDERS, "others have", "--truth-ids name", {"AP": 0.5}),
    Case(
        one_class_spelt_in_two_ways,
        FOLDERS,
        "others have",
        "use one spelling",
        PERFECT,
        lambda: write({"t/b.xml": voc("dog", 1)}),
    ),
    Case(corners_as_results, JSON, "are corners", "--box-format xyxy", PERFECT),
    Case(centres_as_results, JSON, "are centre x", "--box-format cxcywh", PERFECT),
    Case(fractions_as_results, JSON, "in fractions", "--normalized", PERFECT),
    Case(corners_as_coco_truth, JSON, "look like corners", "--truth-box-format xyxy", PERFECT),
    Case(sides_in_true_text_files, FOLDERS, "negative side", "--truth-box-format xywh", PERFECT),
    Case(
        sides_in_predicted_text_files,
        FOLDERS,
        "negative side",
        "--box-format xywh --truth-box-format xyxy",
        PERFECT,
    ),
    Case(stems_as_ids, JSON, "as a file name without its extension", "--pair-by name", PERFECT),
    Case(file_names_that_contradict_ids, JSON, "is another image", "--pair-by name", PERFECT),
    Case(file_names_that_contradict_ids, JSON, "is another image", "--pair-by id", {"AP": 0}),
    Case(coco_ids_below_80, ULTRALYTICS, "fit better", "--prediction-ids coco", PERFECT),
    Case(indexes_without_class_0, ULTRALYTICS, "fit better", "--prediction-ids index", PERFECT),
    Case(indexes_without_class_0, ULTRALYTICS, "fit better", "--prediction-ids index+1", {"AP": 0}),
    Case(indexes_with_class_0, ULTRALYTICS, "its class is 0", "--prediction-ids index", PERFECT),
    Case(categories_counted_from_1, JSON, "not among", "--prediction-ids index+1", PERFECT),
    Case(categories_counted_from_0, JSON, "not among", "--prediction-ids index", PERFECT),
    Case(classes_one_too_high, FOLDERS, "fit better", "--prediction-ids index+1", PERFECT),
    Case(classes_one_too_low, FOLDERS, "fit better", "--prediction-ids index-1", PERFECT),
    Case(
        classes_in_another_language, FOLDERS, "have no class in common", "--class-agnostic", PERFECT
    ),
    Case(
        classes_in_another_language,
        FOLDERS,
        "have no class in common",
        "--prediction-ids name",
        {"AP": 0},
    ),
    Case(
        numerals_in_predictions,
        f"{FOLDERS} --classes c.txt",
        "may be the name",
        "--prediction-ids name",
        PERFECT,
    ),
    Case(
        numerals_in_the_truth,
        f"{FOLDERS} --classes c.txt --images i",
        "may be the name",
        "--truth-ids name",
        PERFECT,
    ),
    Case(
        blank_line_among_classes,
        f"{FOLDERS} --classes c.txt",
        "line 2: it is blank",
        "Remove the line",
        PERFECT,
        lambda: write({"c.txt": "cat\ndog\n"}),
    ),
    Case(
        wrong_size_in_xml,
        f"{FOLDERS} --classes c.txt --images i",
        "says 480 x 640",
        "--sizes-from images",
        PERFECT,
    ),
    Case(
        resized_images,
        f"{FOLDERS} --classes c.txt --images i",
        "says 640 x 480",
        "--sizes-from truth",
        PERFECT,
    ),
    Case(
        polygon_like_a_pose, FOLDERS, "looks like a pose", "--truth-format yolo-polygons", PERFECT
    ),
    Case(polygons_in_fractions, f"{JSON} --geometry mask", "in fractions", "--normalized", PERFECT),
    Case(xml_beside_text, FOLDERS, "both .xml and .txt", "--truth-format voc", PERFECT),
    Case(
        root_of_a_data_set,
        FOLDERS,
        "training image",
        "Give the subfolder",
        PERFECT,
        keep_only_the_split,
    ),
    Case(
        two_labellers,
        "detection t.json p",
        "any of them could be the ground truth",
        'Set "ground_truth" on just one',
        PERFECT,
        mark_the_truth,
    ),
    Case(pickled_results, JSON, "is a pickle", "COCO's .json", PERFECT, save_as_json),
    Case(
        points_as_y_then_x,
        "text-detection t p --protocol totaltext",
        "better as y,x",
        "--point-order yx",
        {"Hmean": 1},
    ),
    Case(
        confidence_before_text,
        "text-spotting t p",
        "confidence",
        "--confidence first",
        {"Hmean": 1},
    ),
    Case(
        confidence_after_text, "text-spotting t p", "confidence", "--confidence last", {"Hmean": 1}
    ),
    Case(
        polygons_as_quadrilaterals,
        "text-detection t p",
        "more numbers after",
        "--polygons",
        {"Hmean": 1},
    ),
]

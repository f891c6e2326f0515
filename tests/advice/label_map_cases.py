"""Refusals of semantic, overlap and panoptic."""

from pathlib import Path

import numpy as np

from tests.advice.case import Case
from tests.segmentation.files import (
    BLACK,
    GREEN,
    RED,
    save,
    save_in_colour,
    save_nifti,
    save_with_palette,
    square,
    two_squares,
)

MASK = square()
SEMANTIC, OVERLAP = "semantic truth.png predicted.png", "overlap truth.png predicted.png"
SEMANTIC_ONE, OVERLAP_ONE = {"mIoU": 1}, {"Dice": 1}


def pair(name, truth, predicted):
    def write():
        save("truth.png", truth)
        save("predicted.png", predicted)

    write.__name__ = name
    return write


def shaded(mask):
    shades = mask * 255
    shades[3, 4:12], shades[4, 4:12] = 3, 251
    return shades


SCORES = (MASK * 150 + np.arange(480).reshape(20, 24) % 90).astype(np.uint8)
STRIPES = np.repeat(np.arange(5, dtype=np.uint8), 4)[None].repeat(6, 0)
greys = pair("greys", two_squares(128, 255), two_squares(128, 0))
white_truth = pair("white_truth", two_squares(255, 255), two_squares(1, 2))
white_prediction = pair("white_prediction", two_squares(2, 2), two_squares(255, 255))
void = pair("void", two_squares(1, 255), two_squares(1, 1))
void_and_white = pair("void_and_white", two_squares(1, 255), two_squares(255, 255))
visible_greys = pair("visible_greys", two_squares(63, 126), two_squares())
shades = pair("shades", shaded(MASK), MASK)
scores = pair("scores", MASK, SCORES)
labels = pair("labels", two_squares(1, 1), two_squares())
void_and_scores = pair("void_and_scores", two_squares(1, 255), SCORES)
shifted = pair("shifted", STRIPES + 1, STRIPES)
instance_ids = pair("instance_ids", STRIPES, np.array([0, 4, 3, 1, 2], np.uint8)[STRIPES])
two_classes = pair("two_classes", MASK * 255, MASK)
deep_white = pair("deep_white", MASK.astype(np.uint16) * 65535, MASK)
classes = pair("classes", STRIPES, STRIPES)


def faint_mask_among_shades():
    for name, truth in (("a", shaded(MASK)), ("b", MASK * 20)):
        save(f"truth/{name}.png", truth)
        save(f"out/{name}.png", (truth > 127).astype(np.uint8))


def two_whites():
    for name, white in (("a", 1), ("b", 255)):
        save(f"truth/{name}.png", MASK)
        save(f"out/{name}.png", MASK * white)


def two_true_whites():
    for name, white in (("a", 1), ("b", 255)):
        save(f"truth/{name}.png", MASK * white)
        save(f"out/{name}.png", MASK)


def voc_colours():
    save_in_colour("truth.png", two_squares(), [BLACK, RED, (224, 224, 192)])
    save_in_colour("predicted.png", MASK, [BLACK, RED])


def same_indexes_in_other_colours():
    save_with_palette("truth.png", two_squares(), [BLACK, RED, GREEN])
    save_with_palette("predicted.png", two_squares(), [BLACK, GREEN, RED])


def index_without_a_colour():
    colours = [BLACK, *((200, green, 0) for green in range(18))]
    save_with_palette("truth.png", two_squares(1, 255), colours)
    save_with_palette("predicted.png", two_squares(1, 1), colours)


def background_last():
    other_colours()
    save_in_colour("predicted.png", square(left=6), [BLACK, RED])
    Path("colours.txt").write_text("polyp 200 0 0\nbackground 0 0 0\n")


def put_the_background_first():
    Path("colours.txt").write_text("background 0 0 0\npolyp 200 0 0\n")


def soft_bytes():
    np.save("truth.npy", MASK * 199.0 + 0.5)
    np.save("predicted.npy", MASK)


def jpeg():
    save("truth.jpg", MASK * 255, quality=90)
    save("predicted.png", MASK)


def colours_against_numbers():
    save_in_colour("truth.png", two_squares(), [BLACK, RED, GREEN])
    save("predicted.png", two_squares())


def name_the_colours():
    Path("FILE").write_text("0 0 0 background\n200 0 0 red\n0 200 0 green\n")


def colours_with_a_palette():
    colours_against_numbers()
    name_the_colours()


def other_colours():
    save_in_colour("truth.png", MASK, [BLACK, RED])
    save_in_colour("predicted.png", MASK, [BLACK, GREEN])


def black_last():
    save_with_palette("truth.png", 1 - MASK, [RED, BLACK])
    save_with_palette("predicted.png", 1 - square(left=6), [RED, BLACK])


def origins():
    save_nifti("truth.nii", np.stack([MASK] * 3, 2))
    save_nifti("predicted.nii", np.stack([MASK] * 3, 2), origin=(50, 0, 0))


def lost_spacing():
    save_nifti("truth.nii", np.stack([MASK] * 3, 2), spacing=(1, 2, 3))
    save_nifti("predicted.nii", np.stack([MASK] * 3, 2))


def square_image_and_header():
    save("truth.png", square(1, 11, shape=(20, 20)))
    save_nifti("xy.nii", square(1, 11, shape=(20, 20)).T)
    save_nifti("yx.nii", square(1, 11, shape=(20, 20)))


def logits():
    np.save("truth.npy", two_squares())
    one_hot = np.moveaxis(np.eye(3)[two_squares()], 2, 0)
    np.save("softmax.npy", one_hot * 4 + 1.5)
    np.save("sigmoid.npy", one_hot * 4 - 1.5)
    np.save("one.npy", np.where(two_squares() > 0, 2.5, -2.5))


def thin_array():
    np.save("a.npy", np.stack([MASK, MASK]))


def missing_prediction():
    for path in ("truth/a.png", "truth/b.png", "out/a.png"):
        save(path, MASK)


GREYS_AS_CLASSES = {"mIoU": (380 / 416 + 1 + 0) / 3}
CUT = " --threshold 0.5"
NIFTI, FOLDERS = "overlap truth.nii predicted.nii", "overlap truth out"
PANOPTIC = "panoptic truth.png predicted.png"
CASES = [
    Case(greys, SEMANTIC, "evenly spaced", "--ignore none", GREYS_AS_CLASSES),
    Case(greys, SEMANTIC, "evenly spaced", "--ignore 255", SEMANTIC_ONE),
    Case(white_truth, SEMANTIC, "only 0 and 255", "--binary", SEMANTIC_ONE),
    Case(white_truth, OVERLAP, "none could match", "--binary", OVERLAP_ONE),
    Case(white_prediction, SEMANTIC, "only 0 and 255", "--prediction-remap 255=2", SEMANTIC_ONE),
    Case(white_prediction, SEMANTIC, "only 0 and 255", "--binary", SEMANTIC_ONE),
    Case(white_prediction, OVERLAP, "none could match", "--binary", OVERLAP_ONE),
    Case(void, OVERLAP, "may be void", "--ignore 255", OVERLAP_ONE),
    Case(two_classes, SEMANTIC + " --classes 2", "only the background", "--binary", SEMANTIC_ONE),
    Case(
        two_true_whites,
        "semantic truth out",
        "both seem to mark its foreground",
        "--binary",
        SEMANTIC_ONE,
    ),
    Case(deep_white, SEMANTIC, "none could match", "--binary", SEMANTIC_ONE),
    Case(deep_white, OVERLAP, "none could match", "--binary", OVERLAP_ONE),
    Case(voc_colours, SEMANTIC, "PASCAL VOC", "--ignore '#e0e0c0'", SEMANTIC_ONE),
    Case(voc_colours, OVERLAP, "PASCAL VOC", "--ignore '#e0e0c0'", OVERLAP_ONE),
    Case(
        same_indexes_in_other_colours,
        SEMANTIC,
        "different colours",
        "--palette indexes",
        SEMANTIC_ONE,
    ),
    Case(
        index_without_a_colour,
        SEMANTIC + " --palette colours",
        "has only 19 colours",
        "--palette indexes",
        SEMANTIC_ONE,
    ),
    Case(
        background_last,
        OVERLAP + " --palette colours.txt",
        "would be scored as the background",
        "Put the background's row first.",
        {"IoU": 0.6},
        put_the_background_first,
    ),
    Case(
        soft_bytes,
        "overlap truth.npy predicted.npy",
        "soft",
        "--truth-threshold 99.75",
        OVERLAP_ONE,
    ),
    Case(void, OVERLAP, "may be void", "--binary", OVERLAP_ONE),
    Case(void, OVERLAP, "may be void", "--labels 1,255", {"IoU": 0.32}),
    Case(void_and_white, OVERLAP, "may be void", "--ignore 255", OVERLAP_ONE),
    Case(void_and_white, SEMANTIC, "only 0 and 255", "--prediction-remap 255=1", SEMANTIC_ONE),
    Case(two_whites, "semantic truth out", "both 1 and 255", "--binary", SEMANTIC_ONE),
    Case(two_whites, FOLDERS, "truth is binary", "--binary", OVERLAP_ONE),
    Case(visible_greys, SEMANTIC, "none could match", "--truth-remap 63=1,126=2", SEMANTIC_ONE),
    Case(visible_greys, OVERLAP, "none could match", "--truth-remap 63=1,126=2", OVERLAP_ONE),
    Case(shades, SEMANTIC, "shades or scores", "--threshold 0.5", SEMANTIC_ONE),
    Case(shades, OVERLAP, "shades or scores", "--threshold 0.5", OVERLAP_ONE),
    Case(scores, SEMANTIC, "shades or scores", "--threshold 0.5", SEMANTIC_ONE),
    Case(scores, OVERLAP, "shades or scores", "--threshold 0.5", OVERLAP_ONE),
    Case(labels, OVERLAP + CUT, "leaves no foreground", "--binary", OVERLAP_ONE),
    Case(void_and_scores, OVERLAP + CUT, "may be void", "--ignore 255", OVERLAP_ONE),
    Case(void_and_scores, SEMANTIC + CUT, "may be void", "--ignore 255", SEMANTIC_ONE),
    Case(faint_mask_among_shades, FOLDERS + CUT, "shades", "--truth-threshold 0.5", OVERLAP_ONE),
    Case(shifted, SEMANTIC, "one lower", "--prediction-remap 0=1,1=2,2=3,3=4,4=5", SEMANTIC_ONE),
    Case(shifted, SEMANTIC, "one lower", "--prediction-remap 0=0", {"mIoU": 0}),
    Case(jpeg, "overlap truth.jpg predicted.png", "JPEG", "--threshold 0.5", OVERLAP_ONE),
    Case(colours_with_a_palette, SEMANTIC, "is RGB", "--palette FILE", SEMANTIC_ONE),
    Case(colours_with_a_palette, OVERLAP, "is RGB", "--palette FILE", OVERLAP_ONE),
    Case(colours_against_numbers, OVERLAP, "is RGB", "--binary", OVERLAP_ONE),
    Case(other_colours, OVERLAP, "no colour in common", "--binary", OVERLAP_ONE),
    Case(other_colours, SEMANTIC, "no colour in common", "--binary", SEMANTIC_ONE),
    Case(black_last, OVERLAP, "palette", "--palette colours", {"IoU": 0.6}),
    Case(black_last, OVERLAP, "palette", "--palette indexes", {"IoU": 400 / 432}),
    Case(black_last, OVERLAP + " --binary", "black at index 1", "--palette colours", {"IoU": 0.6}),
    Case(origins, NIFTI, "origin", "--ignore-origin", OVERLAP_ONE),
    Case(lost_spacing, NIFTI, "spacing", "--spacing 1,2,3", OVERLAP_ONE),
    *(
        Case(
            square_image_and_header,
            f"overlap truth.png {order}.nii",
            "transposed",
            f"--header-axes {order}",
            OVERLAP_ONE,
        )
        for order in ("xy", "yx")
    ),
    Case(logits, "overlap truth.npy softmax.npy", "logits", "--argmax", OVERLAP_ONE),
    Case(logits, "overlap truth.npy sigmoid.npy", "logits", "--threshold 0", OVERLAP_ONE),
    Case(logits, "overlap truth.npy one.npy", "logits", "--threshold 0", OVERLAP_ONE),
    Case(thin_array, "overlap a.npy a.npy", "channels", "--spacing 1,1", {"BoundaryIoU": 1}),
    Case(thin_array, "overlap a.npy a.npy", "volume", "--spacing 1,1,1", {"BoundaryIoU": None}),
    Case(missing_prediction, FOLDERS, "no prediction", "--only-images predicted", OVERLAP_ONE),
    Case(instance_ids, PANOPTIC, "ids of objects", "--map-values classes", {"PQ": 0.2}),
    Case(classes, PANOPTIC + " --things 1", "no instance ids", "--map-values classes", {"PQ": 1}),
]

"""Refusals of a data.yaml and of YOLO's poses."""

from pathlib import Path

from PIL import Image

from tests.advice.case import Case
from tests.detection.small_sets import write

BOX = "0 .5 .5 .2 .2"
POSE = f"{BOX} .4 .4 .6 .4 .6 .6"
RUN = "detection data.yaml run"
PERFECT = {"AP": 1}


def data_set(entries, line):
    write(
        {
            "data.yaml": f"names: [cat]\n{entries}\n",
            "labels/a.txt": line,
            "run/labels/a.txt": f"{line} .9",
        }
    )
    Path("images").mkdir(exist_ok=True)
    Image.new("L", (100, 50)).save("images/a.png")


def only_a_test_split():
    data_set("test: images", BOX)


def poses_without_sigmas():
    data_set("val: images\nkpt_shape: [3, 2]", POSE)


def add_sigmas():
    write({"data.yaml": Path("data.yaml").read_text() + "kpt_oks_sigmas: [.1, .1, .1]\n"})


def pose_like_a_polygon():
    write({"t/a.txt": POSE, "p/a.txt": f"{POSE} .9"})


CASES = [
    Case(only_a_test_split, RUN, 'no split "val"', "--split test", PERFECT),
    Case(
        poses_without_sigmas,
        f"{RUN} --geometry keypoints",
        "3 keypoints",
        "kpt_oks_sigmas",
        PERFECT,
        add_sigmas,
    ),
    Case(
        pose_like_a_polygon,
        "detection t p",
        "looks like a pose",
        "--truth-format yolo-poses",
        PERFECT,
    ),
]

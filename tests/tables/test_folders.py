"""Class folders, and folders of texts."""

import numpy as np
import pandas as pd
import pytest

from snellen import InputError, classification, text_recognition

# In ImageFolder's order, where a folder's own files come before those of its subfolders.
IMAGES = ["cat/10.png", "cat/9.png", "cat/0/z.jpg", "cat-b/k.png", "dog/a.JPG"]
LABELS = [0, 0, 0, 1, 2]


@pytest.fixture
def folder(tmp_path):
    for name in [*IMAGES, "dog/notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def test_class_folders_are_sorted_as_image_folder_sorts_them(folder):
    stems = ["10", "9", "z", "k", "a"]
    for predictions in (
        LABELS,
        np.eye(3)[LABELS],
        pd.DataFrame(np.eye(3)[LABELS]),
        dict(zip(stems[::-1], LABELS[::-1], strict=True)),
        pd.DataFrame({"path": [f"C:\\val\\{name}" for name in IMAGES], "label": LABELS})[::-1],
    ):
        result = classification.evaluate(folder, predictions)
        assert result["top1"] == 1 and list(result.per_class) == ["cat", "cat-b", "dog"]
        assert "notes.txt" in result.inferred[0]


def test_a_model_may_know_more_classes_than_there_are_folders(folder):
    scores = np.eye(4)[[3, 3, 3, 1, 0]]
    with pytest.raises(InputError, match="--classes"):
        classification.evaluate(folder, scores)
    assert (
        classification.evaluate(folder, scores, classes=["dog", "cat-b", "owl", "cat"])["top1"] == 1
    )


def test_a_page_is_a_file(tmp_path):
    for side, text in (("truth", b"\xef\xbb\xbfone two\r\nthree"), ("read", b"one  two three\n")):
        (tmp_path / side).mkdir()
        (tmp_path / side / "p1.txt").write_bytes(text)
    sides = tmp_path / "truth", tmp_path / "read"
    exact = text_recognition.evaluate(*sides)
    assert (exact["CER"], exact["WER"]) == (2 / 13, 0)
    assert text_recognition.evaluate(*sides, protocol="page")["CER"] == 0
    (tmp_path / "truth" / "p2.txt").touch()
    with pytest.raises(InputError, match="p2"):
        text_recognition.evaluate(*sides)


@pytest.mark.parametrize("space", "\u00a0\u3000\u2009\t\n")
def test_every_kind_of_space_splits_words(space):
    assert text_recognition.evaluate([f"a{space}b"], ["a b"])["WER"] == 0

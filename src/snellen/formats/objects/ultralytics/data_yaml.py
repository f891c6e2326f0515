"""What a data.yaml says. Its "download" entry is never followed."""

import math
import os

from snellen.core.errors import InputError, listed
from snellen.core.ids import Id, as_ids
from snellen.core.options import option_flag
from snellen.formats.class_names import names_in_yaml, read_yaml
from snellen.formats.source import FilePath
from snellen.formats.text_files import is_number

SPLITS = ("train", "val", "test", "minival")
NO_VALUE: tuple[object, ...] = ("", "~", "null", "Null", "NULL", [])
MOST_CLASSES = 100_000  # that "nc" may ask for without naming them
MOST_KEYPOINTS = 10_000


class DataYaml:
    """Every scalar in it is text. Each entry is checked when it is asked for."""

    def __init__(self, path: FilePath) -> None:
        self.path = os.fspath(path)
        content = read_yaml(path)
        if not isinstance(content, dict):
            raise InputError(
                f"{self.path} is not a data.yaml.", 'It needs the entries "val" and "names".'
            )
        self._entries = {key: value for key, value in content.items() if value not in NO_VALUE}
        if "validation" in self._entries:
            self._entries.setdefault("val", self._entries["validation"])

    @property
    def root(self) -> str:
        """The entry "path"; empty if there is none."""
        root = self._entries.get("path", "")
        if not isinstance(root, str):
            raise self._wrong("path", "one folder")
        return root

    def paths_of(self, split: str) -> list[str]:
        """The folders and lists of a split's images, as they are written."""
        if split not in self._entries:
            others = [name for name in SPLITS if name in self._entries]
            advice = "Name the folder of its images, as in val: images/val."
            if others:
                advice = f"It has {listed(others)}. Choose with {option_flag('split', others[-1])}."
            raise InputError(f'{self.path} has no split "{split}".', advice)
        value = self._entries[split]
        paths = value if isinstance(value, list) else [value]
        if not all(isinstance(path, str) for path in paths):
            raise self._wrong(split, "a folder, a text file that lists images, or a list of those")
        return paths

    @property
    def names(self) -> dict[Id, str]:
        """By index. Where only "nc" is given, Ultralytics calls them class_0 and so on."""
        count = self._whole_numbers("nc", "the number of classes")
        if "names" not in self._entries and count:
            if count[0] > MOST_CLASSES:
                raise self._wrong("nc", f"at most {MOST_CLASSES:,}")
            return {index: f"class_{index}" for index in range(count[0])}
        written = names_in_yaml(self._entries, self.path)
        names: dict[Id, str] = dict(enumerate(written))
        if isinstance(written, dict):
            names = dict(zip(as_ids(written), written.values(), strict=True))
        if not all(type(key) is int for key in names):
            raise self._wrong("names", "a list, or have an index before each name")
        if count and count != [len(names)]:
            raise self._wrong("nc", f'{len(names):,}, the number of "names"')
        return names

    @property
    def keypoint_shape(self) -> tuple[int, int] | None:
        """The count of keypoints, and of numbers for each."""
        expected = f"[keypoints, 2] or [keypoints, 3], with at most {MOST_KEYPOINTS:,} keypoints"
        shape = self._whole_numbers("kpt_shape", expected)
        if not shape:
            return None
        if len(shape) != 2 or shape[1] not in (2, 3) or shape[0] > MOST_KEYPOINTS:
            raise self._wrong("kpt_shape", expected)
        return shape[0], shape[1]

    @property
    def sigmas(self) -> tuple[float, ...] | None:
        """The entry "kpt_oks_sigmas"."""
        expected = 'a list with a positive number for each keypoint of "kpt_shape"'
        sigmas, shape = self._positive_numbers("kpt_oks_sigmas", expected), self.keypoint_shape
        if sigmas and (shape is None or len(sigmas) != shape[0]):
            raise self._wrong("kpt_oks_sigmas", expected)
        return tuple(sigmas) or None

    def _positive_numbers(self, key: str, expected: str) -> list[float]:
        value = self._entries.get(key, [])
        texts = value if isinstance(value, list) else [value]
        for text in texts:
            if not (isinstance(text, str) and is_number(text) and 0 < float(text) < math.inf):
                raise self._wrong(key, expected)
        return list(map(float, texts))

    def _whole_numbers(self, key: str, expected: str) -> list[int]:
        numbers = self._positive_numbers(key, expected)
        if not all(number.is_integer() for number in numbers):
            raise self._wrong(key, expected)
        return list(map(int, numbers))

    def _wrong(self, key: str, expected: str) -> InputError:
        return InputError(f'{self.path}: "{key}" must be {expected}.')

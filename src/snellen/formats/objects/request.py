"""What every detection reader is given."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.formats.class_names import read_class_names
from snellen.formats.folders import Folder
from snellen.formats.objects.annotations import Catalog, ShapeKind

if TYPE_CHECKING:
    from snellen.formats.objects.lines.text_lines import LabelLines

NAMES_FILE = "classes.txt"  # which labelling tools leave among the labels


@dataclass(eq=False, repr=False)
class ReadRequest:
    """One side's input, and what is wanted of it."""

    given: Any  # a path or a pattern; for COCO, also the parsed JSON
    is_prediction: bool
    shape: ShapeKind
    workers: Workers
    format_name: str | None = None  # if the user named one
    box_format_is_stated: bool = False  # as something that YOLO's numbers are not
    exempt_flag: str = "crowd"  # the flag on true objects that scoring honours
    find_repeats: bool = False  # mark the lines that a YOLO file repeats
    true_catalog: Catalog | None = None  # for predictions that need their images' sizes
    keypoint_count: int = 0  # that are scored
    keypoint_shape: tuple[int, int] | None = None  # see ``Catalog``
    folder: Folder = field(init=False)  # for the formats that are folders
    _names_files: list[str] = field(init=False, default_factory=list)

    @property
    def source(self) -> str:
        """The path, for messages."""
        return str(os.fspath(self.given))

    @property
    def noun(self) -> str:
        """What a row is called in messages."""
        return "prediction" if self.is_prediction else "object"

    def format_flag(self, name: str) -> str:
        """The option that names this side's format."""
        return option_flag("prediction_format" if self.is_prediction else "truth_format", name)

    def require_boxes(self, content: str = "holds boxes") -> None:
        """Refuse to read masks or poses from a format that has none."""
        if self.shape not in ("box", "rotated"):
            raise InputError(f"{self.source} {content}, so it has no {self.shape} to score.")

    def take_files(self, folder: Folder) -> None:
        """Hold a folder's label files, apart from any lists of class names among them."""
        keys = [key for key, path in folder.paths.items() if _is_names_file(path)]
        self._names_files = [folder.paths.pop(key) for key in keys]
        self.folder = folder

    @cached_property
    def lines(self) -> "LabelLines":
        """The lines of a folder of text files, read once for the tests and the reader."""
        from snellen.formats.objects.lines.text_lines import LabelLines

        return LabelLines(self.source, self.folder.paths, self.is_prediction, self.workers)

    def names_for(self, classes: list[Id]) -> dict[Id, str] | None:
        """The names in the folder's ``classes.txt``, if it has one and the classes are numbers."""
        if not self._names_files or not all(type(key) is int for key in classes):
            return None
        first, *others = self._names_files
        names = read_class_names(first)
        for other in others:
            if read_class_names(other) != names:
                raise InputError(
                    f"{first} and {other} list different classes.",
                    "Give every subfolder the same indexes, or score each on its own.",
                )
        return dict(enumerate(names))


def _is_names_file(path: str) -> bool:
    return path.lower().endswith(NAMES_FILE) and os.path.basename(path).lower() == NAMES_FILE

"""The forms of input that the public functions take. A tensor is an ``ArrayLike``."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from snellen.formats.source import FilePath


class DataFrame(Protocol):
    """One of pandas, or of a library like it."""

    @property
    def columns(self) -> Iterable[object]: ...


class CocoApi(Protocol):
    """A ``COCO`` object: ours, or that of pycocotools."""

    @property
    def dataset(self) -> Mapping[str, Any]: ...


class SupervisionDetections(Protocol):
    """One image's objects."""

    @property
    def xyxy(self) -> object: ...


class UltralyticsResults(Protocol):
    """One image's predictions."""

    @property
    def orig_shape(self) -> object: ...


OnePicture: TypeAlias = FilePath | ArrayLike
# A file, a folder or a pattern; one array or a batch; a list; or a dictionary by id.
Pictures: TypeAlias = OnePicture | Sequence[OnePicture] | Mapping[Any, OnePicture]
# The same, or COCO's panoptic JSON as a dictionary.
Segmentations: TypeAlias = Pictures | Mapping[str, Any]
ImageObjects: TypeAlias = Mapping[Any, Any] | SupervisionDetections | UltralyticsResults
# A file or a folder, COCO data, a table of boxes, or one item for each image.
TrueObjects: TypeAlias = FilePath | CocoApi | DataFrame | ImageObjects | Iterable[ImageObjects]
PredictedObjects: TypeAlias = TrueObjects | ArrayLike
# A value, or a row of values, for each sample.
RowValues: TypeAlias = FilePath | ArrayLike | Mapping[Any, Any] | DataFrame
Region: TypeAlias = ArrayLike | Mapping[str, Any]
TextRegions: TypeAlias = FilePath | Sequence[Sequence[Region]] | Mapping[Any, Sequence[Region]]
# One frame's boxes with their ids. A dictionary has ``boxes`` (corners) and ``ids``.
FrameTracks: TypeAlias = Mapping[str, Any] | SupervisionDetections | UltralyticsResults
# A file, rows as in a MOTChallenge file, a table of them, or a list of frames.
OneSequence: TypeAlias = FilePath | ArrayLike | DataFrame | Sequence[FrameTracks]
# That, or a folder, a list, or a dictionary by name.
Tracks: TypeAlias = OneSequence | Sequence[OneSequence] | Mapping[Any, OneSequence]

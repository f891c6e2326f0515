"""The forms of input that the public functions take. A tensor is an ``ArrayLike``."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from snellen.formats.source import FilePath


class DataFrame(Protocol):
    """One of pandas, or of a library like it."""

    @property
    def columns(self) -> Iterable[object]: ...


OnePicture: TypeAlias = FilePath | ArrayLike
# A file, a folder or a pattern; one array or a batch; a list; or a dictionary by id.
Pictures: TypeAlias = OnePicture | Sequence[OnePicture] | Mapping[Any, OnePicture]
# The same, or COCO's panoptic JSON as a dictionary.
Segmentations: TypeAlias = Pictures | Mapping[str, Any]
# A file or a folder, a COCO dictionary, or a list of dictionaries.
TrueObjects: TypeAlias = FilePath | Mapping[Any, Any] | Sequence[Mapping[str, Any]]
PredictedObjects: TypeAlias = TrueObjects | ArrayLike
# A value, or a row of values, for each sample.
RowValues: TypeAlias = FilePath | ArrayLike | Mapping[Any, Any] | DataFrame
Region: TypeAlias = ArrayLike | Mapping[str, Any]
TextRegions: TypeAlias = FilePath | Sequence[Sequence[Region]] | Mapping[Any, Sequence[Region]]

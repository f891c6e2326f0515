"""MetaImage volumes (.mha and .mhd), which SimpleITK reads once they have been checked.

It would follow a header to any file, and return values from data that is short or damaged.
"""

import math
import os
import re
import zlib
from types import ModuleType
from typing import IO, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError
from snellen.formats.images.decoded import data_file_of, limit_voxels, too_short

MOST_HEADER_LINES = 10_000
LONGEST_LINE = 1 << 16
PIECE = 1 << 14  # compressed bytes that are inflated at once
PLACING_FIELDS = {"TransformMatrix", "Rotation", "Orientation", "Offset", "Position", "Origin"}
VALUE_BYTES = {"CHAR": 1, "SHORT": 2, "INT": 4, "LONG": 4, "FLOAT": 4, "LONG_LONG": 8, "DOUBLE": 8}


class MetaImage(NamedTuple):
    """Axes are in the header's order, and places are left, posterior and superior."""

    values: Array
    spacing: tuple[float, ...]
    steps: Floats  # each axis's direction
    origin: Floats
    is_placed: bool  # the header gives a direction or an origin


def read_metaimage(path: str) -> MetaImage:
    """Damage is a ValueError or an OSError."""
    with open(path, "rb") as file:
        fields = _header_fields(file)
        _verify_data(path, fields, file.tell())
    itk = _import_simple_itk(path)
    try:
        image = itk.ReadImage(path, imageIO="MetaImageIO")
    except RuntimeError:
        raise ValueError("it is not a valid MetaImage.") from None
    axes = image.GetDimension()
    return MetaImage(
        itk.GetArrayFromImage(image).T,
        tuple(image.GetSpacing()),
        np.array(image.GetDirection()).reshape(axes, axes).T,
        np.array(image.GetOrigin()),
        not PLACING_FIELDS.isdisjoint(fields),
    )


def _import_simple_itk(path: str) -> ModuleType:
    try:
        import SimpleITK
    except ImportError:
        cause = f"{path} is a MetaImage volume, which needs an optional package."
        raise InputError(cause, "Install it: pip install 'snellen[metaimage]'") from None
    return SimpleITK


def _header_fields(file: IO[bytes]) -> dict[str, str]:
    """The header ends with the field ElementDataFile."""
    fields = {}
    for _ in range(MOST_HEADER_LINES):
        line = os.fsdecode(file.readline(LONGEST_LINE))
        match = re.fullmatch(r"([^=:]*)[=:][=:\s]*(.*)", line.strip())
        if match is None:
            if line.strip():
                raise ValueError("its header has a line that is not a field.")
            continue
        key = match[1].strip()
        fields[key] = match[2]
        if key == "ElementDataFile":
            return fields
    raise ValueError("its header has no ElementDataFile.")


def _verify_data(path: str, fields: dict[str, str], header_end: int) -> None:
    named = fields["ElementDataFile"]
    if named.startswith("LIST") or "%" in named:
        cause = f"{path} keeps its slices in several files, which is not supported."
        raise InputError(cause, "Save it as one .mha file.")
    if named in ("LOCAL", "Local", "local"):
        data_path, start = path, header_end
    else:
        data_path, start = data_file_of(path, named), 0
    skipped = int(fields.get("HeaderSize", 0))
    if skipped > 0:
        start = skipped

    shape = [int(length) for length in fields.get("DimSize", "").split()]
    shape.append(int(fields.get("ElementNumberOfChannels", 1)))
    value_type = re.sub(r"^MET_U?|_ARRAY$", "", fields.get("ElementType", ""))
    if len(shape) < 3 or min(shape) < 1 or value_type not in VALUE_BYTES:
        raise ValueError("its header has no valid DimSize and ElementType.")
    limit_voxels(shape, path)
    wanted = math.prod(shape) * VALUE_BYTES[value_type]

    if _is_true(fields.get("CompressedData", "False")):
        stored = _inflated_length(data_path, start, wanted, fields.get("CompressedDataSize"))
    else:
        stored = os.path.getsize(data_path) - start
        if not _is_true(fields.get("BinaryData", "True")):  # text, of a digit a value at least
            wanted = math.prod(shape)
            stored = min(stored, wanted)
    if stored < wanted:
        raise too_short(wanted)
    if stored > wanted + 2 and skipped != -1:  # a line ending may follow; -1 skips any header
        raise ValueError("it holds more values than its header gives.")


def _is_true(text: str) -> bool:
    return text.startswith(("T", "t", "1"))


def _inflated_length(path: str, start: int, wanted: int, stated_size: str | None) -> int:
    """Inflate the data without keeping it, which verifies its checksum."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # zlib or gzip
    length = 0
    with open(path, "rb") as file:
        file.seek(start)
        while not inflater.eof and length <= wanted + 2:
            piece = file.read(PIECE)
            if not piece:
                raise too_short(wanted)
            length += len(inflater.decompress(piece))
        size = file.tell() - start - len(inflater.unused_data)
    if inflater.eof and stated_size is not None and 0 < int(stated_size) < size:
        raise ValueError("its CompressedDataSize is too small.")
    return length

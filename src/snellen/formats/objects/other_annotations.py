"""Name annotation formats that are not read, so that a sound file is not called broken."""

import contextlib
import itertools
import os
import re
from collections.abc import Collection, Iterator

from snellen.core.errors import InputError
from snellen.formats.source import FilePath

HEAD = 1 << 16  # bytes that are looked at
FILES_TRIED = 5  # of a folder
NUMBER = rb"-?[\d.]+(?:e[-+]?\d+)?"
LABEL_STUDIO_SIGN = rb'"(from_name|rectanglelabels|polygonlabels|original_width)"'
# Each format by what its start must hold. The first that fits is named.
SIGNS = {
    "a gzip file": [rb"\A\x1f\x8b"],
    "a Parquet table": [rb"\APAR1"],
    "an Arrow file": [rb"\AARROW1"],
    "a pickle": [rb"\A\x80[\x02-\x05]"],
    "a NumPy array": [rb"\A\x93NUMPY"],
    "an HDF5 file": [rb"\A\x89HDF"],
    "a MATLAB file": [rb"\AMATLAB "],
    "an SQLite database": [rb"\ASQLite format"],
    "a LabelMe file": [rb'"shapes"\s*:\s*\[', rb'"(imagePath|shape_type|flags)"'],
    "a Label Studio export": [rb'"(from_name|to_name|result)"\s*:', LABEL_STUDIO_SIGN],
    "a Label Studio JSON-MIN export": [LABEL_STUDIO_SIGN],
    "a Create ML file": [rb'"coordinates"\s*:\s*\{', rb'"label"'],
    "a VGG Image Annotator file": [rb'"(shape_attributes|_via_settings)"'],
    "a GeoJSON file": [rb'"FeatureCollection"'],
    "a BDD100K file": [rb'"(box2d|poly2d)"'],
    "a Supervisely file": [rb'"(classTitle|geometryType)"'],
    "a CVAT file": [rb"<annotations[\s>]", rb"<(image|track|meta)[\s>]"],
    "a LabelMe XML file": [rb"<annotation[\s>]", rb"<polygon>", rb"<pt>"],
    "a KITTI label file": [rb"\A[A-Za-z_]+(?: " + NUMBER + rb"){14,15}[ \r]*(\n|\Z)"],
    "a Total-Text annotation file": [rb"\Ax: ?\[\["],
}
COCO_SIGN = rb'"(image_id|categories)"\s*:'


@contextlib.contextmanager
def naming_other_formats(
    given: object, supported: str, kinds_read: Collection[str] = ()
) -> Iterator[None]:
    """If reading a path fails because it is in another format, say that instead.

    A file of one of the ``kinds_read``, which are keys of ``SIGNS``, keeps its own error.
    """
    try:
        yield
    except InputError:
        if isinstance(given, str | os.PathLike):
            _refuse_other_format(given, supported, kinds_read)
        raise


def _refuse_other_format(path: FilePath, supported: str, kinds_read: Collection[str]) -> None:
    from snellen.formats.folders import IMAGE_ENDINGS, ending_of, walk
    from snellen.formats.unsupported import FORMAT_NAMES, unsupported

    if os.path.isdir(path):
        files = [file for _, file in walk(path) if ending_of(file) not in IMAGE_ENDINGS]
        texts = [file for file in files if ending_of(file) in (".txt", ".xml")]
        for file in itertools.islice(texts or files, FILES_TRIED):
            kind = _kind_of(file)
            if kind and kind not in kinds_read:
                raise unsupported(file, supported, kind) from None
    elif os.path.isfile(path):
        kind = _kind_of(path)
        if kind in kinds_read:
            return
        if kind:
            raise unsupported(path, supported, kind) from None
        ending = ending_of(path)
        if ending in FORMAT_NAMES and not re.search(rf"\{ending}\b", supported):
            raise unsupported(path, supported) from None


def _kind_of(path: FilePath) -> str | None:
    try:
        with open(path, "rb") as file:
            head = file.read(HEAD).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return None
    for kind, signs in SIGNS.items():
        if all(re.search(sign, head) for sign in signs):
            is_coco = head.lstrip().startswith((b"[", b"{")) and re.search(COCO_SIGN, head)
            return None if is_coco or b"<bndbox>" in head else kind
    return None

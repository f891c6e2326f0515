"""Tell a labelling tool's files by how they start, without loading its reader."""

import os
import re

from snellen.formats.folders import ending_of
from snellen.formats.objects.request import ReadRequest
from snellen.formats.source import start_of

FILES_TRIED = 5  # of a folder
LABELME_NAMES_FILE = "labels.txt"  # the list that LabelMe is started with


def is_cvat_file(path: str) -> bool:
    """VOC's root is <annotation>, and CVAT's is <annotations>."""
    start = start_of(path).replace(b"\0", b"")  # without the zeros, this reads UTF-16 too
    return re.search(rb"<annotations[\s>]", start) is not None and b"<bndbox" not in start


def is_label_studio(request: ReadRequest) -> bool:
    """Whether the file is a list of tasks, each with its results."""
    start = start_of(request.source)
    if not start.startswith(b"[") or b'"category_id"' in start:
        return False
    has_lists = b'"annotations"' in start or b'"predictions"' in start
    return has_lists and (b'"result"' in start or b'"data"' in start)


def is_labelme_file(path: str) -> bool:
    """The embedded image may be so long that it hides whatever follows it."""
    start = start_of(path)
    if b'"annotations"' in start or b'"images"' in start:
        return False
    return start.startswith(b"{") and (b'"shapes"' in start or b'"imageData"' in start)


def is_labelme_folder(request: ReadRequest) -> bool:
    """Whether a folder has LabelMe's files, and no label files of another format."""
    for path in request.folder.paths.values():
        if os.path.basename(path).lower() != LABELME_NAMES_FILE:
            return False
    if any(ending_of(path) == ".xml" for path in request.folder.others):
        return False
    files = [path for path in request.folder.others if ending_of(path) == ".json"]
    return any(map(is_labelme_file, files[:FILES_TRIED]))

"""KITTI folders: a text file for each image. Only the class, the 2D box and the score are read."""

import numpy as np

from snellen.core.errors import counted
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.lines.text_lines import LabelLines
from snellen.formats.objects.request import ReadRequest
from snellen.formats.text_files import is_number, numbers_of

FIELDS = 15  # without a score
BOX = slice(4, 8)
DONT_CARE = "dontcare"


def is_kitti(request: ReadRequest) -> bool:
    """Whether most lines are a name and then 14 or 15 numbers."""
    sample = request.lines.sample
    fitting = [
        fields
        for fields in sample
        if len(fields) in (FIELDS, FIELDS + 1)
        and not is_number(fields[0])
        and all(map(is_number, fields[1:]))
    ]
    return 2 * len(fitting) > len(sample)


def read_kitti(request: ReadRequest) -> RawAnnotations:
    """Where the protocol has crowds, a DontCare region is a crowd of every class."""
    request.require_boxes()
    lines = request.lines
    table = [line.split() for line in lines.text]
    _check_field_counts(lines, table, request.is_prediction)
    box_fields = [field for fields in table for field in fields[BOX]]
    boxes = numbers_of(box_fields, lambda at: lines.place(at // 4)).reshape(-1, 4)
    is_region = np.array([fields[0].lower() == DONT_CARE for fields in table], bool)
    rows, regions = np.flatnonzero(~is_region), np.flatnonzero(is_region)
    names, classes = Keys.of_texts([table[row][0] for row in rows.tolist()], stem_id)

    has_crowds = request.exempt_flag == "crowd" and not request.is_prediction
    if has_crowds:
        rows = np.concatenate([rows, regions.repeat(len(names))])
        every_class = np.arange(len(names), dtype=np.int32)
        classes = np.concatenate([classes, np.tile(every_class, len(regions))])
    stems, files = lines.files()
    annotations = RawAnnotations(
        lines.source,
        request.noun,
        Keys(stems, files[rows]),
        Keys(names, classes),
        by_stem=True,
        files=lines.stems,
        class_kind="name",
        box_format="xyxy",
        format_is_fixed=True,
        fractions=False,
        boxes=boxes[rows],
        crowd=is_region[rows] if has_crowds else None,
        locate=lambda row: lines.place(int(rows[row])),
    )
    if request.is_prediction:
        annotations.scores = numbers_of([fields[FIELDS] for fields in table], lines.place)[rows]
    if len(regions):
        what = f"{counted(len(regions), 'DontCare region')} in {lines.source}"
        line = f"Read {what} as crowds of every class." if has_crowds else f"Skipped {what}."
        annotations.inferred = (line,)
    return annotations


def _check_field_counts(lines: LabelLines, table: list[list[str]], is_prediction: bool) -> None:
    for row, fields in enumerate(table):
        if len(fields) not in (FIELDS, FIELDS + 1) or is_number(fields[0]):
            advice = "KITTI's lines have a class's name, 14 numbers and, in predictions, a score."
            raise lines.fault(
                row, f"it is not a KITTI line. It has {counted(len(fields), 'field')}.", advice
            )
        if is_prediction and len(fields) == FIELDS:
            advice = (
                "The score is the 16th field. If these are labels, the ground truth must be the"
                " first argument."
            )
            raise lines.fault(row, "it has no score.", advice)

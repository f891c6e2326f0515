"""The text files of MOTChallenge and KITTI."""

import codecs
import re
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.errors import InputError, NotApplicable, counted, quote_for_message
from snellen.core.options import option_flag
from snellen.formats.text_files import is_number, not_utf8
from snellen.formats.tracks import lines_kernel
from snellen.formats.tracks.rows import (
    LARGEST_EXACT,
    MOT_FIELDS,
    TrackRequest,
    TrackRows,
    checked_finite,
    checked_whole,
)

KITTI_FIELDS = (
    *("frame", "id", "type", "truncation", "occlusion", "alpha"),
    *("left", "top", "right", "bottom"),
)
KITTI_TYPES = ("car", "van", "pedestrian", "person", "person_sitting", "dontcare")  # with rules
TYPE_FIELD = KITTI_FIELDS.index("type")
LEAST_MOT_FIELDS = 6
MOST_TITLE_LINES = 10
MOT_LINE = f"A line is {','.join(MOT_FIELDS[:LEAST_MOT_FIELDS])}, and may go on."
KITTI_LINE = f"A KITTI line starts with {' '.join(KITTI_FIELDS)}."
DECIMAL = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
FILLED = re.compile(rb'[^\s,;"]')


class TrackText:
    """A file's content. Its first line settles the separator and the count of fields."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        data = data.removeprefix(codecs.BOM_UTF8)
        if b"\n" not in data:  # lines may end in a carriage return alone
            data = data.replace(b"\r", b"\n")
        self.data = data if data.endswith(b"\n") else data + b"\n"
        self.line_count = lines_kernel.count_lines(self.data)

    def first_filled_line(self, start: int = 0) -> int:
        """The offset of the next line that has any field, or -1."""
        found = FILLED.search(self.data, start)
        return self.data.rfind(b"\n", 0, found.start()) + 1 if found else -1

    def line_at(self, start: int) -> str:
        """The line at an offset."""
        line = self.data[start : self.data.index(b"\n", start)]
        if b"\0" in line:
            raise not_utf8(self.name)
        try:
            return line.decode().strip(" \t\r")
        except UnicodeError:
            raise not_utf8(self.name) from None

    def separator_at(self, start: int) -> str:
        """A space stands for any white space."""
        line = self.line_at(start)
        return next((mark for mark in ";," if mark in line), " ")

    def fields_at(self, start: int, separator: str) -> list[str]:
        """The fields of the line at an offset."""
        line = self.line_at(start).replace('"', " ")
        return line.split() if separator == " " else [f.strip() for f in line.split(separator)]

    def place_at(self, start: int) -> str:
        """For a message."""
        line_number = self.data.count(b"\n", 0, start) + 1
        return f"{self.name}, line {line_number}"


class Scanned(NamedTuple):
    """The first fields of every line."""

    text: TrackText
    separator: str
    columns: Floats
    line_starts: Rows


def read_track_text(name: str, data: bytes, request: TrackRequest) -> TrackRows:
    """One side of a sequence, from the content of its file."""
    text = TrackText(name, data)
    start = text.first_filled_line()
    if start < 0:
        return TrackRows.nothing(name)
    start = _past_title(text, start)
    fields = text.fields_at(start, text.separator_at(start))
    is_kitti = text.separator_at(start) == " " and _are_kittis(fields)
    if is_kitti and not request.is_kitti:
        raise NotApplicable(
            f"{text.place_at(start)} has the type {quote_for_message(fields[TYPE_FIELD])}, as"
            " KITTI's lines do.",
            f"Use {option_flag('protocol', 'kitti')}.",
        )
    if request.is_kitti and not is_kitti:
        raise NotApplicable(
            f"{text.place_at(start)} is not in KITTI's format.",
            KITTI_LINE,
            f"For lines such as MOTChallenge's, use {option_flag('protocol', 'motchallenge')}.",
        )
    if is_kitti:
        return _kitti_rows(text, start)
    return _mot_rows(text, start, fields, request)


def _past_title(text: TrackText, first: int) -> int:
    """The offset of the header, if a title stands above it. Otherwise that of the first line."""
    start = first
    for _ in range(MOST_TITLE_LINES + 1):
        fields = text.fields_at(start, text.separator_at(start))
        if sum(map(is_number, fields)) > 1:  # the data has begun
            break
        if _box_format_named([field.lower() for field in fields[2:6]]):
            return start
        start = text.first_filled_line(text.data.index(b"\n", start))
        if start < 0:
            break
    return first


def _are_kittis(fields: list[str]) -> bool:
    if len(fields) < len(KITTI_FIELDS):
        return False
    has_type = fields[TYPE_FIELD][:1].isalpha() and not is_number(fields[TYPE_FIELD])
    return has_type and is_number(fields[0])


def _kitti_rows(text: TrackText, start: int) -> TrackRows:
    scanned = _scan(text, start, len(KITTI_FIELDS), TYPE_FIELD)
    return _rows_of(
        scanned,
        corners=scanned.columns[6:],
        classes=scanned.columns[TYPE_FIELD],
        class_codes={name: _packed(name) for name in KITTI_TYPES},
        attributes={"truncation": scanned.columns[3], "occlusion": scanned.columns[4]},
    ).with_corners_from("xyxy")


def _packed(word: str) -> float:
    """As ``scan_lines`` gives a word: by its first ten letters."""
    letters = 0
    for letter in word.encode()[:10]:
        letters = letters << 5 | letter & 31
    return float(letters)


def _mot_rows(text: TrackText, start: int, fields: list[str], request: TrackRequest) -> TrackRows:
    has_header = not any(map(is_number, fields))
    if has_header:
        _check_header(fields, text.place_at(start), request)
        start = text.first_filled_line(text.data.index(b"\n", start))
        if start < 0:
            return TrackRows.nothing(text.name)
        fields = text.fields_at(start, text.separator_at(start))
    while fields and not fields[-1]:  # a separator may end the line
        fields = fields[:-1]
    most = len(MOT_FIELDS) if request.is_truth or request.needs_classes else LEAST_MOT_FIELDS
    scanned = _scan(text, start, min(max(len(fields), LEAST_MOT_FIELDS), most), -1)
    columns = dict(zip(MOT_FIELDS, scanned.columns, strict=False))
    rows = _rows_of(
        scanned,
        corners=scanned.columns[2:6],
        marks=columns.get("mark") if request.is_truth else None,
        classes=columns.get("class"),
    )
    return rows.with_corners_from(request.box_format, not request.is_truth)


def _check_header(names: list[str], place: str, request: TrackRequest) -> None:
    """A header is skipped only if it agrees with how the columns are read."""
    names = [name.lower() for name in names]
    cause = f"{place} is a header, {quote_for_message(','.join(names))}"
    is_swapped = len(names) > 1 and "frame" in names[1]
    box_format = None if is_swapped else _box_format_named(names[2:6])
    if box_format is None:
        raise InputError(f"{cause}, and not that of the columns that are read.", MOT_LINE)
    if box_format != (request.box_format or "xywh"):
        advice = MOT_LINE if request.is_truth else f"Use {option_flag('box_format', box_format)}."
        raise InputError(f"{cause}, which says that the boxes are {box_format}.", advice)


def _box_format_named(names: list[str]) -> str | None:
    if len(names) < 4:
        return None
    if "w" in names[2] and "h" in names[3]:
        return "cxcywh" if re.search("cent|^c_?x|x_?c$", names[0]) else "xywh"
    has_corner = re.search("x_?2|x_?max|right", names[2]) and re.search("y|bottom", names[3])
    return "xyxy" if has_corner else None


def _scan(text: TrackText, start: int, wanted: int, word_field: int) -> Scanned:
    separator = text.separator_at(start)
    field_count = len(text.fields_at(start, separator))
    room = min(text.line_count, len(text.data) // wanted + 1)  # blank lines need none
    columns, line_starts = np.empty((wanted, room)), np.empty(room, np.int64)
    rows, fault = lines_kernel.scan_lines(
        text.data, start, ord(separator), field_count, word_field, columns, line_starts
    )
    if fault >= 0:
        raise _line_error(text, start, fault, wanted, word_field)
    if rows < room:
        columns = columns[:, :rows].copy()
    return Scanned(text, separator, columns, line_starts[:rows])


def _line_error(
    text: TrackText, first: int, start: int, wanted: int, word_field: int
) -> InputError:
    separator = text.separator_at(first)
    fields, place = text.fields_at(start, separator), text.place_at(start)
    names, advice = (KITTI_FIELDS, KITTI_LINE) if word_field >= 0 else (MOT_FIELDS, MOT_LINE)
    count = counted(len(fields), "field")
    if len(fields) < (wanted if word_field >= 0 else LEAST_MOT_FIELDS):
        return InputError(f"{place} has only {count}.", advice)
    for at, field in enumerate(fields[:wanted]):
        if at != word_field and not re.fullmatch(DECIMAL, field):
            if is_number(field.replace(",", ".")) and "," in field:
                advice = "Write decimals with a point."
            cause = f"the {names[at]} {quote_for_message(field)} is not a finite number"
            return InputError(f"{place}: {cause}.", advice)
    return InputError(
        f"{place} has {count}, but the first line has {len(text.fields_at(first, separator))}.",
        "Give every line the same fields. The file may have been cut short, or joined to another.",
    )


class _LinePlaces:
    """Where each row stands. Without blank lines that needs no copy of the file."""

    def __init__(self, scanned: Scanned) -> None:
        text, starts = scanned.text, scanned.line_starts
        self._name = text.name
        self._first = text.data.count(b"\n", 0, starts[0]) + 1
        has_blank_lines = self._first + len(starts) - 1 < text.line_count
        self._scanned = scanned if has_blank_lines else None

    def __call__(self, row: int) -> str:
        if self._scanned is None:
            return f"{self._name}, line {self._first + row}"
        return self._scanned.text.place_at(int(self._scanned.line_starts[row]))


def _rows_of(
    scanned: Scanned,
    *,
    corners: Floats,
    marks: Floats | None = None,
    classes: Floats | None = None,
    class_codes: dict[str, float] | None = None,
    attributes: dict[str, Floats] | None = None,
) -> TrackRows:
    place = _LinePlaces(scanned)
    return TrackRows(
        source=scanned.text.name,
        place=place,
        frames=_whole_column(scanned, 0, place),
        ids=_whole_column(scanned, 1, place),
        corners=corners,
        marks=None if marks is None else checked_finite(marks, "mark", place),
        classes=classes,
        class_codes=class_codes,
        attributes=attributes or {},
    )


def _whole_column(scanned: Scanned, field: int, place: _LinePlaces) -> Rows:
    """A float would join two ids of over 53 bits, so those are read again from their text."""
    values = scanned.columns[field]
    exact = {}
    if values.max() >= LARGEST_EXACT:
        for row in np.flatnonzero(values >= LARGEST_EXACT).tolist():
            line = int(scanned.line_starts[row])
            written = scanned.text.fields_at(line, scanned.separator)[field]
            if len(written) < 20 and written.isdecimal() and int(written) < 2**63:
                exact[row], values[row] = int(written), 0
    numbers = checked_whole(values, MOT_FIELDS[field], place)
    numbers[list(exact)] = list(exact.values())
    return numbers

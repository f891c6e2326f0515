"""The kinds of file that snellen writes, and how an earlier one of each is recognised."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO, NamedTuple

RUN_MANIFEST = "run.json"
STATISTICS_MEMBER = "snellen.npy"
MAP_MARK = "Made by snellen ssim-map"
# Version 0.1.0 wrote only the second.
REPORT_MARKS = (b'<meta name="generator" content="snellen">', b"is undefined. Made by snellen ")
LOOKED_AT = 1 << 16  # bytes at either end of a file


class OutputKind(NamedTuple):
    """An output may replace a file only if ``recognises`` accepts it."""

    noun: str
    recognises: Callable[[BinaryIO], bool]


def _has_member(file: BinaryIO, member: str) -> bool:
    import zipfile

    try:
        with zipfile.ZipFile(file) as archive:
            return member in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
        return False


def _both_ends(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(LOOKED_AT)
    file.seek(max(file.seek(0, os.SEEK_END) - LOOKED_AT, 0))
    return head + file.read()


def _is_exported_table(file: BinaryIO) -> bool:
    """Ours have a byte order mark, CRLF, quoted text and bare numbers. Other writers differ."""
    mark = "\N{BYTE ORDER MARK}".encode()
    head = file.read(LOOKED_AT)
    if not head.startswith(mark):
        return False
    if head == mark:  # a table without rows
        return True
    # An escaped quote splits a text in two, so that is allowed for.
    outline = re.sub(rb'(?:"[^"]*")+', b"T", head.removeprefix(mark))
    if not re.match(rb"T(?:,T)*\r\n", outline):
        return False
    has_numbers = re.search(rb",-?(?:\d|inf)", outline) is not None
    whole_rows = head.split(b"\r\n")[1:-1]
    is_all_undefined = all(re.fullmatch(rb'(?:"[^"]*")+(?:,"")+', row) for row in whole_rows)
    return has_numbers or is_all_undefined


def table_like(titles: Sequence[str], metrics: Iterable[str]) -> OutputKind:
    """An earlier export of the table with these titles, perhaps with others of ``metrics``."""
    known = {*titles, *metrics}

    def recognises(file: BinaryIO) -> bool:
        header = file.readline(LOOKED_AT).decode("utf-8-sig", "replace")
        earlier = re.findall(r'"([^"]*)"', header)
        file.seek(0)
        is_alike = not earlier or not titles or (earlier[0] == titles[0] and known >= {*earlier})
        return is_alike and _is_exported_table(file)

    return OutputKind("an earlier export of this table", recognises)


RUN = OutputKind("a saved run", lambda file: _has_member(file, RUN_MANIFEST))
STATISTICS = OutputKind(
    "a file of statistics that snellen saved", lambda file: _has_member(file, STATISTICS_MEMBER)
)
TABLE = OutputKind("a table that snellen exported", _is_exported_table)
REPORT = OutputKind(
    "a report that snellen wrote",
    lambda file: any(mark in _both_ends(file) for mark in REPORT_MARKS),
)
SSIM_MAP = OutputKind(
    "an SSIM map that snellen wrote", lambda file: MAP_MARK.encode() in _both_ends(file)
)

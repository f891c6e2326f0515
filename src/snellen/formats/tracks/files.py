"""Find the file of each sequence, in the folders and zip files that the benchmarks use."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import LITTER, ending_of, stem_id
from snellen.formats.source import Source, unreadable
from snellen.formats.text_files import read_lines
from snellen.formats.tracks.rows import TrackRequest, TrackRows
from snellen.formats.tracks.text import read_track_text

INNER_FOLDERS = ("label_02", "data")  # where KITTI keeps its truth, and TrackEval a tracker's files
TRUTH_FILE = os.path.join("gt", "gt.txt")
BARE_TRUTH_FILE = "gt.txt"  # py-motmetrics' examples have no folder gt
INFO_FILE = "seqinfo.ini"


class SequenceInfo(NamedTuple):
    """What a ``seqinfo.ini`` says. A number that it lacks is 0."""

    path: str
    length: int
    width: int
    height: int


class TrackFile(NamedTuple):
    """One side of one sequence."""

    path: str
    member: str = ""  # within the zip file at that path

    @property
    def name(self) -> str:
        """For messages."""
        return f"{self.path}, {self.member}" if self.member else self.path

    def read(self, request: TrackRequest) -> TrackRows:
        """Its rows."""
        return read_track_text(self.name, self._content(), request)

    def info(self) -> SequenceInfo | None:
        """From the ``seqinfo.ini`` beside the folder ``gt``, if there is one."""
        folder = _sequence_folder(self.path)
        path = os.path.join(folder, INFO_FILE) if folder and not self.member else ""
        return _read_info(path) if os.path.isfile(path) else None

    def _content(self) -> bytes:
        if self.member:
            from snellen.formats.archives import Archive

            with Archive(self.path) as archive:
                return archive.read(self.member)
        with Source.open(self.path) as source:
            return source.read_all()


class TrackFiles(NamedTuple):
    """What a path holds."""

    files: dict[Id, TrackFile]
    is_lone: bool  # the path names one sequence, and not a collection
    skipped: str = ""  # a line that counts the other files


def find_track_files(path: str, is_truth: bool) -> TrackFiles:
    """The sequences of a file, a sequence's folder, a folder of sequences, or a zip file."""
    if os.path.isdir(path):
        for inner_path in (TRUTH_FILE, BARE_TRUTH_FILE) if is_truth else ():
            if os.path.isfile(os.path.join(path, inner_path)):
                return find_track_files(os.path.join(path, inner_path), is_truth)
        return _files_in_folder(path, is_truth)
    if not os.path.exists(path):
        raise InputError(f"{path}: No such file or directory.", "Check the path.")
    if ending_of(path) == ".zip":
        return _files_in_zip(path)
    stem = os.path.splitext(os.path.basename(path).removesuffix(".gz"))[0]
    folder = _sequence_folder(path)
    name = stem if folder is None else os.path.basename(os.path.abspath(folder))
    return TrackFiles({stem_id(name): TrackFile(path)}, is_lone=True)


def _sequence_folder(path: str) -> str | None:
    """The folder that holds ``gt/``, if the file lies in that under a name such as ``gt.txt``."""
    folder, name = os.path.split(path)
    if os.path.basename(os.path.abspath(folder)) != "gt" or not name.startswith("gt"):
        return None
    return os.path.normpath(os.path.join(folder, os.pardir))


def _files_in_folder(folder: str, is_truth: bool) -> TrackFiles:
    """Only the top is listed: a sequence's folder also holds thousands of frames."""
    try:
        names = sorted(filter(_is_visible, os.listdir(folder)))
    except OSError as error:
        raise unreadable(folder, error) from None
    for inner in INNER_FOLDERS:
        path = os.path.join(folder, inner)
        if os.path.isdir(path) and not os.path.isfile(os.path.join(path, TRUTH_FILE)):
            found = _files_in_folder(path, is_truth)
            others = [name for name in names if name != inner and _is_track_file(name)]
            lines = [found.skipped, _skipped_line(others, folder)]
            return found._replace(skipped=" ".join(filter(None, lines)))
    sequences = _truth_files(folder, names, TRUTH_FILE) if is_truth else {}
    if is_truth and not sequences and not any(map(_is_track_file, names)):
        sequences = _truth_files(folder, names, BARE_TRUTH_FILE)
    if sequences:
        files = [(name, TrackFile(path)) for name, path in sequences.items()]
        others = [name for name in names if name not in sequences]
    else:
        files = [
            (os.path.splitext(name)[0], TrackFile(os.path.join(folder, name)))
            for name in filter(_is_track_file, names)
        ]
        others = [name for name in names if not _is_track_file(name)]
    if not files:
        layouts = "NAME.txt, or NAME/gt/gt.txt" if is_truth else "NAME.txt"
        raise InputError(
            f"{folder} holds no sequence.",
            f"It has {listed(names, 4)}." if names else "",
            f"Give the folder that has each sequence as {layouts}.",
        )
    return TrackFiles(_by_name(files), False, _skipped_line(others, folder))


def _truth_files(folder: str, names: list[str], inner_path: str) -> dict[str, str]:
    paths = {name: os.path.join(folder, name, inner_path) for name in names}
    return {name: path for name, path in paths.items() if os.path.isfile(path)}


def _files_in_zip(path: str) -> TrackFiles:
    from snellen.formats.archives import Archive

    with Archive(path) as archive:
        members = sorted(name for name in archive.names if all(map(_is_visible, name.split("/"))))
    files = [
        (os.path.splitext(member.rpartition("/")[2])[0], TrackFile(path, member))
        for member in filter(_is_track_file, members)
    ]
    if not files:
        raise InputError(f"{path} holds no sequence.", "Put each in it as NAME.txt.")
    others = [member for member in members if not _is_track_file(member)]
    return TrackFiles(_by_name(files), False, _skipped_line(others, path))


def _is_visible(name: str) -> bool:
    return bool(name) and not name.startswith(".") and name.lower() not in LITTER


def _is_track_file(name: str) -> bool:
    """TrackEval leaves its summaries beside a tracker's files."""
    return ending_of(name) == ".txt" and not name.endswith("_summary.txt")


def _by_name(files: Iterable[tuple[str, TrackFile]]) -> dict[Id, TrackFile]:
    by_name: dict[Id, TrackFile] = {}
    for name, file in files:
        other = by_name.setdefault(stem_id(name), file)
        if other is not file:
            cause = f"{other.name} and {file.name} are both the sequence {quote_for_message(name)}."
            raise InputError(cause, "Remove one of them.")
    return by_name


def _skipped_line(names: list[str], folder: str) -> str:
    if not names:
        return ""
    return f"Skipped {counted(len(names), 'other item')} in {folder}: {listed(names, 3)}."


def _read_info(path: str) -> SequenceInfo:
    """Importing ``configparser`` would cost more than reading a short sequence."""
    pairs = (line.partition("=") for line in read_lines(path))
    settings = {key.strip().lower(): value.strip() for key, _, value in pairs}
    numbers = []
    for key in ("seqLength", "imWidth", "imHeight"):
        value = settings.get(key.lower(), "0")
        is_whole = value.isdecimal() and len(value) < 19
        if not is_whole and key == "seqLength":
            cause = f"{path}: {key} is {quote_for_message(value)}, which is not a whole number."
            raise InputError(cause, "Give the count of frames.")
        numbers.append(int(value) if is_whole else 0)
    return SequenceInfo(path, *numbers)

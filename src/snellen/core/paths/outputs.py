"""Write files whole or not at all, and never over a file that would be missed."""

import contextlib
import os
import stat
from collections.abc import Iterator

from snellen.core.errors import InputError
from snellen.core.paths.named_files import matches_of, paths_among
from snellen.core.paths.output_kinds import OutputKind

DRAFTS: set[str] = set()  # what must be removed if the process is stopped now
FilePath = str | os.PathLike[str]


@contextlib.contextmanager
def drafted(path: FilePath) -> Iterator[str]:
    """Yield a path to write a file or folder to, which takes the place of ``path`` on success.

    A file that is replaced keeps its mode. Call ``require_other`` first, to see that it may be.
    """
    require_writable(path)
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:40]}.{os.urandom(4).hex()}.part")
    DRAFTS.add(draft)
    try:
        replaced = os.stat(target) if os.path.exists(target) else None
        if replaced:  # it may be private, so its draft is too
            os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        yield draft
        if replaced:
            _copy_permissions(replaced, draft)
        os.replace(draft, target)
    except OSError as error:
        if error.errno:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        discard(draft)


def _copy_permissions(original: os.stat_result, draft: str) -> None:
    """Only root may give a file away, and some file systems have no owners or modes."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, original.st_gid), (original.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(draft, owner, group)
    with contextlib.suppress(OSError):
        os.chmod(draft, stat.S_IMODE(original.st_mode))


def discard(draft: str) -> None:
    """Remove a draft, if it is still there."""
    if os.path.isdir(draft):
        import shutil

        shutil.rmtree(draft, ignore_errors=True)
    with contextlib.suppress(OSError):
        os.remove(draft)
    DRAFTS.discard(draft)


def stamp_of(path: str) -> int:
    """A number that changes when a file does; 0 if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_mtime_ns + status.st_size


def require_writable(path: FilePath) -> None:
    """Find out before the work is done, not after."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{os.fspath(path)} is not a file.", "Give the name of a file to write.")
    for stream in (1, 2):  # such as /dev/stdout, when it leads to a log
        with contextlib.suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(stream)):
                cause = (
                    f"{os.fspath(path)} already receives this program's printed output, and would"
                    " be overwritten."
                )
                raise InputError(cause, "Give the name of another file.")
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        cause = f"{os.fspath(path)} cannot be written."
        raise InputError(cause, "Its folder does not exist, or is read-only.")
    if os.path.exists(path) and _is_read_only(path):
        raise InputError(f"{os.fspath(path)} is read-only.", "Give another name.")


def _is_read_only(path: FilePath) -> bool:
    """Root has access to every file, so the mode is read too."""
    return not os.access(path, os.W_OK) or not os.stat(path).st_mode & 0o222


def require_other(output: FilePath, *inputs: object, kind: OutputKind | None = None) -> None:
    """An output may replace only an empty file or one of its ``kind``, and never an input.

    ``inputs`` are files, folders and patterns. Any that are not paths are passed over.
    """
    require_writable(output)
    if not os.path.exists(output):
        return
    name = os.fspath(output)
    is_empty = os.path.getsize(output) == 0
    is_earlier_output = kind is not None and not is_empty and _is_of_kind(output, kind)
    for given in paths_among(inputs):
        for path in matches_of(given):
            # An earlier output may lie among the inputs, since no folder is read for its kind.
            if os.path.samefile(output, path) or (
                not is_earlier_output and _is_within(output, _folder_of(path))
            ):
                raise InputError(
                    f"{name} is also an input, and would be overwritten.", "Give another name."
                )
    if kind is not None and not is_empty and not is_earlier_output:
        raise InputError(
            f"{name} is not {kind.noun}, and would be overwritten.",
            "Give another name, or remove that file first.",
        )


def _is_of_kind(path: FilePath, kind: OutputKind) -> bool:
    try:
        with open(path, "rb") as file:
            return kind.recognises(file)
    except OSError:
        return False


def _folder_of(path: str) -> str:
    """A panoptic file's pictures are in the folder of its name."""
    stem = os.path.splitext(path)[0]
    return stem if os.path.isfile(path) and os.path.isdir(stem) else path


def _is_within(file: FilePath, folder: str) -> bool:
    """Whether a folder holds a file, at any depth and through any links."""
    place = os.path.realpath(file)
    waiting = [os.path.realpath(folder)]
    visited = set()
    while waiting:
        path = waiting.pop()
        if place == path or place.startswith(os.path.join(path, "")):
            return True
        if path in visited:
            continue
        visited.add(path)
        with contextlib.suppress(OSError), os.scandir(path) as entries:
            waiting += [
                os.path.realpath(entry) for entry in entries if entry.is_symlink() or entry.is_dir()
            ]
    return False

"""Write files whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from snellen.core.errors import InputError

DRAFTS: set[str] = set()  # what must be removed if the process is stopped now


@contextlib.contextmanager
def drafted(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yield a path to write a file or folder to, which takes the place of ``path`` on success."""
    require_writable(path)
    folder, name = os.path.split(os.path.realpath(path))
    DRAFTS.add(draft := os.path.join(folder, f".{name[:40]}.{os.urandom(4).hex()}.part"))
    try:
        yield draft
        os.replace(draft, os.path.join(folder, name))
    except OSError as error:
        raise (
            OSError(error.errno, error.strerror, os.fspath(path)) if error.errno else error
        ) from None
    finally:
        discard(draft)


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


def require_writable(path: str | os.PathLike[str]) -> None:
    """Find out before the work is done, not after."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{os.fspath(path)} is not a file.", "Give the name of a file to write.")
    for stream in (1, 2):  # such as /dev/stdout, when it leads to a log
        with contextlib.suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(stream)):
                cause = f"{os.fspath(path)} is where this program prints, and would be lost."
                raise InputError(cause, "Give the name of another file.")
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        cause = f"{os.fspath(path)} cannot be written."
        raise InputError(cause, "Its folder does not exist, or is read-only.")


def require_other(output: str | os.PathLike[str], *inputs: Any) -> None:
    """An output must be writable, and must not take an input's place."""
    require_writable(output)
    if not os.path.exists(output):
        return
    place = os.path.realpath(output)
    is_readable = os.path.splitext(place)[1].lower() not in (".csv", ".html", ".run")
    for path in filter(os.path.exists, inputs):
        # A panoptic file's pictures are in the folder of its name.
        folder = os.path.realpath(path if os.path.isdir(path) else os.path.splitext(path)[0])
        if os.path.samefile(output, path) or (is_readable and place.startswith(folder + os.sep)):
            raise InputError(f"{output} is also an input, and would be lost.", "Give another name.")

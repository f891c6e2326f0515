"""A user's own code, such as a ``--features`` function, must not end the command as a success."""

import contextlib
from collections.abc import Iterator

from snellen.core.errors import InputError


@contextlib.contextmanager
def exits_reported() -> Iterator[None]:
    """Around work that prints nothing. Elsewhere, these mean ``--help`` and a closed ``| head``."""
    try:
        yield
    except SystemExit as stop:
        argument = "" if stop.code is None else repr(stop.code)
        raise InputError(
            f"Nothing was scored: code that an option named called sys.exit({argument}).",
            "Its module must import, and its function must return, without exiting.",
        ) from None
    except BrokenPipeError as error:
        raise InputError(f"Nothing was scored: a pipe or connection broke ({error}).") from None

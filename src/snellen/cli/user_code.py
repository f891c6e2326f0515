"""A user's own code, such as a ``--features`` function, and how it may end the command."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import Field
from typing import Any

from snellen.cli import exiting
from snellen.core.errors import InputError


def note_user_code(options: Mapping[str, Field[Any]], given: Mapping[str, object]) -> None:
    """Give up the quick exit if an option names a module, before that module is imported."""
    for name, option in options.items():
        if given.get(name) is not None and "MODULE" in option.metadata["metavar"]:
            exiting.require_cleanup()


@contextlib.contextmanager
def exits_reported() -> Iterator[None]:
    """Around work that prints nothing. Elsewhere, these mean ``--help`` and a closed ``| head``."""
    try:
        yield
    except SystemExit as stop:
        argument = "" if stop.code is None else repr(stop.code)
        raise InputError(
            f"Nothing was scored: your code, which an option names, called sys.exit({argument}).",
            "Make sure that importing the module and calling the function do not exit.",
        ) from None
    except BrokenPipeError as error:
        raise InputError(f"Nothing was scored: a pipe or connection broke ({error}).") from None

"""One refused input, the fix that its message offers, and the number that the fix must give."""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    write: Callable[[], None]  # the files, into the current folder; its name is the test's
    command: str  # that is refused
    cause: str  # words of the message
    advice: str  # options that the message must offer, word for word, and that are then added
    expect: dict  # the metrics once the advice is followed
    follow: Callable[[], None] | None = None  # for advice that is not options: what the user does

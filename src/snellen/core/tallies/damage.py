"""The error for a saved run whose content is not what snellen writes."""

import contextlib
from collections.abc import Iterator

from snellen.core.errors import InputError

# What code raises when a table, a column or a field is missing, or has another type or shape.
STRUCTURAL_FAULTS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    StopIteration,
    TypeError,
    ValueError,
)


class DamageError(ValueError):
    """A fault that a check found in a saved run. The message is a clause that names the part."""


def damaged(name: str, error: Exception) -> InputError:
    """The error for one run, or for one of several."""
    if isinstance(error, DamageError):
        cause = str(error)
    elif isinstance(error, KeyError):
        cause = f"it lacks {error}"
    else:
        cause = f"{type(error).__name__}: {error}"
    return InputError(f"{name} is damaged: {cause[:200].rstrip('.')}.", "Score the model again.")


@contextlib.contextmanager
def damage_reported(*files: str) -> Iterator[None]:
    """Around work on results. ``files`` are those they were loaded from, or empty for none."""
    try:
        yield
    except InputError:
        raise
    except STRUCTURAL_FAULTS as error:
        names = " or ".join(dict.fromkeys(filter(None, files)))
        if not names:
            raise
        raise damaged(names, error) from error

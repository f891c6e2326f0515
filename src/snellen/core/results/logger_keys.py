"""Names for metrics that MLflow, TensorBoard and Weights & Biases all accept."""

import re
from collections.abc import Sequence

from snellen.core.errors import InputError, quote_for_message

# MLflow is the strictest of the three, and strictest on Windows.
REJECTED = re.compile(r"[^\w.\- /]")
LONGEST_KEY = 240  # bytes; MLflow names a file after a key, and a number may be added


def logger_keys(prefix: str, names: Sequence[Sequence[str]], separator: str) -> list[str]:
    """A distinct key for each name, which is a metric alone or a metric and a class.

    Where two names would get one key, the one that needed no change keeps it.
    """
    if REJECTED.search(separator):
        raise InputError(
            f"Loggers do not accept the separator {quote_for_message(separator)}.",
            'Use "/", "_", "." or "-".',
        )
    keys = [prefix + _cleaned(parts, separator) for parts in names]
    keys = list(map(_shortened, keys))
    is_changed = [
        key != prefix + separator.join(parts) for key, parts in zip(keys, names, strict=True)
    ]
    reserved = set(keys)
    taken: set[str] = set()
    last_numbers: dict[str, int] = {}
    for position in sorted(range(len(keys)), key=is_changed.__getitem__):
        key = keys[position]
        if key in taken:
            number = last_numbers.get(key, 1) + 1
            while f"{key}_{number}" in reserved:
                number += 1
            last_numbers[key] = number
            keys[position] = f"{key}_{number}"
        taken.add(key)
    return keys


def _shortened(key: str) -> str:
    encoded = key.encode()
    if len(encoded) <= LONGEST_KEY:
        return key
    return encoded[: LONGEST_KEY - 1].decode(errors="ignore") + "_"


def _cleaned(parts: Sequence[str], separator: str) -> str:
    """MLflow reads a key as a path, so no piece between slashes may be empty or dots alone."""
    pieces = REJECTED.sub("_", "/".join(parts)).split("/")
    return separator.join(piece if piece.strip(".") else "_" for piece in pieces)

"""The one line that says how a number was made."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from snellen.core.arrays import Array, Codes
from snellen.core.errors import printable
from snellen.core.ids import Id, IdColumn
from snellen.core.parallel.cpu_dispatch import fastest

Digests = NDArray[np.uint64]


def scramble(digests: Digests, words: Digests | None = None, are_floats: bool = False) -> None:
    """Mix the bits of each digest, in place, with those of its word if there are words."""
    kernel = fastest("snellen.core.kernels.digests_vector_kernel")
    kernel.scramble(digests, None if words is None else np.ascontiguousarray(words), are_floats)


def text_digests(texts: Iterable[Any]) -> Digests:
    """A digest of each of some strings of bytes."""
    return np.fromiter(map(xxh3_64_intdigest, texts), np.uint64)


def id_digests(ids: Iterable[Id]) -> Digests:
    """A digest of each id."""
    if isinstance(ids, IdColumn):
        return ids.digests()
    return text_digests(map(str.encode, map(str, ids), repeat("utf-8"), repeat("replace")))


def tuple_digests(rows: Iterable[tuple[object, ...]]) -> Digests:
    """A digest of each of some tuples of Python's numbers and strings."""
    return text_digests([repr(row).encode() for row in rows])


def sample_digests(columns: Iterable[Array], sample: Codes, samples: int) -> Digests:
    """A digest of each sample's rows, whatever their order. Columns hold numbers or digests."""
    sums = np.zeros(samples, np.uint64)
    np.add.at(sums, sample, row_digests(columns, len(sample)))
    scramble(sums)
    return sums


def row_digests(columns: Iterable[Array], count: int, out: Digests | None = None) -> Digests:
    """A digest of each row, in ``out`` if that is given."""
    rows = np.empty(count, np.uint64) if out is None else out
    rows.fill(0)
    for column in columns:
        is_digest = column.dtype == np.uint64
        exact = column if is_digest else column.astype(np.float64, copy=False)
        scramble(rows, exact.view(np.uint64), not is_digest)
    return rows


def fingerprint(digests: Digests, ids: Sequence[Id]) -> str:
    """Eight hex digits for a whole truth. Being a sum, it ignores order and batching.

    Each sample's id is mixed in, unless the ids merely number the samples from 0.
    """
    if not _merely_number_the_samples(ids):
        return fingerprint_text(id_digest_sum(digests, ids))
    return fingerprint_text(int(digests.sum(dtype=np.uint64)))


def id_digest_sum(digests: Digests, ids: Sequence[Id]) -> int:
    """The sum of some samples' digests, each mixed with its id."""
    mixed = digests.copy()
    scramble(mixed, id_digests(ids))
    return int(mixed.sum(dtype=np.uint64))


def fingerprint_text(digest_sum: int) -> str:
    """The first eight hex digits of a sum's lowest 64 bits."""
    return f"{digest_sum % 2**64:016x}"[:8]


def signature(fields: Mapping[str, object]) -> str:
    """For example ``detection:coco|geometry:mask|images:5000|truth:9f2c41d0|snellen:0.2.0``."""
    return "|".join(f"{key.replace('_', '-')}:{_abridged(value)}" for key, value in fields.items())


def setting_text(value: object) -> str:
    """A setting, in a form that tells any two values apart."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "none"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if type(value) is tuple:
        return ",".join(setting_text(item) for item in value) or "none"
    return printable(str(value)).replace("|", "%7C")


def _merely_number_the_samples(ids: Sequence[Id]) -> bool:
    """Whether the ids are 0 to N - 1, in any order. The quick tests come first."""
    if isinstance(ids, IdColumn):
        return ids.counts_from_zero()
    numbers = range(len(ids))
    if ids == numbers:
        return True
    if not ids or type(ids[0]) is str or 0 not in ids:
        return False
    return set(ids) == set(numbers)


def _abridged(value: object) -> str:
    text = setting_text(value)
    return text if len(text) <= 64 else f"{text[:24]}...#{xxh3_64_hexdigest(text.encode())[:8]}"

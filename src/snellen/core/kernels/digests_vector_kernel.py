"""Mix words into digests."""

import cython
from cython import longlong, ulonglong


def scramble(
    digests: ulonglong[::1],
    words: cython.const[ulonglong][::1] = None,
    are_floats: cython.bint = False,
) -> None:
    """SplitMix64's step on each digest, with its word: every bit moves every bit of the result.

    Among the bits of floats, -0 counts as 0.
    """
    minus_zero: ulonglong = 0x8000000000000000 if are_floats else 0
    has_words: cython.bint = words is not None
    whole: ulonglong = 0xFFFFFFFFFFFFFFFF  # so that the file also runs uncompiled
    golden: ulonglong = 0x9E3779B97F4A7C15
    first: ulonglong = 0xBF58476D1CE4E5B9
    second: ulonglong = 0x94D049BB133111EB
    i: longlong
    with cython.nogil:
        for i in range(digests.shape[0]):
            x: ulonglong = cython.cast(ulonglong, digests[i])
            if has_words:
                word: ulonglong = cython.cast(ulonglong, words[i])
                x ^= 0 if word == minus_zero else word
            x = (x + golden) & whole
            x = ((x ^ x >> 30) * first) & whole
            x = ((x ^ x >> 27) * second) & whole
            digests[i] = x ^ x >> 31

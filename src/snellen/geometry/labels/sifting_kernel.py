"""Find the few bytes of a row that are not 0."""

import cython
from cython import longlong, uchar, ulonglong


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def nonzero_places(
    data: cython.const[uchar][::1],
    words: cython.const[ulonglong][:],
    start: longlong,
    length: longlong,
    places: longlong[::1],
) -> longlong:
    """List them, counting from ``start``, and then ``length`` itself. Gives the list's length.

    ``words`` is ``words_at_every_byte`` of the data. ``places`` needs ``2 * length + 1`` items.

    Blocks of 32 bytes are sifted, then their words, then those words' bytes. Each candidate is
    written down, and counted only if it passes, because a branch would often be mispredicted.
    """
    at: longlong
    i: longlong
    k: longlong
    blocks: longlong = 0
    for i in range(length // 32):
        at = start + 32 * i
        places[blocks] = at
        blocks += (words[at] | words[at + 8] | words[at + 16] | words[at + 24]) != 0
    words_end: longlong = length + 1  # the words are listed past the room for the bytes
    for i in range(blocks):
        at = places[i]
        for k in range(4):
            places[words_end] = at + 8 * k
            words_end += words[at + 8 * k] != 0
    count: longlong = 0
    for i in range(length + 1, words_end):
        at = places[i]
        for k in range(8):
            places[count] = at + k - start
            count += data[at + k] != 0
    for k in range(length - length % 32, length):
        places[count] = k
        count += data[start + k] != 0
    places[count] = length
    return count + 1

cdef long long nonzero_places(
    const unsigned char[::1] data,
    const unsigned long long[:] words,
    long long start,
    long long length,
    long long[::1] places,
) noexcept nogil

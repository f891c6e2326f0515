# The C functions that other kernels call. The compiler checks them against their definitions.

cdef long long by_columns(
    const unsigned char[::1] pixels, const unsigned long long[:] words, long long start,
    long long size, long long[::1] edges, long long end
) noexcept nogil
cdef void paint(
    const long long[::1] edges, long long start, long long stop, unsigned char[::1] pixels,
    long long base
) noexcept nogil

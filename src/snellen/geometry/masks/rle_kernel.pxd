# The C functions that other kernels call. The compiler checks them against their definitions.

cdef long long expand(
    const unsigned char[::1] text, long long at, long long stop, long long pixels,
    long long[::1] edges, long long into
) noexcept nogil
cdef long long compress(
    const long long[::1] edges, long long first, long long stop, long long pixels,
    unsigned char[::1] text, long long at
) noexcept nogil

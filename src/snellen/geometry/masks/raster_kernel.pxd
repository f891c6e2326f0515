# The C functions that other kernels call. The compiler checks them against their definitions.

cdef long long count_flips(const double[::1] numbers, long long head, long long width) noexcept nogil
cdef long long fill(
    const double[::1] numbers, long long head, long long height, long long width,
    long long[::1] slots, long long[::1] edges, long long into
) noexcept nogil

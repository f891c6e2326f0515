# The C functions that other kernels call. The compiler checks them against their definitions.

cdef long long area_of(const long long[::1] edges, long long start, long long stop) noexcept nogil
cdef void enclose(
    const long long[::1] edges, long long start, long long stop, long long height,
    double[:, ::1] boxes, long long row
) noexcept nogil
cdef long long in_both(
    const long long[::1] edges, long long i, long long i_end, const long long[::1] others,
    long long j, long long j_end
) noexcept nogil

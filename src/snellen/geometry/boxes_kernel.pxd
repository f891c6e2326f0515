# The C functions that other kernels call. The compiler checks them against their definitions.

cdef void set_corners(
    const double[:, ::1] boxes, long long row, double[:, ::1] corners, long long at
) noexcept nogil
cdef void intersect(
    const double[:, ::1] boxes, long long row, double extra,
    const double[:, ::1] corners, long long first,
    long long last, double[::1] shared
) noexcept nogil
cdef double ratio(double shared, double area, double true_area, bint crowd) noexcept nogil

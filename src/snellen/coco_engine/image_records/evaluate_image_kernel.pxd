# The C functions that other kernels call. The compiler checks them against their definitions.

cdef bint is_left_out(detection, double low, double high) except -1

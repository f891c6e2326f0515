cdef int paeth(int left, int above, int corner) noexcept nogil

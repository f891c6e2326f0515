# CPython's own functions, for which Cython has no declarations.

cdef extern from "Python.h":
    bint PyObject_GC_IsTracked(object instance)
    void PyObject_GC_Track(void *instance)
    void PyObject_GC_UnTrack(void *instance)

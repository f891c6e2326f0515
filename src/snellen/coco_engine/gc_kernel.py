"""Tell Python's garbage collector to pass by objects that lead to no cycle.

A training loop makes millions of small containers. Each that the collector follows brings its next
visit to the whole heap nearer, and those visits would be most of the loop. Reference counts free a
hidden object as usual. Uncompiled, these functions do nothing.
"""

from typing import Any

import cython

if cython.compiled:
    from cython.cimports.snellen.coco_engine import cpython_gc


def hide_from_gc(container: Any) -> Any:
    """Return a new container, which the collector will not follow."""
    if cython.compiled and cpython_gc.PyObject_GC_IsTracked(container):
        cpython_gc.PyObject_GC_UnTrack(cython.cast(cython.p_void, container))
    return container


def show_to_gc(container: Any) -> None:
    """Undo ``hide_from_gc``."""
    if cython.compiled and not cpython_gc.PyObject_GC_IsTracked(container):
        cpython_gc.PyObject_GC_Track(cython.cast(cython.p_void, container))

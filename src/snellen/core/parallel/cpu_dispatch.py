"""Choose among the builds of a kernel, one for each level of vector instructions."""

import functools
import importlib
import importlib.util
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

# The ending of each build's name, and what the CPU needs to run it. setup.py has the flags.
LEVELS = {"_avx512": ("AVX512_SKX", "FMA3"), "_avx2": ("AVX2", "FMA3"), "": ()}


def usable_builds(name: str) -> list[str]:
    """The modules built from a ``*_vector_kernel.py`` that this CPU can run, fastest first."""
    return [
        name + ending
        for ending, needs in LEVELS.items()
        if all(map(__cpu_features__.get, needs)) and importlib.util.find_spec(name + ending)
    ]


@functools.cache
def fastest(name: str) -> Any:
    """The best of those builds."""
    return importlib.import_module(usable_builds(name)[0])

"""Choose among the builds of a kernel, one for each level of vector instructions."""

import functools
import importlib
import importlib.util
from types import ModuleType

import numpy as np

# The ending of each build's name, and the sets of CPU features with any of which it can run.
# NumPy 2.4 replaced the single features with the levels X86_V3 and X86_V4. setup.py has the flags.
LEVELS = {
    "_avx512": ({"X86_V4"}, {"AVX512_SKX", "FMA3"}),
    "_avx2": ({"X86_V3"}, {"AVX2", "FMA3"}),
}


def usable_builds(name: str) -> list[str]:
    """The modules built from a ``*_vector_kernel.py`` that this CPU can run, fastest first.

    Importing any other build may end the process with an illegal instruction.
    """
    features = _cpu_features()
    runnable = [
        name + ending
        for ending, choices in LEVELS.items()
        if any(needed <= features for needed in choices)
    ]
    return [build for build in runnable if importlib.util.find_spec(build)] + [name]


def _cpu_features() -> set[str]:
    """Those that NumPy requires, and those that it found on this CPU when it was imported."""
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return {*extensions.get("baseline", ()), *extensions.get("found", ())}


@functools.cache
def fastest(name: str) -> ModuleType:
    """The best of those builds."""
    return importlib.import_module(usable_builds(name)[0])

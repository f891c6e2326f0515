"""Compile every ``*_kernel.py``. Any failure here fails the install."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# The tests run a second time on a build that raises IndexError on any stray index.
CHECKED = os.environ.get("SNELLEN_BOUNDS_CHECKS") == "1"
BUILD = Path("build", "checked" if CHECKED else "release")
RUNTIME = "snellen._kernel_runtime"  # Cython's memoryview support, compiled once for all kernels

# Fused multiply-adds would round differently from the references.
GCC_FLAGS = ["-O1" if CHECKED else "-O3", "-g0", "-ffp-contract=off", "-fno-wrapv"]
FLAGS = ["/O2", "/fp:precise"] if sys.platform == "win32" else GCC_FLAGS

kernels = [
    Extension(".".join(path.with_suffix("").parts[1:]), [path.as_posix()], extra_compile_args=FLAGS)
    for path in sorted(Path("src").rglob("*_kernel.py"))
]
runtime = Extension(RUNTIME, ["_kernel_runtime.c"], extra_compile_args=FLAGS)

setup(
    ext_modules=cythonize(
        [*kernels, runtime],
        build_dir=str(BUILD),
        include_path=["src"],
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "show_performance_hints": False,
            # C functions raise nothing unless indexes are checked, so calls need no test.
            "legacy_implicit_noexcept": not CHECKED,
        },
    ),
    options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}},
)

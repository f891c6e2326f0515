"""Compile every ``*_kernel.py``. Any failure here fails the install."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# The tests run a second time on a build that raises IndexError on any stray index.
CHECKED = os.environ.get("SNELLEN_BOUNDS_CHECKS") == "1"
BUILD = Path("build", os.environ.get("SNELLEN_BUILD", "checked" if CHECKED else "release"))
RUNTIME = "snellen._kernel_runtime"  # Cython's memoryview support, compiled once for all kernels

# Fused multiply-adds would round differently from the references.
GCC_FLAGS = ["-O1" if CHECKED else "-O3", "-g0", "-ffp-contract=off", "-fno-wrapv"]
IS_WINDOWS = sys.platform == "win32"
FLAGS = ["/O2", "/fp:precise"] if IS_WINDOWS else GCC_FLAGS

# A ``*_vector_kernel.py`` is also built for these levels, among which core/vectors.py picks.
LEVELS = {
    "_avx2": (["-mavx2", "-mfma"], ["/arch:AVX2"]),
    "_avx512": (["-march=skylake-avx512", "-mprefer-vector-width=512"], ["/arch:AVX512"]),
}
IS_X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
VECTOR_FLAGS = ["-ffp-contract=fast", "--param=vect-max-version-for-alias-checks=50"]


def builds(path: Path) -> Iterator[Extension]:
    name = ".".join(path.with_suffix("").parts[1:])
    if not name.endswith("_vector_kernel"):
        yield Extension(name, [path.as_posix()], extra_compile_args=FLAGS)
        return
    flags = FLAGS if IS_WINDOWS else FLAGS + VECTOR_FLAGS
    yield Extension(name, [path.as_posix()], extra_compile_args=flags)
    for ending, level in LEVELS.items() if IS_X86 else ():
        copy = BUILD / "levels" / f"{path.stem}{ending}.py"  # Cython writes one C file a source
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
        yield Extension(
            name + ending, [copy.as_posix()], extra_compile_args=flags + level[IS_WINDOWS]
        )


kernels = [each for path in sorted(Path("src").rglob("*_kernel.py")) for each in builds(path)]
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

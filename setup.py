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

# A ``*_vector_kernel.py`` is also built for these levels, among which cpu_dispatch.py picks.
LEVELS = {
    "_avx2": (["-mavx2", "-mfma"], ["/arch:AVX2"]),
    "_avx512": (["-march=skylake-avx512", "-mprefer-vector-width=512"], ["/arch:AVX512"]),
}
IS_X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
VECTOR_FLAGS = ["-ffp-contract=fast", "--param=vect-max-version-for-alias-checks=50"]

# How a kernel and a .pxd file say that a C function raises nothing, so that calls need no test.
NOEXCEPT = {".py": "@cython.exceptval(check=False)", ".pxd": " noexcept"}


def sources_without_noexcept() -> Path:
    """A copy of the kernels whose C functions pass an IndexError on. Line numbers are kept."""
    folder = BUILD / "sources"
    shutil.rmtree(folder, ignore_errors=True)
    for pattern in ("__init__.py", "*_kernel.py", "*.pxd"):
        for path in Path("src").rglob(pattern):
            copy = folder / path.relative_to("src")
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = path.read_text(encoding="utf-8")
            copy.write_text(text.replace(NOEXCEPT[path.suffix], ""), encoding="utf-8")
            shutil.copystat(path, copy)  # so that only what has changed is compiled again
    return folder


def builds(path: Path, sources: Path) -> Iterator[Extension]:
    name = ".".join(path.relative_to(sources).with_suffix("").parts)
    if not name.endswith("_vector_kernel"):
        yield Extension(name, [path.as_posix()], extra_compile_args=FLAGS)
        return
    flags = FLAGS if IS_WINDOWS else FLAGS + VECTOR_FLAGS
    yield Extension(name, [path.as_posix()], extra_compile_args=flags)
    if not IS_X86:
        return
    for ending, (gcc_flags, windows_flags) in LEVELS.items():
        copy = BUILD / "levels" / f"{path.stem}{ending}.py"  # Cython writes one C file a source
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
        level_flags = windows_flags if IS_WINDOWS else gcc_flags
        yield Extension(name + ending, [copy.as_posix()], extra_compile_args=flags + level_flags)


sources = sources_without_noexcept() if CHECKED else Path("src")
kernels = [each for path in sorted(sources.rglob("*_kernel.py")) for each in builds(path, sources)]
runtime = Extension(RUNTIME, ["_kernel_runtime.c"], extra_compile_args=FLAGS)

setup(
    ext_modules=cythonize(
        [*kernels, runtime],
        build_dir=str(BUILD),
        include_path=[str(sources)],
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "show_performance_hints": False,
        },
    ),
    options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}},
)

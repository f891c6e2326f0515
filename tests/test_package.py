import ast
import doctest
import importlib
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen.core.parallel import cpu_dispatch
from snellen.tasks import TASKS
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate

ROOT = Path(__file__).parent.parent
MODULES = [m.name for m in pkgutil.walk_packages(snellen.__path__, "snellen.")]
MODULES.remove("snellen.__main__")
MODULES.remove("snellen.faster_coco_eval.utils.pytorch.coco_dataset")  # needs torchvision
# A build for a vector level runs that level's instructions as soon as it is imported.
MODULES = [name for name in MODULES if not name.endswith(tuple(cpu_dispatch.LEVELS))]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.kernels
def test_every_kernel_is_compiled():
    kernels = [importlib.import_module(name) for name in MODULES if name.endswith("_kernel")]
    assert kernels and not [kernel for kernel in kernels if kernel.__file__.endswith(".py")]


def test_every_c_function_without_the_gil_says_whether_it_raises():
    """Otherwise each call tests for an exception, and may take the GIL to do so."""
    decorators = {
        f"{path.name}: {node.name}": " ".join(map(ast.unparse, node.decorator_list))
        for path in (ROOT / "src").rglob("*_kernel.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.FunctionDef)
    }
    without_gil = [name for name, text in decorators.items() if "cython.nogil" in text]
    assert without_gil
    assert not [name for name in without_gil if "cython.exceptval" not in decorators[name]]


@pytest.mark.kernels
@pytest.mark.skipif(os.environ.get("SNELLEN_BOUNDS_CHECKS") != "1", reason="indexes are unchecked")
def test_a_stray_index_in_a_c_function_raises():
    from snellen.geometry.boxes_kernel import overlapping

    zero, one, stray = (np.array([index], np.int64) for index in (0, 1, 5))
    boxes, crowd = np.ones((1, 4)), np.zeros(1, np.uint8)
    with pytest.raises(IndexError) as caught:
        overlapping(zero, zero, one, stray, boxes, boxes, crowd, 0.5, 0)
    assert caught.traceback[-1].name.endswith("set_corners")


@pytest.mark.parametrize(
    ("found", "endings"),
    [
        ([], [""]),
        (["AVX2"], [""]),
        (["AVX2", "FMA3"], ["_avx2", ""]),
        (["AVX2", "FMA3", "AVX512_SKX"], ["_avx512", "_avx2", ""]),
        (["X86_V3"], ["_avx2", ""]),
        (["X86_V3", "X86_V4"], ["_avx512", "_avx2", ""]),
    ],
)
def test_vector_builds_follow_the_features_that_numpy_found(found, endings, monkeypatch):
    extensions = {"found": found, "not found": ["X86_V4"]}
    monkeypatch.setattr(np, "show_config", lambda mode: {"SIMD Extensions": extensions})
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name)
    assert cpu_dispatch.usable_builds("kernel") == [f"kernel{ending}" for ending in endings]


def test_importing_snellen_loads_no_task():
    loaded = python("-c", "import snellen, sys; print(*sys.modules)").split()
    assert not {"numpy", "snellen.detection"} & set(loaded)


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 mixes integer types into floats")
@pytest.mark.parametrize("geometry", ["box", "mask", "boundary", "keypoints"])
def test_the_kernels_also_run_uncompiled(geometry, tmp_path, saved):
    compiled = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(snellen.__path__[0], tmp_path / "snellen", ignore=compiled)
    truth, results = random_coco(0, geometry, images=3)
    files = saved("t.json", truth), saved("r.json", results)
    arguments = ["-m", "snellen", "detection", *files, "--geometry", geometry, "--json"]
    output = python("-W", "error", *arguments, cwd=tmp_path)
    assert json.loads(output) == evaluate(*files, geometry=geometry).to_dict()


def test_the_label_kernels_also_run_uncompiled(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(snellen.__path__[0], tmp_path / "snellen", ignore=compiled)
    demo = snellen.overlap.Evaluator.task_type.write_demo(str(tmp_path))
    files = [Path(side, "scene-0.png") for side in demo[1:3]]
    output = python("-W", "error", "-m", "snellen", "overlap", *files, "--json", cwd=tmp_path)
    assert json.loads(output)["metrics"] == snellen.overlap.evaluate(*files).metrics


def test_a_failed_compile_fails_the_build(tmp_path):
    for name in ("setup.py", "pyproject.toml", "README.md", "src/snellen/version.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "src/snellen/__init__.py").touch()
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    with pytest.raises(subprocess.CalledProcessError) as caught:
        python("-c", build, cwd=tmp_path, env=os.environ | {"CC": "false"})
    assert "false" in caught.value.stderr and not list(tmp_path.rglob("*.whl"))


def test_the_script_that_checks_an_installation_passes(tmp_path):
    output = python(ROOT / "tests" / "installed_demos.py", cwd=tmp_path)
    assert output == f"The {len(TASKS)} demos run.\n"


def test_docstring_examples():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_torch_is_never_imported_first():
    program = """
import sys, snellen, snellen.pycocotools
image = {"boxes": [[1, 1, 9, 9]], "labels": [0], "scores": [1]}
evaluator = snellen.detection.Evaluator()
evaluator.update([image], [image])
print(evaluator.compute()["AR1"], "torch" in sys.modules)
"""
    assert python("-c", program) == "1.0 False\n"


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_the_examples_run(example, tmp_path):
    if "import torch" in example.read_text():
        pytest.importorskip("torch")
    assert re.search(r"AP.* 0\.\d+", python(example, cwd=tmp_path))

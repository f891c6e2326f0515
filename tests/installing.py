"""Install as a stranger would, outside the checkout, and run every demo: make wheels"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def try_route(route, python, home):
    """The wheel is built from the source archive, so a file that is missing there fails both."""
    run(python, "-m", "venv", home / "venv")
    pip, snellen = ([home / "venv" / "bin" / name] for name in ("pip", "snellen"))
    source = f"git+{ROOT.as_uri()}"
    if route != "git":
        run("git", "clone", "--quiet", ROOT, home / "clone")
        run(
            sys.executable,
            "-m",
            "build",
            "--sdist",
            "--outdir",
            home,
            home / "clone",
            stderr=subprocess.DEVNULL,
        )
        source = next(home.glob("*.tar.gz"))
    if route == "wheel":
        run(*pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", home, source)
        source = next(home.glob("*.whl"))
    run(*pip, "install", "--quiet", source)
    assert "torch" not in run(*pip, "list")
    run(home / "venv" / "bin" / "python", ROOT / "tests" / "installed_demos.py", cwd=home)
    refusal = subprocess.run(
        [*snellen, "regression", "a", "b", "--dask", "x"], capture_output=True, text=True
    )
    assert "pip install '.[dask]'" in refusal.stderr
    size = sum(path.stat().st_size for path in (home / "venv").rglob("*") if path.is_file())
    print(
        f"{route}: the demos run on {run(python, '--version').strip()}, in {size / 1e6:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="+", choices=["wheel", "sdist", "git"])
    parser.add_argument("--python", default=sys.executable)
    arguments = parser.parse_args()
    for each in arguments.routes:
        with tempfile.TemporaryDirectory() as folder:
            try_route(each, arguments.python, Path(folder))

import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from snellen.cli.main import main

# The same examples on every run. HYPOTHESIS_PROFILE=deep searches far longer, at random.
common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **common)
settings.register_profile("deep", max_examples=3000, derandomize=False, **common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def public_data():
    """The folder of public data sets, which is not part of the project."""
    from tests.public import DATA

    if not DATA.is_dir():
        pytest.skip("the public data sets are not present")
    return DATA


@pytest.fixture
def command(capsys):
    """Run the command in this process, and return its status, output and messages."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def saved(tmp_path):
    """Write a value as a JSON file, and return its path."""

    def save(name, content) -> Path:
        (tmp_path / name).write_text(json.dumps(content), encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def browser():
    """Chromium, for the report and the explorer."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None and os.environ.get("CI") == "true":
        pytest.fail("Chromium is not installed, and CI must test the pages in a browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)

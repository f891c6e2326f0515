from functools import partial

import pytest

from tests.explore.serving import STOPPING, demo_runs


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    """A function of a task: the old and the new run of its demo."""
    return partial(demo_runs, folder=tmp_path_factory.mktemp("demos"))


@pytest.fixture(scope="module", autouse=True)
def stopped_servers():
    yield
    while STOPPING:
        STOPPING.pop().join()

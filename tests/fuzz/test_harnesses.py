import pytest

from tests.fuzz.harnesses import HARNESSES, seeds

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("name", HARNESSES)
def test_the_seeds_and_their_truncations_pass(name):
    for content in seeds(name):
        for length in range(len(content), 0, -7):
            HARNESSES[name](content[:length])

"""Generation's precision, recall, density and coverage, and sets given as patterns."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import cdist

import snellen
from snellen import InputError
from snellen.generation import Evaluator, evaluate, precision_recall, statistics

pytestmark = pytest.mark.kernels
NAMES = ["precision", "recall", "density", "coverage"]


def sets(seed, counts=(70, 55), size=6):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 1, (counts[0], size)), rng.normal(0.3, 1.2, (counts[1], size))


def by_definition(real, generated, k):
    real_radii = np.sort(cdist(real, real, "sqeuclidean"))[:, k]
    generated_radii = np.sort(cdist(generated, generated, "sqeuclidean"))[:, k]
    across = cdist(real, generated, "sqeuclidean")
    in_real_ball = across < real_radii[:, None]
    return {
        "precision": in_real_ball.any(axis=0).mean(),
        "recall": (across < generated_radii).any(axis=1).mean(),
        "density": in_real_ball.sum() / (k * len(generated)),
        "coverage": in_real_ball.any(axis=1).mean(),
    }


CHANGES = {
    "none": lambda side: side,
    "single precision": lambda side: side.astype(np.float32),
    "ties": lambda side: side.round().astype(np.int8),
    "far from 0": lambda side: side + 1e9,
    "huge": lambda side: side * 1e25,
    "tiny": lambda side: side * 1e-25,
    "tight clusters": lambda side: np.sign(side[:, :1]) * 1e3 + side * 1e-4,
    "an outlier": lambda side: np.vstack([side, side[:1] * 1e22]),
}


@pytest.mark.parametrize("change", CHANGES)
@given(
    seed=st.integers(0, 2**32),
    counts=st.tuples(st.integers(8, 60), st.integers(8, 60)),
    size=st.integers(1, 23),
    k=st.integers(1, 7),
)
def test_equals_the_definitions_in_double_precision(change, seed, counts, size, k):
    real, generated = map(CHANGES[change], sets(seed, counts, size))
    if change == "an outlier":  # one in each set would tie, within the rounding of doubles
        generated = generated[:-1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(precision_recall, "TILE", 17)
        patch.setattr(precision_recall, "STRIP", 9)
        result = evaluate(real, generated, metrics=NAMES, neighbours=k, threads=1 + seed % 2)
    expected = by_definition(real, generated, k)
    if change == "an outlier":  # its own ball's edge is within rounding of every other image
        assert result["recall"] == expected["recall"]
    else:
        assert result.metrics == expected


def test_equals_prdc():
    prdc = pytest.importorskip("prdc")
    real, generated = sets(0, (700, 500), 40)
    expected = prdc.compute_prdc(real, generated, 5)
    assert evaluate(real, generated, metrics=NAMES).metrics == pytest.approx(expected, abs=1e-14)


def test_a_set_against_itself_is_perfect():
    real = sets(0, size=300)[0].astype(np.float32)
    assert evaluate(real, real, metrics=NAMES).metrics == dict.fromkeys(NAMES, 1)


def test_memory_grows_with_the_count_and_not_its_square():
    real, generated = sets(0, (9000, 9000), 4)
    tracemalloc.start()
    evaluate(real, generated, metrics=NAMES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 9000**2  # not even a byte for each pair


def test_batches_merging_and_saved_runs_agree(tmp_path):
    real, generated = sets(0)
    whole = evaluate(real, generated, neighbours=3)
    assert list(whole) == ["FID", "KID", *NAMES] and "neighbours:3" in whole.signature
    assert list(evaluate(real, generated)) == ["FID", "KID"]
    first, second = Evaluator(neighbours=3), Evaluator(neighbours=3)
    first.update(real[30:], generated[:20])
    second.update(real[:30], None)
    second.update(None, generated[20:])
    first.merge(second)
    whole.save(tmp_path / "run.snellen")
    saved = snellen.load(tmp_path / "run.snellen")
    for result in (first.compute(), saved, saved.recipe.task().result(saved.tally)):
        assert (result.metrics, result.signature) == (whole.metrics, whole.signature)


def test_statistics_and_small_sets():
    real, generated = sets(0)
    result = evaluate(statistics(real), generated, metrics="FID,recall")
    assert result["recall"] is None and "statistics" in result.why_undefined["recall"]
    assert evaluate(real, generated[:4], metrics="precision")["precision"] is not None
    with pytest.raises(InputError, match="neighbours=3"):
        evaluate(real, generated[:4], metrics="recall")
    assert evaluate(real, generated[:4], metrics="recall", neighbours=3)["recall"] is not None


def test_patterns_divide_one_folder(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (2, 8, 6, 6, 3), np.uint8)
    for kind, side in zip(("real", "fake"), images, strict=True):
        for at, image in enumerate(side):
            Image.fromarray(image).save(tmp_path / f"{at}_{kind}_B.png")
    settings = {"features": lambda batch: batch.mean(axis=(1, 2)), "metrics": "FID"}
    real, fake = str(tmp_path / "*_real_B.png"), str(tmp_path / "*_fake_B.png")
    assert evaluate(real, fake, **settings).metrics == evaluate(*images, **settings).metrics
    for too_wide in (tmp_path, str(tmp_path / "*.png")):
        with pytest.raises(InputError, match="share 8 images"):
            evaluate(too_wide, fake, **settings)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import linalg

from snellen import InputError, InputWarning
from snellen.formats.demo_files import write_pictures
from snellen.generation import Evaluator, evaluate, fid_kid, statistics


def sets(seed, counts=(60, 50), size=8):
    rng = np.random.default_rng(seed)
    return [
        rng.normal(at, 1, (n, size)) @ rng.normal(size=(size, size)) for at, n in enumerate(counts)
    ]


def textbook_kid(x, y):
    within = [((s @ s.T / s.shape[1] + 1) ** 3)[~np.eye(len(s), dtype=bool)].mean() for s in (x, y)]
    return sum(within) - 2 * ((x @ y.T / x.shape[1] + 1) ** 3).mean()


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
@given(st.integers(0, 2**32), st.tuples(st.integers(2, 60), st.integers(2, 60)), st.integers(1, 24))
def test_equals_the_definitions(seed, counts, size):
    x, y = sets(seed, counts, size)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fid_kid, "BLOCK", 16)
        patch.setattr(fid_kid, "MOST_FOR_SVD", 12)
        result = evaluate(x, y)
    a, b = ((side - side.mean(axis=0)) / np.sqrt(len(side) - 1) for side in (x, y))
    fid = np.square(x.mean(axis=0) - y.mean(axis=0)).sum() + (a**2).sum() + (b**2).sum()
    assert result["FID"] == pytest.approx(fid - 2 * linalg.svdvals(a @ b.T).sum(), rel=1e-7)
    assert result["KID"] == pytest.approx(textbook_kid(x, y), rel=1e-9)


def test_equals_torchmetrics():
    torch = pytest.importorskip("torch")
    from torchmetrics.image.fid import _compute_fid

    x, y = sets(0, (900, 800), 600)
    moments = [torch.from_numpy(m) for side in (x, y) for m in (side.mean(axis=0), np.cov(side.T))]
    assert evaluate(x, y, metrics="FID")["FID"] == pytest.approx(
        float(_compute_fid(*moments)), rel=1e-8
    )


def test_saved_statistics_stand_for_a_set(command, tmp_path):
    x, y = sets(0)
    np.save(tmp_path / "x.npy", x)
    assert command("statistics", tmp_path / "x.npy", "-o", tmp_path / "x.npz")[0] == 0
    with np.load(tmp_path / "x.npz") as saved:
        assert saved["sigma"] == pytest.approx(np.cov(x.T)) and saved["mu"] == pytest.approx(
            x.mean(0)
        )
    result = evaluate(tmp_path / "x.npz", y)
    assert result.metrics == {"FID": pytest.approx(evaluate(x, y)["FID"]), "KID": None}
    assert "|features:given|real:60|generated:50|" in result.signature


def test_batches_their_order_and_a_held_truth_change_nothing():
    x, y = sets(1)
    plain, holding = Evaluator(), Evaluator(truth=x)
    plain.update(x[30:], y[:1])
    plain.update(None, y[1:])
    plain.update(x[:30])
    holding.update(x)
    holding.reset()
    holding.update(y[::-1])
    for result in (plain.compute(), holding.compute()):
        assert (result.metrics, result.signature) == (
            evaluate(x, y).metrics,
            evaluate(x, y).signature,
        )


def test_sizes_show_the_bias_and_subsets_estimate_kid():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 1600, 16))
    result = evaluate(x, y, sizes=[100, 400, 1600, 9999])
    small, medium, whole, beyond = (row["FID"] for row in result.tables["by_size"])
    assert small > 2 * medium > 4 * whole and whole == result["FID"] and beyond is None
    assert "50,000" in result.readings[0]
    estimate = evaluate(x, y + 1, kid_subsets=20)
    assert estimate["KID"] == pytest.approx(evaluate(x, y + 1)["KID"], rel=0.02)
    assert "kid-subsets:20" in estimate.signature


@pytest.mark.filterwarnings("ignore:KID from")
def test_a_feature_function_gets_folders_in_batches(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (2, 9, 6, 7, 3), np.uint8)
    for side, folder in zip(images, ("real/inner", "made"), strict=True):
        (tmp_path / folder).mkdir(parents=True)
        for number, image in enumerate(side):
            Image.fromarray(image).save(tmp_path / folder / f"{number}.png")
    batches = []

    def colour(batch):
        batches.append(len(batch))
        return batch.mean(axis=(1, 2))

    result = evaluate(tmp_path / "real", tmp_path / "made", features=colour, batch_size=4)
    assert batches == [4, 4, 1] * 2 and "network:own colour" in result.signature
    assert result.metrics == pytest.approx(evaluate(*images.mean(axis=(2, 3))).metrics)
    saved = statistics(images[0], features=colour)
    with pytest.raises(
        InputError, match="network is own colour in one batch or shard, and own lambda"
    ):
        evaluate(saved, images[1], features=lambda batch: batch[:, 0, 0])


@pytest.mark.filterwarnings("ignore:KID from")
def test_too_few_images_are_noticed():
    with pytest.warns(InputWarning, match="mostly bias"):
        evaluate(*sets(0, (8, 50)))


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_folders_that_repeat_names_merge_whole(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (3, 4, 5, 5, 3))
    real, *made = (
        write_pictures(tmp_path, name, each) for name, each in zip("abc", images, strict=True)
    )
    first, second = (Evaluator(features=lambda batch: batch[:, 0, 0]) for _ in made)
    first.update(real, made[0])
    second.update(real, made[1])
    assert "|real:4|generated:8|" in first.merge(second).compute().signature


def test_a_feature_function_gets_both_sets_in_one_form():
    torch = pytest.importorskip("torch")
    images, options = torch.rand(40, 3, 2, 2), {"metrics": "FID"}
    first, second = (torch.nn.Sequential(torch.nn.Conv2d(3, 2, 2)) for _ in range(2))
    result = evaluate(images, list(images), features=first, **options)
    assert result["FID"] == pytest.approx(0, abs=1e-9)
    assert evaluate(images, images, features=second, **options).signature != result.signature
    for other in (images.permute(0, 2, 3, 1).numpy(), (255 * images).byte()):
        with pytest.raises(InputError, match="input is float tensors in one batch"):
            evaluate(images, other, features=lambda batch: batch.reshape(len(batch), -1))
    halves, thirds = lambda x: x[:, 0, 0] / 2, lambda x: x[:, 0, 0] / 3
    assert (
        len({evaluate(images, images, features=f, **options).signature for f in (halves, thirds)})
        == 2
    )

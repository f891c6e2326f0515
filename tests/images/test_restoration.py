import importlib

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import metrics

from snellen import InputError, InputWarning
from snellen.core.parallel.cpu_dispatch import usable_builds
from snellen.restoration import Evaluator, evaluate, psnr_ssim, ssim_map

pytestmark = pytest.mark.kernels
GAUSSIAN = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
RANGES = {np.uint8: 255, np.uint16: 65535, np.float32: 1, np.float64: 1000}


def pair(seed, shape, dtype=np.uint8, kind="smooth"):
    """Flat, bright blocks are where single precision usually fails."""
    rng = np.random.default_rng(seed)
    if kind == "blocks":
        coarse = rng.choice(
            [0, 0.37, 0.9, 1], (2, shape[0] // 23 + 1, shape[1] // 23 + 1, shape[2])
        )
        sides = coarse.repeat(23, 1).repeat(23, 2)[:, : shape[0], : shape[1]]
    else:
        truth = ndimage.uniform_filter(rng.random(shape), (1 + 4 * (kind == "smooth"),) * 2 + (1,))
        sides = np.array([truth, truth + rng.normal(0, rng.choice([0.01, 0.3]), shape)]).clip(0, 1)
    return (sides * RANGES[dtype]).astype(dtype)


@pytest.mark.parametrize("build", usable_builds(psnr_ssim.KERNEL))
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(11, 70), st.integers(11, 200), st.sampled_from([1, 2, 3, 5])),
    dtype=st.sampled_from(list(RANGES)),
    kind=st.sampled_from(["smooth", "noise", "blocks"]),
    protocol=st.sampled_from(["standard", "scikit-image"]),
)
def test_every_build_equals_scikit_image(build, seed, shape, dtype, kind, protocol):
    sides = pair(seed, shape, dtype, kind)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(psnr_ssim, "fastest", lambda _: importlib.import_module(build))
        result = evaluate(*sides[:, None], protocol=protocol, data_range=RANGES[dtype])
    exact, settings = sides.astype(float), GAUSSIAN if protocol == "standard" else {}
    ssim = metrics.structural_similarity(
        *exact, channel_axis=2, data_range=RANGES[dtype], **settings
    )
    with np.errstate(divide="ignore"):
        psnr = metrics.peak_signal_noise_ratio(*exact, data_range=RANGES[dtype])
    assert result["SSIM"] == pytest.approx(ssim, abs=2e-6)
    assert result["PSNR"] == pytest.approx(psnr, abs=1e-10)
    extremes = np.array([[side.min(), side.max()] for side in exact]) / RANGES[dtype]
    assert result.tally.tables["images"]["extremes"][0] == pytest.approx(extremes)


@pytest.mark.parametrize("protocol", ["standard", "scikit-image"])
@pytest.mark.parametrize("channels", [1, 3])
def test_the_map_and_large_images_equal_scikit_image_on_any_threads(protocol, channels):
    sides, border = pair(1, (420, 1301, channels)), 5 if protocol == "standard" else 3
    settings = GAUSSIAN if protocol == "standard" else {}
    mean, whole = metrics.structural_similarity(*sides, channel_axis=2, full=True, **settings)
    found = ssim_map(*sides, protocol=protocol)
    assert abs(found - whole[border:-border, border:-border]).max() < 1e-5
    values = {evaluate(*sides, protocol=protocol, threads=n)["SSIM"] for n in (1, 3)}
    assert len(values) == 1 and values.pop() == pytest.approx(mean, abs=1e-7)


def test_tensors_arrays_lists_and_batches_agree():
    torch = pytest.importorskip("torch")
    sides = np.stack([pair(seed, (163, 170, 3)) for seed in range(3)], axis=1)
    wanted = {"metrics": "PSNR,SSIM,MS-SSIM"}
    whole = evaluate(*sides, **wanted)
    tensors = torch.from_numpy(sides).permute(0, 1, 4, 2, 3).contiguous()
    evaluator = Evaluator(**wanted)
    evaluator.update(tensors[0, :1], sides[1, :1])
    evaluator.update(list(sides[0, 1:]), list(tensors[1, 1:]))
    for other in (evaluate(*tensors, **wanted), evaluator.compute()):
        assert other.metrics == pytest.approx(whole.metrics, abs=1e-7)
        assert other.signature == whole.signature


def test_every_format_gives_the_arrays_result(tmp_path):
    truth, predicted = pair(0, (20, 24, 3))
    for name in ("a.PNG", "a.bmp", "a.tiff", "a.webp"):
        Image.fromarray(truth).save(tmp_path / name, lossless=True)
        assert evaluate(tmp_path / name, predicted).metrics == evaluate(truth, predicted).metrics
    for dtype in (np.uint16, np.float32):
        truth, predicted = pair(0, (20, 24, 3), dtype)
        tifffile.imwrite(tmp_path / "deep.tif", truth, photometric="rgb")
        found = evaluate(tmp_path / "deep.tif", predicted, data_range=RANGES[dtype])
        assert found.metrics == evaluate(truth, predicted, data_range=RANGES[dtype]).metrics


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        (np.zeros((3, 32, 32), np.uint8), "channels first"),
        (np.zeros((2, 3, 32, 32), np.uint8), "channels first"),
        (np.zeros((16, 32, 32), np.uint8), "batch of grey"),
        (np.zeros((32, 32), np.int64), "range"),
        (np.zeros((0, 32, 32, 3), np.uint8), "nothing to score"),
    ],
)
def test_ambiguous_arrays_are_refused(truth, words):
    with pytest.raises(InputError, match=words):
        evaluate(truth, truth)


@pytest.mark.parametrize(("scale", "stated"), [(255, 1), (1, 255)])
def test_a_range_that_does_not_fit_is_refused(scale, stated):
    with pytest.raises(InputError, match="does not fit"):
        evaluate(*pair(0, (16, 16, 3), np.float32) * scale, data_range=stated)


def test_signed_images_need_shifting_or_consent_for_ssim_but_not_for_psnr():
    sides = pair(0, (16, 16, 3), np.float64, "noise") / 1000
    plain, signed = evaluate(*sides, data_range=1), 2 * sides - 1
    with pytest.raises(InputError, match=r"\(x \+ 1\) / 2"):
        evaluate(*signed, data_range=2)
    assert evaluate(*signed, data_range=2, metrics="PSNR")["PSNR"] == pytest.approx(plain["PSNR"])
    expected = metrics.structural_similarity(*signed, channel_axis=2, data_range=2, **GAUSSIAN)
    as_they_are = evaluate(*signed, data_range=2, any_values=True)
    assert as_they_are["SSIM"] == pytest.approx(expected, abs=2e-6)


def test_one_signed_side_is_refused_but_noise_and_an_untrained_model_are_not():
    rng = np.random.default_rng(0)
    truth = rng.random((4, 32, 32, 3))
    restored = (truth + rng.normal(0, 0.05, truth.shape)).clip(0, 1)
    for sides, white in (((truth, 2 * restored - 1), 1), ((2 * truth - 1, restored), 2)):
        with pytest.raises(InputError, match="the same scale"):
            evaluate(*sides, data_range=white, metrics="PSNR")
    for predicted in (truth + rng.normal(0, 0.3, truth.shape), rng.uniform(-1, 1, truth.shape)):
        with pytest.warns(InputWarning, match="Nothing was clipped"):
            evaluate(truth, predicted, data_range=1)


@pytest.mark.parametrize("channels", [1, 3, 5])
@pytest.mark.parametrize("white", [1, 255, 65535])
def test_the_position_digest_depends_on_places_alone(channels, white):
    truth = np.random.default_rng(0).integers(0, white + 1, (67, 71, channels))

    def digest(image, build=psnr_ssim.KERNEL):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(psnr_ssim, "fastest", lambda _: importlib.import_module(build))
            result = evaluate([image], [image], data_range=white, metrics="PSNR")
        return int(result.tally.position_digests()[0])

    planar = np.ascontiguousarray(truth.transpose(2, 0, 1)).transpose(1, 2, 0)
    types = [np.uint16, np.int64, np.float32, np.float64] + ([np.uint8] if white < 256 else [])
    forms = [layout.astype(dtype) for layout in (truth, planar) for dtype in types]
    builds = usable_builds(psnr_ssim.KERNEL)
    assert len({digest(form, build) for form in forms for build in builds}) == 1
    fractions = [(layout * 0.7).astype(dtype) for layout in (truth, planar) for dtype in "fd"]
    assert len({digest(form, build) for form in fractions for build in builds}) == 1
    blocks_swapped = truth.copy()
    pixels = blocks_swapped.reshape(-1, channels)
    pixels[:4096] = np.roll(pixels[:4096], 2048, axis=0)
    moved = [truth, truth[::-1], truth[:, ::-1], np.roll(truth, 1, axis=1), blocks_swapped]
    if channels > 1:
        moved.append(truth[:, :, ::-1])
    assert len({digest(image * 0.7) for image in moved}) == len(moved)


def test_the_command_says_what_the_numbers_hide_and_saves_a_map(command, tmp_path):
    paths = [tmp_path / name for name in ("a.png", "b.png")]
    for path, side in zip(paths, pair(0, (20, 24, 3)), strict=True):
        Image.fromarray(side).save(path)
    _, output, messages = command("restoration", *paths, "--protocol", "super-resolution")
    assert "favour blur" in output and "--crop 4" in messages
    assert command("ssim-map", *paths, "-o", tmp_path / "map.npy")[0] == 0
    assert np.load(tmp_path / "map.npy").mean() == pytest.approx(evaluate(*paths)["SSIM"], abs=1e-6)
    assert command("ssim-map", *paths, "-o", paths[1])[0] == 2


def test_alpha_in_arrays_is_dropped_or_refused_and_gray_rounds_any_integers():
    sides = pair(0, (16, 16, 3))
    rgba = np.pad(sides, [(0, 0)] * 3 + [(0, 1)], constant_values=255)
    assert evaluate(*rgba).metrics == evaluate(*sides).metrics
    rgba[1, 0, 0, 3] = 9
    with pytest.raises(InputError, match="alpha"):
        evaluate(*rgba)
    wide = evaluate(*sides.astype(int), channels="gray", data_range=255)
    assert wide["PSNR"] == evaluate(*sides, channels="gray")["PSNR"]
    with pytest.raises(InputError, match="predictions' values"):
        evaluate(sides[0] / 255, sides[1] / 1, data_range=1)


def test_an_opened_palette_image_is_its_colours_as_its_file_is(tmp_path):
    paths = [tmp_path / name for name in ("a.png", "b.png")]
    pixels = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    for path, colours in zip(paths, (200, 9), strict=True):
        Image.fromarray(pixels).quantize(colours).save(path)
    opened = ([Image.open(path)] for path in paths)
    assert evaluate(*opened).metrics == evaluate(*paths).metrics


def test_two_grey_images_are_not_taken_for_one_of_two_channels():
    with pytest.raises(InputError, match="may be a batch"):
        evaluate(*np.zeros((2, 16, 16, 2), np.uint8))

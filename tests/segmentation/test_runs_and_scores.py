"""The quick routes to a map of labels give what the plain array gives."""

import importlib
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import snellen
from snellen.core.parallel.cpu_dispatch import usable_builds
from snellen.formats.label_maps import scores
from snellen.formats.label_maps.palettes import refuse_blended
from snellen.geometry.labels.label_runs import runs_of
from tests.segmentation.maps import blocks

pytestmark = pytest.mark.kernels
LABELS = [0, 1, 2, 7, 40]


def save_folder(folder, maps, stored, orientation=1):
    folder.mkdir()
    exif = Image.Exif()
    exif[0x0112] = orientation
    for number, labels in enumerate(maps):
        image = Image.fromarray(labels.astype(np.uint16 if stored == "I;16" else np.uint8))
        if stored == "P":
            image.putpalette(np.random.default_rng(0).bytes(3 * 256))
        image.convert(stored).save(folder / f"{number}.png", exif=exif)
    return folder


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("stored", ["L", "P", "I;16", "LA", "RGB"])
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("semantic", {}),
        ("semantic", {"truth_remap": {40: 2}}),
        ("panoptic", {"map_values": "classes"}),
        ("panoptic", {"map_values": "classes", "geometry": "boundary"}),
    ],
)
def test_folders_of_pngs_score_as_their_arrays(task, options, stored, noise, tmp_path):
    rng = np.random.default_rng(0)
    truth = np.array([blocks(rng, (60, 500), [*LABELS, 255]) for _ in range(3)])
    predicted = np.roll(np.where(truth == 255, 1, truth), 3, axis=2)
    predicted = np.where(
        rng.random(truth.shape) < noise, rng.choice(LABELS, truth.shape), predicted
    )
    evaluate = getattr(snellen, task).evaluate
    expected = evaluate(truth, predicted, **options)
    folders = (
        save_folder(tmp_path / "a", truth, stored),
        save_folder(tmp_path / "b", predicted, stored),
    )
    found = evaluate(*folders, **options)
    assert (found.metrics, found.signature) == (expected.metrics, expected.signature)


def test_a_stray_colour_is_counted_in_pixels(tmp_path):
    colours = np.zeros((40, 300, 3), np.uint8)
    colours[5:8, 10:110] = 9, 9, 0
    Image.fromarray(colours).save(tmp_path / "a.png")
    with pytest.raises(snellen.InputError, match="300 pixels whose colour is not in the palette"):
        snellen.semantic.evaluate(*[tmp_path / "a.png"] * 2, palette={"road": (0, 0, 0)})


@given(st.integers(0, 2**32), st.integers(0, 60))
def test_colours_are_blends_unless_half_fill_a_square(seed, specks):
    rng = np.random.default_rng(seed)
    colours = blocks(rng, rng.integers(8, 16, 2), range(12), 12)
    colours.flat[rng.integers(colours.size, size=specks)] = rng.integers(0, 16, specks)
    squares = sliding_window_view(colours, (2, 2)).reshape(-1, 4)
    filling = set(squares[np.ptp(squares, axis=1) == 0, 0])
    is_blended = len(set(colours.flat)) > max(2 * len(filling), 8)
    with pytest.raises(snellen.InputError) if is_blended else nullcontext():
        refuse_blended(runs_of(colours), "a.png")


def test_runs_are_turned_as_they_are_displayed(tmp_path):
    labels = blocks(np.random.default_rng(0), (60, 500), LABELS)
    truth = save_folder(tmp_path / "a", [labels], "L", orientation=6)
    predicted = save_folder(tmp_path / "b", [np.rot90(labels, -1)], "L")
    assert snellen.semantic.evaluate(truth, predicted)["mIoU"] == 1


@pytest.mark.parametrize("build", usable_builds(scores.SCORES_KERNEL))
@pytest.mark.parametrize("kind", ["f2", "f4", ">f4", "f8", "u1"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((2, 190, 181), 0), ((9, 5, 7), 0), ((300, 3, 4, 5), 0), ((8, 9, 19), 2)]
)
def test_the_best_channel_is_numpys_argmax(build, kind, shape, axis, monkeypatch):
    monkeypatch.setattr(scores, "fastest", lambda _: importlib.import_module(build))
    levels = [0, 1] if kind == "u1" else [-np.inf, -1, -0.0, 0, 0.5, np.inf]
    values = np.random.default_rng(0).choice(levels, shape).astype(kind)
    for layout in (values, np.asfortranarray(values), values[:, ::-2]):
        assert np.array_equal(scores.best_channels(layout, axis, "x"), layout.argmax(axis))
    if kind != "u1":
        for place in (0, values.size // 2, -1):
            damaged = values.copy()
            damaged.flat[place] = np.nan
            with pytest.raises(snellen.InputError, match="x has NaN"):
                scores.best_channels(damaged, axis, "x")

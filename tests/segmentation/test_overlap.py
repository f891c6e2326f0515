import nibabel
import nrrd
import numpy as np
import pytest
import surface_distance
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from medpy.metric import binary
from scipy.spatial.distance import directed_hausdorff

import snellen
from snellen.geometry.surfaces.distances import cell_weights
from snellen.overlap import Evaluator, evaluate
from tests.segmentation.maps import blocks

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


@st.composite
def cases(draw):
    rng, axes = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(2, 3))
    shape, order = rng.integers(2, 50, axes), draw(st.sampled_from("CF"))
    masks = [np.array(blocks(rng, shape, [0, 1, 1], 3), bool, order=order) for _ in range(2)]
    for mask in masks:
        mask ^= rng.random(shape) < draw(st.sampled_from([0, 0.0005, 0.2]))
    assume(masks[0].any() and masks[1].any())
    return *masks, rng.uniform(0.3, 3, axes).tolist()


@given(cases())
def test_standard_equals_surface_distance(case):
    found = surface_distance.compute_surface_distances(*case)
    result = evaluate(*case[:2], spacing=case[2], tolerance=2.01)
    areas = found["surfel_areas_gt"].sum(), found["surfel_areas_pred"].sum()
    expected = {
        "HD": surface_distance.compute_robust_hausdorff(found, 100),
        "HD_from_truth": found["distances_gt_to_pred"].max(),
        "HD95": surface_distance.compute_robust_hausdorff(found, 95),
        "ASSD": np.average(surface_distance.compute_average_surface_distance(found), weights=areas),
        "NSD": surface_distance.compute_surface_dice_at_tolerance(found, 2.01),
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=1e-9)


@given(cases())
def test_medpy_and_whole_sets(case):
    masks, spacing = case[:2], case[2]
    points = [np.argwhere(mask) * spacing for mask in masks]
    expected = {
        "Dice": binary.dc(*masks),
        "HD": binary.hd(*masks, spacing),
        "HD95": binary.hd95(*masks, spacing),
        "ASSD": binary.assd(*masks, spacing),
        "HD_set": max(directed_hausdorff(*pair)[0] for pair in (points, points[::-1])),
    }
    result = evaluate(*masks, spacing=spacing, protocol="medpy", metrics=list(expected))
    assert result.metrics == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("order", "CF")
def test_the_stray_voxel_is_located(order):
    truth = np.zeros((40, 50, 60), np.uint8, order)
    truth[2:6, 2:6, 2:6] = 3
    stray = truth.copy(order)
    stray[30, 41, 52] = 3
    assert evaluate([truth], [stray], protocol="medpy").tables["cases"][0]["HD_at"] == (30, 41, 52)
    assert evaluate([truth], [stray]).tables["cases"][0]["HD_at"] == (30.5, 41.5, 52.5)


@pytest.mark.parametrize("channels", [1, 3])
def test_smoothing_is_the_training_form(channels):
    torch.manual_seed(0)
    truth, scores = torch.rand(5, channels, 9, 8) > 0.6, torch.rand(5, channels, 9, 8)
    truth[0], scores[0] = False, 0.1
    own = scores > 0.7
    shared, both = (truth & own).sum((2, 3)).double(), truth.sum((2, 3)) + own.sum((2, 3))
    evaluator = Evaluator(metrics=["Dice"], threshold=0.7, smooth=0.001)
    for part in (slice(2), slice(2, 5)):
        evaluator.update(truth[part].float(), scores[part])
    result = evaluator.compute()
    assert result["Dice"] == pytest.approx(
        ((2 * shared + 0.001) / (both.double() + 0.001)).mean().item()
    )
    assert "smooth:0.001" in result.signature


def test_nrrd_pairs_with_nifti(tmp_path):
    rng = np.random.default_rng(1)
    truth, own = (blocks(rng, (9, 10, 11), [0, 1, 1]).astype(np.uint8) for _ in range(2))
    nibabel.save(nibabel.Nifti1Image(truth, np.diag([1.0, 2, 3, 1])), tmp_path / "t.nii.gz")
    header = {"space": "left-posterior-superior", "space directions": np.diag([-1.0, -2, 3])}
    nrrd.write(str(tmp_path / "p.nrrd"), own, header)
    result = evaluate(tmp_path / "t.nii.gz", tmp_path / "p.nrrd")
    assert result.metrics == pytest.approx(evaluate(truth, own, spacing=(1, 2, 3)).metrics)


@pytest.mark.parametrize(
    ("predictions", "words"),
    [
        (np.array([[-2.5, 3.1]]), "logits"),
        (np.array([[np.nan, 1]]), "NaN"),
        (np.array([[-7, 1]]), "outside 0 to"),
        (np.zeros((1, 8, 8, 2)), "channels last"),
        (np.zeros((1, 1, 2)), "batch of masks or one volume"),
        (torch.zeros(1, 1, 2), "batch of masks or one volume"),
    ],
)
def test_refusals(predictions, words):
    with pytest.raises(snellen.InputError, match=words):
        evaluate(np.array([[0, 1]]), predictions)


MASK = np.pad(np.ones((4, 4), np.uint8), 3)


@pytest.mark.parametrize(
    ("truth", "predictions", "options"),
    [
        (MASK * 255, MASK * 255.0, {}),
        (MASK * 255, MASK * 255, {"labels": [255]}),
        (MASK, (MASK * 255).view(bool), {}),
        (MASK, MASK * 5.0, {"threshold": 0}),
        ([MASK[:, :, None]], [MASK[:, :, None]], {}),
        (MASK[None], np.stack([0.4 - 0.1 * MASK, 0.3 + 0.1 * MASK, 0.3 + 0 * MASK])[None], {}),
    ],
)
def test_forms_of_one_mask(truth, predictions, options):
    result = evaluate(truth, predictions, **options)
    assert (result["Dice"], result["HD"], result["BoundaryIoU"], len(result.per_class)) == (
        1,
        0,
        1,
        1,
    )


def test_another_origin_is_refused(tmp_path):
    for name, shift in (("t.nii", 0), ("p.nii", 50)):
        affine = nibabel.affines.from_matvec(np.eye(3), [shift, 0, 0])
        nibabel.save(nibabel.Nifti1Image(np.stack([MASK] * 2), affine), tmp_path / name)
    with pytest.raises(snellen.InputError, match="is 50 away from that of"):
        evaluate(tmp_path / "t.nii", tmp_path / "p.nii")


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.3, 1.25, 7), (5, 0.1, 0.8)])
def test_every_cell_has_the_area_that_surface_distance_gives_it(spacing):
    expected = surface_distance.lookup_tables.create_table_neighbour_code_to_surface_area(spacing)
    assert cell_weights(spacing, False) == pytest.approx(expected, rel=1e-14)

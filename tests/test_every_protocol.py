"""Every protocol is held to its reference on small input, without the public data sets."""

import ast
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import snellen
from snellen.core.registry import load_task
from snellen.tasks import TASKS
from tests import protocol_inputs as inputs
from tests.every_task import module_of

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


class Case(NamedTuple):
    task: str
    protocol: str
    sides: tuple
    expected: dict  # what the reference gave on these inputs
    tolerance: float = 1e-12
    options: dict | None = None


SPACING = {"spacing": (0.8, 1.0, 2.5)}
CASES = [
    # MONAI 1.6.2, without the background and with symmetric=True. It works in single precision.
    Case(
        "overlap",
        "monai",
        inputs.organs(),
        {
            "Dice": 0.5835738,
            "IoU": 0.4223635,
            "HD": 4.1665936,
            "HD95": 4.1500001,
            "ASSD": 1.1554348,
            "NSD": 0.7145053,
        },
        1e-6,
        SPACING,
    ),
    Case(
        "overlap",
        "monai",
        inputs.organs_with_an_invented_label(),
        {"Dice": 0.6400254, "IoU": 0.4814352},
        1e-6,
        SPACING,
    ),
    # TrackEval 1.3.0. For motchallenge it was run as MOT17, with class 1 on every marked box.
    Case(
        "tracking",
        "motchallenge",
        inputs.crossing_people(),
        {"HOTA": 0.5018745864462859, "MOTA": 0.6666666666666666, "IDF1": 0.6141732283464567},
    ),
    Case(
        "tracking",
        "mot17",
        inputs.crossing_people(),
        {"HOTA": 0.45169231321811193, "MOTA": 0.3958333333333333, "IDF1": 0.5217391304347826},
    ),
    Case(
        "tracking",
        "mot20",
        inputs.crossing_people(),
        {"HOTA": 0.48933989822416146, "MOTA": 0.625, "IDF1": 0.5769230769230769},
    ),
    # matching_dataset of StarDist 0.9.2, whose IoUs are in single precision.
    Case(
        "instances",
        "stardist",
        inputs.nuclei(),
        {"PQ": 0.1296721, "SQ": 0.5835243, "accuracy": 0.125, "accuracy_50_95": 0.0273052},
        1e-6,
        {"components": False},
    ),
    # average_precision and aggregated_jaccard_index of Cellpose 4.2, averaged over the images.
    Case(
        "instances",
        "cellpose",
        inputs.nuclei(),
        {"accuracy": 0.125, "accuracy_50_95": 0.0275735, "AJI": 0.5245881},
        1e-6,
        {"components": False},
    ),
    # utils_eval.py of CSAILVision/sceneparsing.
    Case(
        "semantic",
        "ade20k",
        inputs.scenes([0, 1, 7, 80, 150]),
        {"mIoU": 0.0176407039213387, "pixel_accuracy": 0.8015873015873016},
    ),
    # scikit-learn's jaccard_score on the pixels that are not 255. All 21 classes occur.
    *(
        Case(
            "semantic",
            protocol,
            inputs.scenes([255, *range(21)]),
            {"mIoU": 0.4255725240893727, "pixel_accuracy": 0.7635327635327636},
        )
        for protocol in ("standard", "voc")
    ),
    # Deteval.py of cs-chan/Total-Text-Dataset.
    Case("text-detection", "totaltext", inputs.split_word(), {"precision": 0.85, "recall": 0.6}),
    Case("text-detection", "totaltext", inputs.merged_words(), {"precision": 0.4, "recall": 0.8}),
    Case(
        "text-detection",
        "totaltext",
        inputs.pieces_that_cover_too_little(),
        {"precision": 0.25, "recall": 0.25},
    ),
    # BasicSR 1.4.2 with test_y_channel, whose luma is in single precision.
    Case(
        "restoration",
        "super-resolution",
        inputs.photographs(),
        {"PSNR": 25.838388744502097, "SSIM": 0.9417685993056051},
        1e-5,
        {"crop": 2},
    ),
    # The measures of DengPingFan/CODToolbox, run in Octave with MATLAB's thresholds.
    Case(
        "saliency",
        "matlab",
        inputs.salient_objects(),
        {
            "S": 0.56811625479269,
            "weightedF": 0.312036039424435,
            "MAE": 0.304014161220044,
            "adaptiveF": 0.815470849014907,
            "meanF": 0.442920314703788,
            "maxF": 0.88761517970217,
            "adaptiveE": 0.785721557491511,
            "meanE": 0.479732089127795,
            "maxE": 0.93183782469086,
        },
        1e-8,
    ),
    # WordAccuracy of mmeval 0.2.1, in its modes exact, ignore_case and ignore_case_symbol.
    Case("text-recognition", "exact", inputs.readings(), {"word_accuracy": 1 / 6}),
    Case("text-recognition", "ignore-case", inputs.readings(), {"word_accuracy": 3 / 6}),
    Case("text-recognition", "alphanumeric", inputs.readings(), {"word_accuracy": 5 / 6}),
    # jiwer 4.0, with its transforms that make each run of white space one space.
    Case("text-recognition", "page", inputs.pages(), {"CER": 6 / 35, "WER": 2 / 7}),
]

INCEPTION_TEST = "test_inception_and_both_resizes_equal_the_references_under_shared_weights"
# The tests of the other protocols. Most run the reference itself. Those of VOC's and Ultralytics'
# detection and of icdar15 follow the published rules.
OTHER_TESTS = {
    "detection coco": "test_default_settings",
    "detection voc07": "test_voc",
    "detection voc12": "test_voc",
    "detection lvis": "test_lvis",
    "detection ultralytics": "test_ultralytics",
    "detection ultralytics-legacy": "test_ultralytics",
    "detection open-images": "test_open_images_follows_its_rules",
    "detection crowdpose": "test_crowdpose_is_coco_with_its_own_sigmas_areas_and_groups",
    "tracking kitti": "test_kitti_equals_trackeval",
    "panoptic coco": "test_every_form_equals_cityscapes_copy_of_panopticapi",
    "panoptic cityscapes": "test_every_form_equals_cityscapes_copy_of_panopticapi",
    "semantic cityscapes": "test_cityscapes_equals_its_scripts",
    "overlap standard": "test_standard_equals_surface_distance",
    "overlap medpy": "test_medpy_and_whole_sets",
    "classification standard": "test_multi_class_equals_scikit_learn",
    "regression standard": "test_equals_scikit_learn",
    "saliency pysodmetrics": "test_equals_pysodmetrics",
    "restoration standard": "test_every_build_equals_scikit_image",
    "restoration scikit-image": "test_every_build_equals_scikit_image",
    "generation pytorch-fid": INCEPTION_TEST,
    "generation clean-fid": INCEPTION_TEST,
    "generation dinov2": "test_dinov2_equals_transformers",
    "text-detection icdar15": "test_detection_equals_the_rule_on_shapelys_areas",
    "text-spotting icdar15": "test_spotting_shows_what_detection_and_reading_each_lose",
}


@pytest.mark.kernels
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.task} {case.protocol}")
def test_the_references_value(case):
    result = module_of(case.task).evaluate(
        *case.sides, protocol=case.protocol, **case.options or {}
    )
    found = {name: result[name] for name in case.expected}
    assert found == pytest.approx(case.expected, abs=case.tolerance)


def test_dinov2_equals_transformers(tmp_path):
    """Every 32nd feature, from Dinov2Model of transformers 5.27.1 under the same weights."""
    expected = [[2.15262, -2.03699, 1.80427, -0.54788], [2.12961, -2.18093, 2.17807, -0.95508]]
    pytest.importorskip("torch")
    path = tmp_path / "model.safetensors"
    pytest.importorskip("safetensors.numpy").save_file(inputs.tiny_dinov2(), path)
    result = snellen.generation.evaluate(*inputs.photographs(), protocol="dinov2", weights=path)
    found = result.tally.tables["real"]["features"][:, ::32]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_every_protocol_has_a_test_that_needs_no_public_data():
    protocols = {f"{task} {name}" for task in TASKS for name in load_task(task).named_protocols()}
    with_cases = {f"{case.task} {case.protocol}" for case in CASES}
    assert protocols == with_cases | OTHER_TESTS.keys()
    self_contained = {
        node.name
        for path in Path(__file__).parent.rglob("test_*.py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.FunctionDef)
        and "public_data" not in [argument.arg for argument in node.args.args]
    }
    assert not set(OTHER_TESTS.values()) - self_contained

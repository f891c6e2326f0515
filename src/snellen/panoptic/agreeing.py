"""How well two annotations of the same images agree, and a model beside that ceiling."""

from typing import Any

from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.formats.input_types import Segmentations
from snellen.panoptic.task import Panoptic, is_panoptic_json


def agreement_with_warnings(
    first: Segmentations,
    second: Segmentations,
    model: Segmentations | None,
    options: dict[str, Any],
) -> dict[str, Result]:
    """The body of ``snellen.panoptic.agreement``."""
    results = agreement_of(first, second, model, options)
    return {name: with_warnings(result) for name, result in results.items()}


def agreement_of(
    first: Segmentations,
    second: Segmentations,
    model: Segmentations | None,
    options: dict[str, Any],
) -> dict[str, Result]:
    """Void and crowds count only in the truth, so the two directions may differ."""
    if is_panoptic_json(first) and options.get("categories") is None:
        options = options | {"categories": first}
    inputs = {"A": first, "B": second, "model": model}
    folders = {"A": options.get("truth_images"), "B": options.get("prediction_images")}
    directions = [("B", "A"), ("A", "B")]
    if model is not None:
        directions += [("model", "A"), ("model", "B")]
    results = {}
    for predicted, true in directions:
        images = {"truth_images": folders[true], "prediction_images": folders.get(predicted)}
        task = Panoptic(**options | images)
        results[f"{predicted}_on_{true}"] = task.evaluate(inputs[true], inputs[predicted])
    return results

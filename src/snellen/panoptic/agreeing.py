"""How well two annotations of the same images agree, and a model beside that ceiling."""

from typing import Any

from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.panoptic.task import Panoptic, is_panoptic_json


def agreement(first: Any, second: Any, model: Any = None, **options: Any) -> dict[str, Result]:
    """Score each annotation against the other, and any model against each.

    The keys are ``B_on_A``, ``A_on_B``, ``model_on_A`` and ``model_on_B``, where A is ``first``.
    The options are ``evaluate``'s; ``truth_images`` and ``prediction_images`` are A's and B's.
    """
    results = agreement_of(first, second, model, options)
    return {name: with_warnings(result) for name, result in results.items()}


def agreement_of(first: Any, second: Any, model: Any, options: dict[str, Any]) -> dict[str, Result]:
    """Void and crowds count only in the truth, so the two directions may differ."""
    if is_panoptic_json(first) and options.get("categories") is None:
        options = options | {"categories": first}
    sides = {
        "A": (first, options.get("truth_images")),
        "B": (second, options.get("prediction_images")),
        "model": (model, None),
    }
    results = {}
    for own, true in [("B", "A"), ("A", "B")] + [("model", "A"), ("model", "B")] * (
        model is not None
    ):
        folders = {"truth_images": sides[true][1], "prediction_images": sides[own][1]}
        task = Panoptic(**options | folders)
        results[f"{own}_on_{true}"] = task.evaluate(sides[true][0], sides[own][0])
    return results

"""Which samples the page draws: the worst of all, and the worst of the weakest classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen.analysis.samples import sample_rows, worst_samples
from snellen.core.errors import InputError, counted
from snellen.core.explain.drawing import Drawing, View
from snellen.core.result import Result
from snellen.core.summary import rows_of
from snellen.report.classes import weakest_classes
from snellen.report.photographs import PhotographFolder
from snellen.report.sections.cards import SIDE, CardMaker
from snellen.report.terminal import number_text

SAMPLES = 8  # of all classes, and of each that the user names
WEAK_CLASSES = 4
SAMPLES_OF_WEAK_CLASS = 2  # or twice as many small cards, of one panel or none


def galleries_of(
    result: Result,
    folder: PhotographFolder | None,
    classes: Sequence[str],
    pictures: dict[str, int],
) -> list[dict[str, Any]]:
    """Each has a title, cards, their legend, and remarks. ``pictures`` gains what they show."""
    maker = CardMaker(result, folder, pictures)
    galleries = [_class_gallery(result, maker, title, SAMPLES) for title in classes]
    samples = worst_samples(result, SAMPLES)
    if len(samples):
        key = result.explainer.samples().key
        title = f"The worst {result.recipe.task_type.sample_noun}s, by {key.title}"
        about = f"{key.name}: {key.scope}" if key.scope else ""
        gallery = _gallery(result, maker, samples.tolist(), sample_rows(result, samples), None)
        galleries.append(gallery | {"title": title, "about": about})
    weakest = list(weakest_classes(result))
    if not classes and len(weakest) > 1:
        has_pairs = any(len(card["panels"]) > 1 for each in galleries for card in each["cards"])
        count = SAMPLES_OF_WEAK_CLASS if has_pairs else 2 * SAMPLES_OF_WEAK_CLASS
        for title in weakest[:WEAK_CLASSES]:
            gallery = _class_gallery(result, maker, title, count)
            if gallery["cards"]:
                galleries.append(gallery)
    return galleries


def _class_gallery(result: Result, maker: CardMaker, title: str, count: int) -> dict[str, Any]:
    """Among samples with equal mistakes on the class, the worse overall comes first."""
    explainer, noun = result.explainer, result.recipe.task_type.sample_noun
    heading = {"title": f'The worst {noun}s for "{title}"', "about": ""}
    remark = f"This run cannot say which {noun}s fail on it."
    try:
        scores = explainer.class_samples(title) if title in result.per_class else None
    except InputError as error:
        scores, remark = None, f"{remark} {str(error).splitlines()[0]}"
    if scores is None:
        return heading | {"cards": [], "legend": {}, "remarks": [remark]}
    key, overall = explainer.samples()
    merit = key.gain(np.zeros(1), overall[key.name].astype(float))
    mistakes = scores.columns[scores.key.name]
    flawed = np.flatnonzero(mistakes > 0)
    order = np.lexsort((result.tally.ranks()[flawed], merit[flawed], -mistakes[flawed]))
    samples = flawed[order[:count]]

    rows = rows_of({name: column[samples] for name, column in scores.columns.items()})
    if "truth" in overall and "truth" not in scores.columns:  # its labels say more than counts do
        rows = sample_rows(result, samples)
    about = f"It has mistakes in {counted(len(flawed), noun)}"
    if explainer.class_metric:
        value = number_text(result.per_class[title][explainer.class_metric])
        about = f"Its {explainer.class_metric} is {value}. {about}"
    return heading | _gallery(result, maker, samples.tolist(), rows, title) | {"about": about}


def _gallery(
    result: Result,
    maker: CardMaker,
    samples: list[int],
    rows: list[dict[str, Any]],
    only_class: str | None,
) -> dict[str, Any]:
    cards, remarks = [], []
    legend: dict[str, str] = {}
    for sample, row in zip(samples, rows, strict=True):
        try:
            drawing = result.explainer.drawing(sample, View(SIDE, only_class=only_class))
        except InputError as error:
            remarks.append(f"Some drawings are left out. {str(error).splitlines()[0]}")
            drawing = Drawing()
        legend |= drawing.legend
        cards.append(maker.card(sample, row, drawing))
    lacking = sum(card["lacks_photograph"] for card in cards)
    if lacking:
        remarks.append(
            f"No photograph is drawn for {counted(lacking, 'sample')}: none has the name, several"
            " folders have it, or it cannot be read."
        )
    return {"cards": cards, "legend": legend, "remarks": list(dict.fromkeys(remarks))}

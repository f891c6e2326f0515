"""The classes of a result that a picture or a page is about."""

from snellen.core.errors import InputError, choices_hint, quote_for_message
from snellen.core.result import Result


def weakest_classes(result: Result) -> dict[str, float]:
    """The metric that classes are judged by, for each class that has one, from the worst.

    Among equals, the class that more samples have comes first.
    """
    key = result.explainer.class_metric
    if key is None:
        return {}
    metric = result.descriptions[key]
    support = dict(zip(result.per_class, result.explainer.support().tolist(), strict=True))
    scores = ((title, row[key]) for title, row in result.per_class.items())
    values = {title: score for title, score in scores if score is not None}
    ranked = sorted(values, key=lambda title: (metric.gain(0.0, values[title]), -support[title]))
    return {title: values[title] for title in ranked}


def class_called(name: object, *results: Result) -> str:
    """The title of a class that a user names, which one of the results must have."""
    titles = [title for result in results for title in result.per_class]
    if not titles:
        raise InputError(f"{results[0].task} has no classes to choose from.", "Name no class.")
    if str(name) not in titles:
        raise InputError(
            f"There is no class {quote_for_message(name)}.", choices_hint(name, titles)
        )
    return str(name)

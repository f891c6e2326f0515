"""Whether ``compare``'s intervals cover as they claim: python -m benchmarks.coverage

Each trial draws a new test set, and three models' output on it: two equal ones and a better one.
The true difference is the mean over all trials.
"""

import warnings
from functools import partial

import numpy as np

import snellen


def _frequencies(classes, tail):
    weights = np.arange(1, classes + 1) ** -float(tail)
    return weights / weights.sum()


def classifiers(rng, skills, tail):
    truth, shared = rng.choice(40, 600, p=_frequencies(40, tail)), rng.normal(size=(600, 40))
    for skill in skills:
        scores = shared + rng.normal(0, 0.7, shared.shape) + 3 * skill * np.eye(40)[truth]
        yield snellen.classification.evaluate(truth, scores, metrics="F1")


def detectors(rng, skills, tail):
    images, corners = rng.integers(0, 200, 1000), rng.uniform(0, 500, (1000, 2))
    boxes, labels = (
        np.c_[corners, rng.uniform(20, 120, (1000, 2))],
        rng.choice(40, 1000, p=_frequencies(40, tail)),
    )
    objects = zip(range(1, 1001), images.tolist(), labels.tolist(), boxes.tolist(), strict=True)
    truth = {
        "images": [{"id": key} for key in range(200)],
        "categories": [{"id": key} for key in range(40)],
        "annotations": [
            dict(zip(("id", "image_id", "category_id", "bbox"), each, strict=True))
            for each in objects
        ],
    }
    hardness = rng.lognormal(0, 0.4, 200)[images, None]  # shared by an image's objects
    for skill in skills:
        found = np.tile(boxes, (2, 1))
        found[:, :2] += (
            rng.normal(size=(2000, 2)) * np.r_[5 * hardness / skill, np.full((1000, 1), 60)]
        )
        scores = np.r_[rng.beta(4, 2, 1000), rng.beta(2, 4, 1000)]
        yield snellen.detection.evaluate(
            truth, np.c_[np.tile(images, 2), found, scores, np.tile(labels, 2)], metrics="AP"
        )


def regressors(rng, skills):
    truth = rng.normal(size=20)
    return (
        snellen.regression.evaluate(truth, truth + rng.normal(size=20) / skill, metrics="MAE")
        for skill in skills
    )


SETTINGS = {
    "balanced classification": partial(classifiers, tail=0),
    "long-tailed classification": partial(classifiers, tail=1.5),
    "balanced detection": partial(detectors, tail=0),
    "long-tailed detection": partial(detectors, tail=1.5),
    "regression of 20 samples": regressors,
}


def simulate(setting, trials, resamples):
    """Shares of the trials."""
    rows = []
    for seed in range(trials):
        runs = list(setting(np.random.default_rng(seed), (1, 1, 1.15)))
        comparison = snellen.compare(*runs, resamples=resamples, seed=seed, threads=1)
        equal, better = comparison.differences
        is_named = any(row["run"] == equal["run"] for row in comparison.worse_classes)
        rows.append([better["difference"], *better["interval"], equal["p"] < 0.05, is_named])
    difference, low, high, alarms, named = np.array(rows).T
    covered = (low <= difference.mean()) & (difference.mean() <= high)
    return {"covered": covered.mean(), "false alarms": alarms.mean(), "classes named": named.mean()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", snellen.InputWarning)
    for name, setting in SETTINGS.items():
        shares = simulate(setting, trials=500, resamples=200)
        print(name, *(f"{key} {share:.1%}" for key, share in shares.items()), sep="; ", flush=True)

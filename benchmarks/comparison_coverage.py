"""Whether ``compare``'s intervals cover as they claim: python -m benchmarks.comparison_coverage

Each trial draws a new test set, and three models' output on it: two equal ones and a better one.
The true difference is the mean over all trials. The second table is of samples that come in
groups, resampled with and without them.
"""

import warnings
from functools import partial

import numpy as np

import snellen


def _class_frequencies(classes, tail):
    weights = np.arange(1, classes + 1) ** -float(tail)
    return weights / weights.sum()


def classifiers(rng, skills, tail):
    truth = rng.choice(40, 600, p=_class_frequencies(40, tail))
    shared = rng.normal(size=(600, 40))  # the noise that all models have in common
    for skill in skills:
        scores = shared + rng.normal(0, 0.7, shared.shape) + 3 * skill * np.eye(40)[truth]
        yield snellen.classification.evaluate(truth, scores, metrics="F1")


def detectors(rng, skills, tail):
    images = rng.integers(0, 200, 1000)
    corners = rng.uniform(0, 500, (1000, 2))
    boxes = np.c_[corners, rng.uniform(20, 120, (1000, 2))]
    labels = rng.choice(40, 1000, p=_class_frequencies(40, tail))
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
        predicted = np.tile(boxes, (2, 1))  # a close box and a stray one for each object
        deviations = np.r_[5 * hardness / skill, np.full((1000, 1), 60)]
        predicted[:, :2] += rng.normal(size=(2000, 2)) * deviations
        scores = np.r_[rng.beta(4, 2, 1000), rng.beta(2, 4, 1000)]
        yield snellen.detection.evaluate(
            truth, np.c_[np.tile(images, 2), predicted, scores, np.tile(labels, 2)], metrics="AP"
        )


def regressors(rng, skills):
    truth = rng.normal(size=20)
    return (
        snellen.regression.evaluate(truth, truth + rng.normal(size=20) / skill, metrics="MAE")
        for skill in skills
    )


def _group_of_each_sample(rng, groups, spread):
    """About 20 samples to a group. ``spread`` is the deviation of the sizes' logarithm."""
    sizes = np.ceil(20 * rng.lognormal(0, spread, groups)).astype(int)
    return np.repeat(np.arange(groups), sizes)


def video_classifiers(rng, skills, group):
    """Half the variance of a model's noise is shared by a video's frames, as is their class."""
    videos = group.max() + 1
    truth = rng.permutation(np.arange(videos) % 5)[group]
    for skill in skills:
        noise = rng.normal(size=(videos, 5))[group] + rng.normal(size=(len(group), 5))
        scores = noise + 2.5 * skill * np.eye(5)[truth]
        yield snellen.classification.evaluate(truth, scores, metrics="F1")


def patient_regressors(rng, skills, group):
    """Half the variance of a model's error is shared by a patient's slices."""
    truth = rng.normal(size=len(group))
    for skill in skills:
        errors = rng.normal(size=group.max() + 1)[group] + rng.normal(size=len(group))
        yield snellen.regression.evaluate(truth, truth + errors / skill, metrics="MAE")


# The models, how many groups there are, and how much their sizes differ.
GROUPED_SETTINGS = {
    "classification of 40 videos": (video_classifiers, 40, 0),
    "regression of 40 patients": (patient_regressors, 40, 0),
    "regression of 40 patients of unequal size": (patient_regressors, 40, 1),
    "regression of 6 patients": (patient_regressors, 6, 0),
}
SETTINGS = {
    "balanced classification": partial(classifiers, tail=0),
    "long-tailed classification": partial(classifiers, tail=1.5),
    "balanced detection": partial(detectors, tail=0),
    "long-tailed detection": partial(detectors, tail=1.5),
    "regression of 20 samples": regressors,
}


SKILLS = (1, 1, 1.15)


def _outcome_of(comparison):
    equal, better = comparison.differences
    is_named = any(row["run"] == equal["run"] for row in comparison.worse_classes)
    return [better["difference"], *better["interval"], equal["p"] < 0.05, is_named]


def _shares_of(outcomes):
    difference, low, high, alarms, named = np.array(outcomes).T
    covered = (low <= difference.mean()) & (difference.mean() <= high)
    return {"covered": covered.mean(), "false alarms": alarms.mean(), "classes named": named.mean()}


def simulate(setting, trials, resamples):
    """Shares of the trials."""
    outcomes = []
    for seed in range(trials):
        runs = setting(np.random.default_rng(seed), SKILLS)
        comparison = snellen.compare(*runs, resamples=resamples, seed=seed, threads=1)
        outcomes.append(_outcome_of(comparison))
    return _shares_of(outcomes)


def simulate_groups(models, groups, spread, trials, resamples):
    """Shares of the same trials, resampled with their groups and without."""
    outcomes = {"with groups": [], "without": []}
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        group = _group_of_each_sample(rng, groups, spread)
        runs = list(models(rng, SKILLS, group))
        compare = partial(snellen.compare, *runs, resamples=resamples, seed=seed, threads=1)
        outcomes["with groups"].append(_outcome_of(compare(group_by=dict(enumerate(group)))))
        outcomes["without"].append(_outcome_of(compare()))
    return {method: _shares_of(each) for method, each in outcomes.items()}


def _print_shares(name, shares):
    print(name, *(f"{key} {share:.1%}" for key, share in shares.items()), sep="; ", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", snellen.InputWarning)
    for name, setting in SETTINGS.items():
        _print_shares(name, simulate(setting, trials=500, resamples=200))
    for name, setting in GROUPED_SETTINGS.items():
        for method, shares in simulate_groups(*setting, trials=500, resamples=200).items():
            _print_shares(f"{name}, {method}", shares)

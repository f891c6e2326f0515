"""Generation as a task. Nothing is paired; ``tables.py`` describes the tally."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from snellen.core.arrays import Array, as_array
from snellen.core.comparability import HeldInput
from snellen.core.errors import InputError, counted
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.paths.named_files import is_pattern
from snellen.core.result import Result
from snellen.core.signature import fingerprint, text_digests
from snellen.core.summary import Metric, Sheet, Summary, rows_of
from snellen.core.tally import POSITIONS, SOURCES, Tally, one_each
from snellen.core.task import Demo
from snellen.core.task_bases.eager import EagerTask, Measured
from snellen.core.task_bases.pictures import sources_of
from snellen.generation.extracting import UNKNOWN, Extraction
from snellen.generation.fid_kid import Features, Moments, frechet_distance, kernel_distance
from snellen.generation.protocols import PROTOCOLS, GenerationOptions, GenerationProtocol
from snellen.generation.sets import Set, require_separate, set_of
from snellen.generation.statistics_files import Statistics
from snellen.generation.tables import TABLES

SIDES = ("real", "generated")
CUSTOMARY = 50_000
LARGEST = 1e30  # size of a feature; anything beyond counts as infinite
FEWEST_FOR_KID = 30
ROUNDING = 0.02  # by which one network's features may differ, as between bfloat16 and float32
NEEDS_FEATURES = "it needs each image's features, which statistics do not hold"
TOO_FEW = "a set has too few images for that many neighbours"
METRICS = [
    Metric("FID", "Fréchet distance", "lower is better").as_error(),
    Metric(
        "KID",
        "kernel distance",
        "unbiased; may be negative",
        why_undefined=NEEDS_FEATURES,
    ).as_error(-np.inf),
    Metric("precision", "precision", "generated images that lie near a real one"),
    Metric("recall", "recall", "real images that lie near a generated one"),
    Metric("density", "density", "about 1 if the sets are alike", limits=(0.0, np.inf)),
    Metric("coverage", "coverage", "real images with a generated one nearby"),
]
# The set whose neighbours each of these metrics needs.
NEIGHBOUR_SIDES = {
    "precision": "real",
    "recall": "generated",
    "density": "real",
    "coverage": "real",
}


class Generation(EagerTask[GenerationProtocol, GenerationOptions]):
    """Given ``truth``, it measures that once, and then takes generated images alone."""

    name = "generation"
    class_noun = ""
    truth_help = (
        "the real images: a folder or a quoted pattern, their features as .npy, or their"
        " statistics as .npz"
    )
    predictions_help = (
        "the generated images, in any of those forms. Their names need not match those of the real"
        " images"
    )
    protocols = PROTOCOLS
    reading_type = GenerationOptions
    explainer = "snellen.generation.explainer:GenerationExplainer"
    tally_tables = TABLES
    on_request = tuple(NEIGHBOUR_SIDES)

    def __init__(self, *, truth: object = None, **options: Any) -> None:
        super().__init__(**options)
        if options.get("metrics") is None and options.get("neighbours") is not None:
            self.metrics = {metric.name: metric for metric in METRICS}
        self._extraction = Extraction(self.protocol, self.reading, self.workers)
        self._truth = None if truth is None else self.read(truth, None, None).tally

    def held_inputs(self) -> dict[str, HeldInput | None]:
        if self._truth is None:
            return {"truth": None}
        return {"truth": HeldInput("", _real_fingerprint(self._truth))}

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        sets = self._sets(truth, predictions, ids)
        tally = Tally.join([self.tally_of(each) for each in sets])
        return Measured(tally.ids, all(each.keys for each in sets), tally)

    def split(self, truth: object, predictions: object, most: int) -> list[Any]:
        sets = self._sets(truth, predictions, None)
        for each in sets:
            if len(each.items) < 2 and each.kind != "statistics":
                raise InputError(f"{each.name} has one image, but a set needs at least two.")
        if len(sets) < 2:
            raise InputError("There is nothing to score.", "Give real and generated images.")
        return [part for each in sets for part in each.parts(most // 2 or 1)]

    def result(self, tally: Tally) -> Result:
        return super().result(tally if self._truth is None else Tally.join([self._truth, tally]))

    def statistics(self, images: object) -> Statistics:
        """Of one set."""
        tally = Tally.join([self.tally_of(each) for each in self._sets(images, None, None)])
        _require_enough(tally, "real")
        return Statistics(*moments_in(tally, "real"), _count(tally, "real"), tally.facts)

    def review(self, tally: Tally) -> Iterable[str]:
        sizes = [_require_enough(tally, side) for side in SIDES]
        if sizes[0] != sizes[1]:
            cause = (
                f"The real images have {sizes[0]:,} features each, but the generated images have"
                f" {sizes[1]:,}."
            )
            raise InputError(cause, "Compute both with the same network.")
        self._require_neighbours(tally)
        fewest = min(_count(tally, side) or np.inf for side in SIDES)
        if fewest <= sizes[0] and "FID" in self.metrics:
            yield (
                f"A set of {fewest:,} images is too small to estimate the covariance of"
                f" {sizes[0]:,} features, so FID is mostly bias. KID has no bias."
            )
        has_kid = "KID" in self.metrics and all(side in tally.tables for side in SIDES)
        if has_kid and fewest < FEWEST_FOR_KID:
            yield (
                f"KID from a set of only {fewest:,} images is very noisy: other images of the same"
                " model may give a very different value. Papers use 1,000 or more."
            )

    def signature_fields(self, tally: Tally) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if not tally.tables["sides"]["is_traced"].all():
            fields["features"] = "given"
        fields |= {side: _count(tally, side) or "unknown" for side in SIDES}
        return fields | {"truth": _real_fingerprint(tally)}

    def unlike_tallies(self, one: Tally, other: Tally) -> Iterator[str]:
        """The same real images must have the same features. That shows any other network."""
        if "real" not in one.tables or "real" not in other.tables:
            return
        first = _features(one, "real").block(0)
        second = _features(other, "real").block(0)
        is_alike = first.shape == second.shape and (
            np.linalg.norm(first - second) <= ROUNDING * np.linalg.norm(first)
        )
        if not is_alike:
            yield (
                "features: the same real images have other features in each run, so the network"
                " differs, or is random as in training mode"
            )

    def summarise(self, tally: Tally) -> Summary:
        has_features = all(side in tally.tables for side in SIDES)
        values: dict[str, float | None] = dict.fromkeys(self.metrics)
        if "FID" in values:
            values["FID"] = frechet_distance(*(moments_in(tally, side) for side in SIDES))
        if "KID" in values and has_features:
            one, other = (_features(tally, side) for side in SIDES)
            values["KID"] = kernel_distance(one, other, self.protocol.kid_subsets, self.workers)
        wanted = [name for name in self.metrics if name in NEIGHBOUR_SIDES]
        if wanted and has_features:
            from snellen.generation.precision_recall import neighbour_scores

            real, generated = (tally.tables[side]["features"] for side in SIDES)
            values |= neighbour_scores(
                real, generated, self.protocol.neighbours, wanted, self.workers
            )
        why_undefined = TOO_FEW if has_features else NEEDS_FEATURES
        counts = {}
        for side in SIDES:
            count = _count(tally, side)
            if count:
                counts[f"{side} image"] = count
        readings = []
        fewest = min(counts.values(), default=CUSTOMARY)
        if "FID" in values and fewest < CUSTOMARY:
            readings.append(
                f"Papers use {CUSTOMARY:,} images, and one set here has {fewest:,}. FID falls as"
                " the sets grow, so compare only at equal counts. To see by how much, give sizes"
                " (--sizes)."
            )
        inferred = []
        if tally.facts.get("weights") == UNKNOWN:
            inferred.append(
                "The features come from a function, so the signature cannot identify its network."
            )
        sheets = {"by_size": self._by_size(tally, self.reading.sizes)} if self.reading.sizes else {}
        return Summary(
            values,
            {},
            {"image": sum(counts.values())} | counts,
            sheets=sheets,
            readings=tuple(readings),
            inferred=tuple(inferred),
            why_undefined=dict.fromkeys(wanted, why_undefined),
        )

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.generation.demo import write_demo

        return write_demo(folder)

    def _require_neighbours(self, tally: Tally) -> None:
        neighbours = self.protocol.neighbours
        for name, side in NEIGHBOUR_SIDES.items():
            count = _count(tally, side) or 0
            if name in self.metrics and side in tally.tables and count <= neighbours:
                raise InputError(
                    f"For {name}, each {side} image needs {counted(neighbours, 'neighbour')}, but"
                    f" that set has only {count:,} images.",
                    f"Add images, or give at most {option_flag('neighbours', count - 1)}.",
                )

    def _sets(self, truth: object, predictions: object, ids: list[Id] | None) -> list[Set]:
        sides = (("real", truth, predictions), ("generated", predictions, truth))
        sets = [
            set_of(given, side, ids, other) for side, given, other in sides if given is not None
        ]
        if any(isinstance(given, str) and is_pattern(given) for given in (truth, predictions)):
            require_separate(sets)
        return [each for each in sets if len(each.items)]

    def tally_of(self, part: Set) -> Tally:
        notes: tuple[str, ...] = ()
        positions = None  # what else makes the real set another one
        if part.kind == "statistics":
            saved = part.items[0]
            mean, covariance = saved.checked(part.name)
            keys, facts, name = text_digests([mean]), dict(saved.facts), f"{part.side} statistics"
            rows = {
                "mean": mean[None],
                "covariance": covariance[None],
                "images": np.array([saved.images or 0], np.int64),
            }
            positions = text_digests([np.ascontiguousarray(covariance)])
        else:
            if part.kind == "images":
                features, keys, positions = self._extraction.features(part)
                facts, notes = self._extraction.facts(part), self._extraction.notes()
            else:
                features, facts = np.array(as_array(part.items, part.name), order="C"), {}
                keys = text_digests(features)
            _require_finite(features, part.name)
            name, rows = part.side, {"features": features, "key": keys}
        tables = {
            name: one_each(rows),
            "sides": one_each({"is_traced": np.full(len(keys), bool(facts))}),
            SOURCES: sources_of(image=part.items),
        }
        if positions is not None and part.side == "real":
            tables[POSITIONS] = one_each({"digest": positions | np.uint64(1)})
        ids: list[Id] = [f"{part.side}/{key}" for key in part.keys or range(len(keys))]
        if not part.has_ids:
            hex_digests = (keys >> np.uint64(32)).astype(">u4").tobytes().hex(" ", 4).split()
            ids = [f"{key}#{digest}" for key, digest in zip(ids, hex_digests, strict=True)]
        digests = keys if part.side == "real" else np.zeros_like(keys)
        return Tally(ids, digests, tables, notes=notes, facts=facts, inferred=part.inferred)

    def _by_size(self, tally: Tally, sizes: tuple[int, ...]) -> Sheet:
        """Statistics cannot be thinned, so a side that has them stays whole."""
        most = min((len(tally.tables[s]["key"]) for s in SIDES if s in tally.tables), default=0)
        distances = [
            frechet_distance(*(moments_in(tally, side, size) for side in SIDES))
            if 1 < size <= most
            else None
            for size in sizes
        ]
        return Sheet(
            "FID by images in each set",
            rows_of({"images": list(sizes), "FID": distances}),
            len(sizes),
        )


def _real_fingerprint(tally: Tally) -> str:
    return fingerprint(tally.whole_digests(), range(len(tally)))


def _require_finite(features: Array, name: str) -> None:
    if -LARGEST < float(features.min(initial=0)) <= float(features.max(initial=0)) < LARGEST:
        return
    is_sound = (np.abs(features.astype(np.float64)) < LARGEST).all(axis=1)
    cause = f"{name}: row {np.argmin(is_sound):,} of its features has NaN or infinity."
    raise InputError(cause, "Has the model diverged?")


def _features(tally: Tally, side: str) -> Features:
    """Shuffled from the order of their digests, and so the same however the images came."""
    table = tally.tables[side]
    return Features(
        table["features"], np.random.default_rng(0).permutation(np.argsort(table["key"]))
    )


def moments_in(tally: Tally, side: str, most: int | None = None) -> Moments:
    """Of one side, or of that many of its images."""
    if side in tally.tables:
        return Moments.of(_features(tally, side).first(most))
    saved = tally.tables[f"{side} statistics"]
    return Moments(saved["mean"][0], saved["covariance"][0])


def _count(tally: Tally, side: str) -> int | None:
    if side in tally.tables:
        return len(tally.tables[side]["key"])
    return int(tally.tables[f"{side} statistics"]["images"][0]) or None


def _require_enough(tally: Tally, side: str) -> int:
    """Return how many features there are."""
    rows, saved = (
        len(tally.tables.get(name, {}).get("sample", ())) for name in (side, f"{side} statistics")
    )
    if saved and rows + saved > 1:
        raise InputError(
            f"Statistics describe the whole {side} set, so no images can be added to it."
        )
    if not saved and rows < 2:
        raise InputError(f"The {side} set has {counted(rows, 'image')}, but needs at least two.")
    return int(
        tally.tables[f"{side} statistics"]["mean"].shape[1]
        if saved
        else tally.tables[side]["features"].shape[1]
    )

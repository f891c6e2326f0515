"""Pair file names that differ by a constant prefix and suffix, as ``baby`` and ``baby_x4`` do."""

import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Rows

TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)  # a number, a word, or any one character
SPLITS = {  # the words for the parts of a data set
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
PROBES = 12  # names from which affixes are guessed
TRIALS = 200  # names on which each guess is first tried
MOST_TOKENS = 40  # of a probed name


class Affixes(NamedTuple):
    """What stands before and after the core of a stem, the part that both sides share."""

    prefix: str
    suffix: str

    def __str__(self) -> str:
        return f"{self.prefix}*{self.suffix}"

    def splits(self) -> set[str]:
        """The parts of a data set that these name."""
        return {SPLITS[word] for word in TOKEN.findall(str(self).lower()) if word in SPLITS}

    def source_numbers(self) -> set[str]:
        """The numbers in the prefix, which tend to name a patient or a video."""
        return {token.lstrip("0") for token in TOKEN.findall(self.prefix) if token.isdecimal()}


class AffixPairing(NamedTuple):
    """One way in which the names pair."""

    true_affixes: Affixes
    predicted_affixes: Affixes
    owners: Rows  # the position of each predicted name's true name, or -1

    @property
    def is_paired(self) -> Flags:
        """For each predicted name."""
        return self.owners >= 0

    @property
    def keeps_true_prefix(self) -> bool:
        return self.true_affixes.prefix in self.predicted_affixes.prefix


class _Cores(NamedTuple):
    """The true names without their affixes."""

    folders: list[str]  # each with its closing slash
    cores: list[str]

    def with_affixes(self, affixes: Affixes) -> list[str]:
        prefix, suffix = affixes
        return [f"{folder}{prefix}{core}{suffix}" for folder, core in zip(*self, strict=True)]


def pairings_by_affix(
    true_names: Sequence[str], predicted_names: Sequence[str]
) -> list[AffixPairing]:
    """The way that pairs the most true names, and its rivals. A name may have folders."""
    folders, stems = _folders_and_stems(true_names)
    true_affixes = _shared_affixes(stems)
    if any(true_affixes):
        core = slice(len(true_affixes.prefix), -len(true_affixes.suffix) or None)
        stems = [stem[core] for stem in stems]
    truth = _Cores(folders, stems)
    positions = dict(zip(predicted_names, itertools.count()))

    trials = _Cores(_spread(truth.folders, TRIALS), _spread(truth.cores, TRIALS))
    hits = {
        affixes: sum(name in positions for name in trials.with_affixes(affixes))
        for affixes in _likely_affixes(truth, predicted_names)
        if not _name_other_splits(true_affixes, affixes)
        and not _name_other_sources(true_affixes, affixes)
    }
    most_hits = max(hits.values(), default=0)
    pairings = [
        AffixPairing(true_affixes, affixes, _owners(truth, affixes, positions, predicted_names))
        for affixes in sorted(hits)
        if hits[affixes] > 1 or 2 * hits[affixes] >= most_hits
    ]
    pairings = [
        pairing
        for pairing in pairings
        if pairing.is_paired.any() and not _is_chance_hit(pairing, truth)
    ]
    if true_affixes.source_numbers():
        pairings = [pairing for pairing in pairings if pairing.keeps_true_prefix] or pairings
    if len(pairings) < 2:
        return pairings
    best = max(pairings, key=lambda pairing: int(pairing.is_paired.sum()))
    return [pairing for pairing in pairings if _is_rival(pairing, best)]


def _is_rival(pairing: AffixPairing, best: AffixPairing) -> bool:
    """A way that pairs fewer names counts if it has other files: an output may be incomplete."""
    has_other_files = (pairing.is_paired & ~best.is_paired).any()
    return bool(has_other_files or pairing.is_paired.sum() == best.is_paired.sum())


def _owners(
    truth: _Cores, affixes: Affixes, positions: dict[str, int], predicted_names: Sequence[str]
) -> Rows:
    lookups = map(positions.get, truth.with_affixes(affixes), itertools.repeat(-1))
    partners = np.fromiter(lookups, np.int64, len(truth.cores))
    paired = np.flatnonzero(partners >= 0)
    owners = np.full(len(predicted_names), -1, np.int64)
    owners[partners[paired]] = paired
    return owners


def _name_other_splits(true: Affixes, predicted: Affixes) -> bool:
    """``train_7`` is another image than ``val_7``."""
    return bool(true.splits() and predicted.splits()) and true.splits() != predicted.splits()


def _name_other_sources(true: Affixes, predicted: Affixes) -> bool:
    """``patient1_7`` is another image than ``patient2_7``."""
    predicted_numbers = predicted.source_numbers()
    return bool(predicted_numbers) and not true.source_numbers() <= predicted_numbers


def _is_chance_hit(pairing: AffixPairing, truth: _Cores) -> bool:
    """A lone ``7_x4`` is not the image 4."""
    paired = pairing.owners[pairing.is_paired]
    if len(paired) > 1 or not truth.cores[paired[0]].isdecimal():
        return False
    return bool(pairing.predicted_affixes.source_numbers() - pairing.true_affixes.source_numbers())


def _folders_and_stems(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """A folder keeps its closing slash."""
    if "/" not in "".join(names):
        return [""] * len(names), list(names)
    stems = [name.rpartition("/")[2] for name in names]
    return list(map(str.removesuffix, names, stems)), stems


def _shared_affixes(stems: list[str]) -> Affixes:
    """The whole words and numbers that open and close every stem. A lone stem has none."""
    if stems.count(stems[0]) == len(stems):
        return Affixes("", "")
    prefix = _shared_start(stems)
    backwards = slice(None, len(prefix) - 1 if prefix else None, -1)
    suffix = _shared_start([stem[backwards] for stem in stems])[::-1]
    return Affixes(prefix, suffix)


def _shared_start(stems: list[str]) -> str:
    """It ends between tokens, and leaves something of every stem."""
    first, last = min(stems), max(stems)
    length = 0
    while length < len(first) - 1 and first[length] == last[length]:
        length += 1
    start = first[:length]
    if not start:
        return ""
    following = set(map(operator.itemgetter(length), stems))
    if any(TOKEN.fullmatch(start[-1] + character) for character in following):
        return start.removesuffix(TOKEN.findall(start)[-1])
    return start


def _likely_affixes(truth: _Cores, predicted_names: Sequence[str]) -> set[Affixes]:
    """The affixes around a true core, in a few names and in those that hold the first core."""
    first_core = truth.cores[0]
    with_first_core = [name for name in predicted_names if first_core in name]
    probes = _spread(predicted_names, PROBES) + _spread(with_first_core, PROBES)

    readings: dict[str, set[Affixes]] = {}  # by the core, with its folder
    for folder, stem in zip(*_folders_and_stems(probes), strict=True):
        for start, stop in _token_spans(stem):
            affixes = Affixes(stem[:start], stem[stop:])
            readings.setdefault(folder + stem[start:stop], set()).add(affixes)
    true_cores = filter(readings.__contains__, map(operator.add, truth.folders, truth.cores))
    return {affixes for core in true_cores for affixes in readings[core]}


def _token_spans(stem: str) -> Iterator[tuple[int, int]]:
    edges = [0, *(token.end() for token in TOKEN.finditer(stem))]
    return itertools.combinations(edges[:MOST_TOKENS], 2)


def _spread(items: Sequence[str], count: int) -> list[str]:
    return list(items[:: len(items) // count + 1])

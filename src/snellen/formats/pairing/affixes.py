"""Pair file names that differ by a constant prefix and suffix, as ``baby`` and ``baby_x4`` do."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")
TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)  # a number, a word, or any one character
PROBES = 12  # names from which affixes are guessed
TRIALS = 200  # names on which each guess is first tried
MOST_TOKENS = 40  # of a probed name


class Affixes(NamedTuple):
    """What stands before and after the part of a stem that both sides share."""

    prefix: str
    suffix: str

    def __str__(self) -> str:
        return f"{self.prefix}*{self.suffix}"


class AffixPairing(NamedTuple):
    """One way in which the names pair."""

    true_affixes: Affixes
    predicted_affixes: Affixes
    partners: dict[str, str]  # the predicted name for each true name that has one


def pairings_by_affix(true_names: Sequence[str], names: Sequence[str]) -> list[AffixPairing]:
    """The ways that pair the most true names. A name is a stem, perhaps within folders."""
    true_parts = [_folder_and_stem(name) for name in true_names]
    true_affixes = _shared_affixes([stem for _, stem in true_parts])
    start, cut = len(true_affixes.prefix), len(true_affixes.suffix)
    cores = [(folder, stem[start : len(stem) - cut]) for folder, stem in true_parts]

    known = set(names)
    trials = _spread(cores, TRIALS)
    hits = {
        affixes: sum(name in known for name in _with_affixes(trials, affixes))
        for affixes in _guesses(cores, names)
    }
    most_hits = max(hits.values(), default=0)
    pairings = []
    for affixes in sorted(hits):
        if 2 * hits[affixes] >= most_hits:
            pairs = zip(true_names, _with_affixes(cores, affixes), strict=True)
            partners = {true_name: name for true_name, name in pairs if name in known}
            pairings.append(AffixPairing(true_affixes, affixes, partners))
    most = max((len(pairing.partners) for pairing in pairings), default=0)
    return [pairing for pairing in pairings if len(pairing.partners) == most > 0]


def _folder_and_stem(name: str) -> tuple[str, str]:
    """The folder keeps its closing slash."""
    cut = name.rfind("/") + 1
    return name[:cut], name[cut:]


def _with_affixes(cores: Sequence[tuple[str, str]], affixes: Affixes) -> list[str]:
    prefix, suffix = affixes
    return [f"{folder}{prefix}{core}{suffix}" for folder, core in cores]


def _shared_affixes(stems: list[str]) -> Affixes:
    """The whole words and numbers that open and close every stem. A lone stem has none."""
    if len(set(stems)) < 2:
        return Affixes("", "")
    prefix = _shared_start(stems)
    suffix = _shared_start([stem[len(prefix) :][::-1] for stem in stems])[::-1]
    return Affixes(prefix, suffix)


def _shared_start(stems: list[str]) -> str:
    """It ends between tokens, and leaves something of every stem."""
    first, last, shortest = min(stems), max(stems), min(map(len, stems))
    length = next((at for at in range(shortest) if first[at] != last[at]), shortest - 1)
    start = first[:length]
    following = {stem[len(start)] for stem in stems}
    if start and any(TOKEN.fullmatch(start[-1] + character) for character in following):
        return start.removesuffix(TOKEN.findall(start)[-1])
    return start


def _guesses(cores: list[tuple[str, str]], names: Sequence[str]) -> set[Affixes]:
    """The affixes around a true core, in a few names and in those that hold the first core."""
    first_core = cores[0][1]
    probes = _spread(names, PROBES) + _spread([n for n in names if first_core in n], PROBES)
    known = set(cores)
    guesses = set()
    for folder, stem in map(_folder_and_stem, probes):
        for start, stop in _token_spans(stem):
            if (folder, stem[start:stop]) in known:
                guesses.add(Affixes(stem[:start], stem[stop:]))
    return guesses


def _token_spans(stem: str) -> Iterator[tuple[int, int]]:
    edges = [0, *(token.end() for token in TOKEN.finditer(stem))]
    return itertools.combinations(edges[:MOST_TOKENS], 2)


def _spread(items: Sequence[T], count: int) -> list[T]:
    return list(items[:: len(items) // count + 1])

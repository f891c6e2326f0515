"""Find each true sample's prediction by id: equal ids, then unique stems, then affixes."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, id_order
from snellen.core.options import option_flag
from snellen.formats.folders import stem_id
from snellen.formats.pairing.subsets import PREDICTED, Subset, chosen_ids


class Named(NamedTuple):
    """One side's ids, and what messages call that side."""

    name: str
    ids: Collection[Id]
    are_files: bool = False  # only the names of files have folders and affixes


class Pairing(NamedTuple):
    """The samples to score, in id order."""

    partners: dict[Id, Id]  # each true id's predicted id
    spare: list[Id]  # predictions that have no truth
    inferred: tuple[str, ...]


def pair_ids(
    truth: Named, predictions: Named, subset: Subset | None = None, noun: str = "prediction"
) -> Pairing:
    """Every true sample within ``subset`` needs a partner, which messages call ``noun``."""
    partners, how = _partners(truth, predictions)
    taken = set(partners.values())
    spare = [key for key in predictions.ids if key not in taken]
    inferred = [how] if how else []

    wanted = list(truth.ids)
    if subset is not None:
        chosen = partners if subset == PREDICTED else chosen_ids(subset, truth.ids, truth.name)
        if 0 < len(chosen) < len(wanted):
            inferred.append(f"Scored {len(chosen):,} of the {len(wanted):,} in {truth.name}.")
            wanted = list(chosen)
    missing = [key for key in wanted if key not in partners]
    if missing:
        raise _missing(predictions, noun, missing, len(wanted), subset)
    in_order = (wanted[position] for position in id_order(wanted))
    return Pairing({key: partners[key] for key in in_order}, spare, tuple(inferred))


def _partners(truth: Named, predictions: Named) -> tuple[dict[Id, Id], str]:
    """The pairs, and a line on how they were found if their ids are not equal."""
    equal = {key: key for key in truth.ids if key in predictions.ids}
    if len(equal) == len(truth.ids) or not predictions.ids:
        return equal, ""
    true_names, names = _paths(truth), _paths(predictions)
    if _has_folders(truth) != _has_folders(predictions):
        if equal and _has_folders(predictions):  # its subfolders may hold anything
            return equal, ""
        true_names, names = _stems(truth, predictions), _stems(predictions, truth)
        by_stem = {key: names[stem] for stem, key in true_names.items() if stem in names}
        if by_stem:
            return by_stem, "Paired files by stem, as only one side has subfolders."
    if equal or not (truth.are_files and predictions.are_files):
        return equal, ""
    return _by_affix(true_names, names, predictions.name)


def _has_folders(side: Named) -> bool:
    return side.are_files and any(isinstance(key, str) and "/" in key for key in side.ids)


def _paths(side: Named) -> dict[str, Id]:
    return {str(key): key for key in side.ids}


def _stems(side: Named, other: Named) -> dict[str, Id]:
    stems: dict[str, Id] = {}
    for key in side.ids:
        stem = str(key).rpartition("/")[2] if side.are_files else str(key)
        first = stems.setdefault(stem, key)
        if first != key:
            raise InputError(
                f"{side.name} has the stem {quote_for_message(stem_id(stem))} twice, as"
                f" {quote_for_message(first)} and"
                f" {quote_for_message(key)}, but {other.name} has no subfolders to tell them"
                " apart.",
                "Give both sides the same subfolders, or give the subfolder that is meant.",
            )
    return stems


def _by_affix(
    true_names: Mapping[str, Id], names: Mapping[str, Id], source: str
) -> tuple[dict[Id, Id], str]:
    from snellen.formats.pairing.affixes import pairings_by_affix

    pairings = pairings_by_affix(list(true_names), list(names))
    if not pairings:
        return {}, ""
    if len(pairings) > 1:
        ways = [str(pairing.predicted_affixes) for pairing in pairings]
        raise InputError(
            f"The files in {source} pair with the truth in several ways: {listed(ways, 4)}.",
            f"Choose one with a quoted pattern, such as '{os.path.join(source, ways[0])}.*'.",
        )
    true_affixes, affixes, partners = pairings[0]
    how = f"Paired the truth's {true_affixes} with {affixes} in {source}."
    return {true_names[true]: names[predicted] for true, predicted in partners.items()}, how


def _missing(
    predictions: Named, noun: str, missing: list[Id], wanted: int, subset: Subset | None
) -> InputError:
    cause = f"{predictions.name} has no {noun} for {listed(missing, 4)}."
    advice = [f"It has {listed(predictions.ids, 4)}."] if predictions.ids else []
    if len(missing) < wanted:
        advice.append(f"This holds for {len(missing):,} of {counted(wanted, 'sample')}.")
        if subset is None and noun == "prediction":
            advice.append(f"To score only the others, use {option_flag('only_images', PREDICTED)}.")
    elif predictions.are_files:
        advice.append("Name the files as in the truth, or give patterns such as 'out/*_fake.png'.")
    return InputError(cause, *advice)

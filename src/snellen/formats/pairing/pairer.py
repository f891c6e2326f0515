"""The one pairer: find each true sample's prediction, among files, rows or dictionary keys.

Names pair by the first rule that fits: equal ids, then the ends of paths, then constant affixes.
A caller states only its ``PairingPolicy``.
"""

import itertools
import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.formats.pairing.image_names import SampleNames, stem_of
from snellen.formats.pairing.subsets import EVERY_SAMPLE, PREDICTED, Selection

UNPAIRED = -1
MOST_WAYS = 4  # for which a message gives a pattern


class PairingPolicy(NamedTuple):
    """What becomes of a sample that only one side has."""

    missing: Literal["refuse", "empty"]  # a true sample without a prediction
    spare: Literal["refuse", "skip"]  # a prediction without a true sample
    noun: str = "prediction"  # what messages call a true sample's partner
    tries_affixes: bool = True
    drops_zeros: bool = False  # whether 139 may stand for the stem 000139, as in Ultralytics


class Pairing(NamedTuple):
    """Positions among each side's names."""

    scored: Rows  # the true samples that are scored, in their order
    partners: Rows  # the prediction for each of those, or UNPAIRED
    owners: Rows  # the true sample for each prediction, or UNPAIRED
    spare: list[Id]  # the predictions that are skipped
    inferred: tuple[str, ...]


def pair_samples(
    truth: SampleNames,
    predictions: SampleNames,
    policy: PairingPolicy,
    selection: Selection = EVERY_SAMPLE,
) -> Pairing:
    """Pair the two sides, and refuse what the policy does not allow."""
    owners, how = _find_owners(truth, predictions, policy)
    is_paired = owners != UNPAIRED
    partners = np.full(len(truth.ids), UNPAIRED, np.int64)
    partners[owners[is_paired]] = np.flatnonzero(is_paired)
    spare = _ids_at(predictions, np.flatnonzero(~is_paired))

    scored = selection.positions_among(truth, has_prediction=partners != UNPAIRED)
    if selection.subset == PREDICTED and len(scored) == 0 and (spare or not selection.is_batch):
        raise _missing_error(truth, predictions, policy, selection, list(truth.ids), len(truth.ids))
    partners = partners[scored]

    missing = scored[partners == UNPAIRED]
    if len(missing) and policy.missing == "refuse":
        missing_ids = _ids_at(truth, missing)
        raise _missing_error(truth, predictions, policy, selection, missing_ids, len(scored))
    if spare and policy.spare == "refuse":
        raise _spare_error(truth, predictions, spare)

    inferred = [how, selection.summary_line(truth, len(scored))]
    return Pairing(scored, partners, owners, spare, tuple(filter(None, inferred)))


def _ids_at(names: SampleNames, positions: Rows) -> list[Id]:
    return [names.ids[position] for position in positions.tolist()]


def _find_owners(
    truth: SampleNames, predictions: SampleNames, policy: PairingPolicy
) -> tuple[Rows, str]:
    """Each prediction's true sample, and a line on how they were found if that is not plain."""
    lookups = map(truth.positions.get, predictions.ids, itertools.repeat(UNPAIRED))
    owners = np.fromiter(lookups, np.int64, len(predictions.ids))
    equal_count = np.count_nonzero(owners != UNPAIRED)
    if equal_count == len(owners) and not truth.has_repeats:
        return owners, ""
    if truth.origin == predictions.origin == "ids" or not truth.ids:
        return owners, ""

    # A folder that holds predictions may keep anything else in its subfolders.
    if equal_count and policy.missing == "refuse" and predictions.origin == "folder":
        is_complete = equal_count == len(truth.ids)
        if is_complete or (predictions.has_folders and not truth.has_folders):
            return owners, ""

    how = ""
    if truth.has_folders or predictions.has_folders or truth.has_repeats or policy.drops_zeros:
        owners = _owners_by_path(truth, predictions, policy.drops_zeros)
        if truth.has_folders != predictions.has_folders and "folder" in (
            truth.origin,
            predictions.origin,
        ):
            how = "Paired files by file name, because only one of the two folders has subfolders."
    if (owners != UNPAIRED).any():
        return owners, how
    if policy.tries_affixes and "ids" not in (truth.origin, predictions.origin):
        return _owners_by_affix(truth, predictions)
    return owners, ""


def _owners_by_path(truth: SampleNames, predictions: SampleNames, drops_zeros: bool) -> Rows:
    """No two paths get the same true sample."""
    taken: dict[int, Id] = {}
    owners = []
    candidates = truth.candidates(predictions, drops_zeros=drops_zeros)
    for path, found in zip(predictions.ids, candidates, strict=True):
        if len(found) > 1:
            rivals = [truth.ids[position] for position in found]
            raise InputError(
                f"{truth.source} has several images with the stem"
                f" {quote_for_message(stem_of(path))}: {listed(rivals, 4)}.",
                f"Name the images in {predictions.source} with the same folders, or by their ids.",
            )
        if found and taken.setdefault(found[0], path) != path:
            raise InputError(
                f"{predictions.source} has both {quote_for_message(taken[found[0]])} and"
                f" {quote_for_message(path)} for the image"
                f" {quote_for_message(truth.ids[found[0]])} of {truth.source}.",
                "Give both sides the same subfolders, or give only the subfolder to score.",
            )
        owners.append(found[0] if found else UNPAIRED)
    return np.array(owners, np.int64)


def _owners_by_affix(truth: SampleNames, predictions: SampleNames) -> tuple[Rows, str]:
    from snellen.formats.pairing.affixes import pairings_by_affix

    pairings = pairings_by_affix(*_comparable_names(truth, predictions))
    if not pairings:
        return np.full(len(predictions.ids), UNPAIRED, np.int64), ""
    source = predictions.source
    if len(pairings) > 1:
        ways = [str(pairing.predicted_affixes) for pairing in pairings]
        advice = ["Keep only one kind of name."]
        if os.path.isdir(source):
            folders = "**" if predictions.has_folders else ""
            patterns = [os.path.join(source, folders, f"{way}.*") for way in ways[:MOST_WAYS]]
            advice = [
                "Choose the files that belong to this ground truth, with a quoted pattern:",
                *(f"'{pattern}'" for pattern in patterns),
            ]
        cause = (
            f"The files in {source} pair with the ground truth in several ways: {listed(ways, 4)}."
        )
        raise InputError(cause, *advice)
    true_affixes, predicted_affixes, owners = pairings[0]
    return owners, f"Paired the true files {true_affixes} with {predicted_affixes} in {source}."


def _comparable_names(
    truth: SampleNames, predictions: SampleNames
) -> tuple[Sequence[str], Sequence[str]]:
    """Both sides' stems where their folders cannot be compared, and otherwise their paths."""
    is_written = "written" in (truth.origin, predictions.origin)
    if is_written or truth.has_folders != predictions.has_folders:
        true_stems, predicted_stems = truth.stem_texts(), predictions.stem_texts()
        if _are_distinct(true_stems) and _are_distinct(predicted_stems):
            return true_stems, predicted_stems
    return truth.texts, predictions.texts


def _are_distinct(texts: Sequence[str]) -> bool:
    return len(set(texts)) == len(texts)


def _missing_error(
    truth: SampleNames,
    predictions: SampleNames,
    policy: PairingPolicy,
    selection: Selection,
    missing: list[Id],
    wanted_count: int,
) -> InputError:
    cause = f"{predictions.source} has no {policy.noun} for {listed(missing, 4)}."
    advice = [f"Its samples are named {listed(predictions.ids, 4)}."] if predictions.ids else []
    if len(missing) < wanted_count:
        advice.append(
            f"This is the case for {len(missing):,} of {counted(wanted_count, 'sample')}."
        )
        if selection.subset is None and policy.noun == "prediction":
            advice.append(f"To score only the others, use {option_flag('only_images', PREDICTED)}.")
    elif predictions.origin == "folder":
        advice.append(
            "Name the files as in the ground truth, or give patterns such as 'out/*_fake.*'."
        )
    elif truth.origin == "ids":
        advice.append("Ids are compared as text.")
    return InputError(cause, *advice)


def _spare_error(truth: SampleNames, predictions: SampleNames, spare: list[Id]) -> InputError:
    return InputError(
        f"{predictions.source} has {listed(spare, 4)}, which {truth.source} lacks.",
        f"The ground truth has {listed(truth.ids, 4)}.",
        "Add the missing ground truth, or remove the prediction.",
    )

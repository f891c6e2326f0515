"""Refuse sets whose settled labels cannot be what their author meant."""

import numpy as np

from snellen.core.errors import InputError, listed
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.formats.label_maps import checks, meanings
from snellen.formats.label_maps.stored import VALUES, VOID, Storage, storages_in
from snellen.semantic.settling import set_cells


def refuse_misread_labels(tally: Tally, void: int | None, has_classes: bool) -> None:
    """The checks of the whole set, once it is settled."""
    if VALUES not in tally.tables:
        return
    labels = checks.SetLabels.of(tally)
    truth, predicted = set(labels.truth), set(labels.predicted)
    if not has_classes:
        checks.refuse_scores(labels)
    if void == 255 and meanings.set_values(tally)["may_be_binary"].all():
        _refuse_doubtful_void(tally, truth, predicted)
    if predicted == {255} and _has_predicted_zero(tally) and truth - {255}:
        _refuse_binary_predictions(tally, truth, void)
    scored = ({key: side[key] for key in side.keys() - {void}} for side in labels)
    checks.refuse_unshared_labels(checks.SetLabels(*scored), tally)


def refuse_voided_foreground(tally: Tally) -> None:
    """With two classes listed, a truth of 0 and 255 would leave only its background scored."""
    if VALUES not in tally.tables or len(tally.classes) != 2:
        return
    values = meanings.set_values(tally)
    if set(values["label"][values["is_truth"]].tolist()) - {VOID} == {0, 255}:
        raise InputError(
            "The ground truth has only 0 and 255. When the classes are listed, 255 is void, so"
            " only the background would be scored.",
            f"If 255 is the foreground, use {option_flag('binary')}.",
            f"If it is void, use {option_flag('ignore', 255)}.",
        )


def refuse_permuted_colours(tally: Tally, void: int | None) -> None:
    """Palettes and colours can pair classes wrongly, as BGR does against RGB."""
    if VALUES not in tally.tables:
        return
    storages = storages_in(meanings.set_values(tally))
    has_rgb = Storage.COLOURS in storages
    if not has_rgb and Storage.PALETTE not in storages:
        return
    cells = set_cells(tally, void)
    classes, owners = np.unique(cells["truth"], return_inverse=True)
    labels, columns = np.unique(cells["predicted"], return_inverse=True)
    keys, rows = np.unique(owners * len(labels) + columns, return_inverse=True)
    owners, columns = np.divmod(keys, len(labels))
    pixels = np.bincount(rows, cells["pixels"])
    is_usual = pixels > 0.8 * np.bincount(owners, pixels)[owners]
    is_moved = is_usual & (classes[owners] != labels[columns])
    moved = int(is_moved.sum())
    is_one_to_one = len(np.unique(columns[is_usual])) == is_usual.sum()
    if moved > 1 and 2 * moved > len(classes) and is_one_to_one:
        raise InputError(
            f"{moved} of the {len(classes)} true classes are each predicted as one other class, so"
            " the ground truth and the predictions seem to use different colours or palettes.",
            "If one side was saved as BGR, save it as RGB." if has_rgb else "",
            ""
            if has_rgb
            else f"If the indexes are the labels, use {option_flag('palette', 'indexes')}.",
            meanings.PALETTE_ADVICE,
        )


def refuse_shifted_labels(tally: Tally, void: int | None) -> None:
    """Refuse sides that count their classes from different starts."""
    cells = set_cells(tally, void)
    steps = cells["predicted"] - cells["truth"]
    right, total = cells["pixels"][steps == 0].sum(), cells["pixels"].sum()
    if 5 * right >= total:  # which leaves too few pixels to be shifted
        return
    for step, word in ((-1, "lower"), (1, "higher")):
        shifted = cells["pixels"][steps == step].sum()
        is_most = shifted > max(total / 2, 4 * right)
        if is_most and len(np.unique(cells["truth"][steps == step])) > 2:
            values = set(np.unique(cells["predicted"]).tolist()) - {255, VOID}
            moved = {value: value - step if value >= step else 255 for value in sorted(values)}
            remap = ",".join(f"{old}={new}" for old, new in moved.items())
            raise InputError(
                f"At most pixels, the predicted label is one {word} than the true label, so the"
                " two seem to number their classes differently.",
                f"To shift the predictions, use --prediction-remap {remap}"
                " (prediction_remap= in Python).",
                f"To score them as they are, use {option_flag('prediction_remap', '0=0')}.",
            )


def _has_predicted_zero(tally: Tally) -> bool:
    values = meanings.set_values(tally)
    return bool((values["label"][~values["is_truth"]] == 0).any())


def _mixes_whites(tally: Tally) -> bool:
    """Whether no truth has 255 beside its 1, as void would be, or 1 is on only stray pixels."""
    values = tally.tables[VALUES]
    ones, whites = (values["is_truth"] & (values["label"] == label) for label in (1, 255))
    is_stray = 20 * values["pixels"][ones].sum() < values["pixels"][whites].sum()
    return bool(is_stray or not np.isin(values["sample"][ones], values["sample"][whites]).any())


def _marks_foreground(tally: Tally) -> bool:
    """Whether most of the predicted 255 lies on the truth's classes, as a mask's would."""
    cells, values = tally.tables["cells"], tally.tables[VALUES]
    is_on_class = (cells["predicted"] == 255) & ~np.isin(cells["truth"], (0, 255))
    every = values["pixels"][~values["is_truth"] & (values["label"] == 255)].sum()
    return bool(2 * cells["pixels"][is_on_class].sum() > every)


def _refuse_doubtful_void(tally: Tally, truth: set[int], predicted: set[int]) -> None:
    """No option has said that 255 is void, and here it may well be a class."""
    void_advice = f"If it is void, use {option_flag('ignore', 255)}."
    if checks.are_even_greys(truth | predicted) or checks.are_even_greys(truth):
        raise InputError(
            f"The labels {listed(sorted({0} | truth | predicted), 6)} are evenly spaced greys, so"
            " 255 may be a class or void.",
            f"If it is a class, use {option_flag('ignore', 'none')}.",
            void_advice,
        )
    if truth == {255}:
        raise InputError(
            "The ground truth has only 0 and 255, so 255 may be its foreground or void. The"
            f" predictions have {listed(sorted(predicted), 4)}.",
            f"If every label except 0 is foreground, use {option_flag('binary')}.",
            void_advice,
        )
    if truth == {1, 255} and _mixes_whites(tally):
        raise InputError(
            "The ground truth has both 1 and 255, and both seem to mark its foreground.",
            f"If both are foreground, use {option_flag('binary')}.",
            void_advice.replace("it is", "255 is"),
        )
    if truth <= {1} and predicted == {1, 255} and _marks_foreground(tally):
        raise InputError(
            "The ground truth is binary, but the predictions mark its foreground with both 1 and"
            " 255.",
            f"If both are foreground, use {option_flag('binary')}.",
            void_advice,
        )


def _refuse_binary_predictions(tally: Tally, truth: set[int], void: int | None) -> None:
    """Predictions of 0 and 255 are a mask, unless their 255 is the truth's own."""
    if 255 in truth and (void != 255 or not _marks_foreground(tally)):
        return
    labels = sorted(truth - {255})
    remap = option_flag("prediction_remap", f"255={labels[0]}")
    raise InputError(
        "The predictions have only 0 and 255, but the ground truth has the labels"
        f" {listed([0, *labels], 5)}.",
        f"If 255 stands for class {labels[0]}, use {remap}.",
        ""
        if 255 in truth
        else f"If every label except 0 is foreground, use {option_flag('binary')}.",
    )

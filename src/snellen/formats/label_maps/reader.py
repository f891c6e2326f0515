"""Turn a picture into a map of whole numbers, as the user's options say."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, as_array, is_tensor
from snellen.core.errors import InputError, choices_hint, counted, listed, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.formats.images.maps import Picture, has_floats
from snellen.formats.label_maps import palettes, thresholds
from snellen.formats.label_maps.options import LabelOptions, LabelRules, Remap
from snellen.formats.label_maps.stored import VOID, LabelMap, Storage, replaced
from snellen.geometry.labels.label_runs import LabelRuns, runs_of

WHOLE_SLACK = 0.01  # a float this near to a whole number is a label
EVERY_GREY = bytes(range(256))
MOST_JPEG_TINT = 32  # by which the channels of a grey JPEG may differ


class LabelReader:
    """One task's options, applied to one side at a time.

    ``void`` is the true label that is not scored, ``names`` are the classes of any palette, and
    ``takes_scores`` says whether probabilities are cut at 0.5 unasked. A picture may hold
    ``LabelRuns``, unless the rules make it binary.
    """

    most_colours = palettes.MOST_COLOURS  # in one RGB picture

    def __init__(
        self,
        rules: LabelRules,
        reading: LabelOptions,
        ignore: int | str | None,
        classes: Mapping[int, str] | None = None,
        *,
        takes_scores: bool,
    ) -> None:
        self._rules, self._reading, self._takes_scores = rules, reading, takes_scores
        self._palette = reading.palette if isinstance(reading.palette, tuple) else ()
        rows = dict(enumerate(row.name for row in self._palette))
        self.void = _label_called(ignore, classes or rows)
        self._void_rows = [row for row, name in rows.items() if name.lower() in palettes.VOID_NAMES]
        self.names: dict[Id, str] = {
            row: name for row, name in rows.items() if row not in (*self._void_rows, self.void)
        }
        if self._palette and (takes_scores or rules.makes_binary):
            self.require_background_first()

    def require_background_first(self) -> None:
        """Label 0 is the background, so the palette's first row must be that."""
        scored = [(at, row) for at, row in enumerate(self._palette) if at in self.names]
        named = [at for at, row in scored if row.name.lower() in palettes.BACKGROUND_NAMES]
        backgrounds = named or [at for at, row in scored if row.colour == 0]
        if backgrounds and 0 not in backgrounds:
            first, background = (self._palette[at].name for at in (0, backgrounds[0]))
            raise InputError(
                f"The palette's first row, {quote_for_message(first)}, would be scored as the"
                f" background, but {quote_for_message(background)} seems to be the real"
                " background.",
                "Put the background's row first.",
            )

    def truth(self, picture: Picture, *, keeps_labels: bool = False) -> LabelMap:
        """``keeps_labels``: the threshold is for the predictions' channels alone."""
        rules = self._rules
        truth = self._decoded(picture, self._reading.truth_remap, is_truth=True)
        is_labels = not rules.makes_binary or (keeps_labels and not rules.binary)
        if is_labels and rules.truth_threshold is None and not has_floats(truth.values):
            return truth
        is_void = self._void_pixels(truth)
        if is_void is not None:
            truth = truth.with_values(as_array(truth.values, "") * ~is_void, truth.storage)
        truth = self._true_foreground(truth)
        return truth if is_void is None else with_void(truth, is_void)

    def _true_foreground(self, truth: LabelMap) -> LabelMap:
        threshold, truth_threshold = self._rules.threshold, self._rules.truth_threshold
        if has_floats(truth.values):
            if truth_threshold is not None:
                return thresholds.cut_scores(truth, truth_threshold)
            is_fraction = threshold is not None and 0 < threshold < 1  # not for logits or bytes
            return thresholds.cut_fractions(truth, threshold if is_fraction else None)
        if truth_threshold is not None:
            return thresholds.cut_integers(truth, truth_threshold, "truth_threshold")
        if threshold is None or self._rules.binary or self._palette:
            return truth.with_values(truth.values != 0, Storage.BINARY)
        return thresholds.true_foreground(truth, threshold)

    def prediction(self, picture: Picture) -> LabelMap:
        """A palette's void is ``VOID`` here too, which is no class."""
        threshold = self._rules.threshold
        predicted = self._decoded(picture, self._reading.prediction_remap, is_truth=False)
        if has_floats(predicted.values):
            return thresholds.cut_scores(predicted, threshold)
        if threshold is not None and not self._rules.binary:
            return thresholds.cut_integers(predicted, threshold, "threshold")
        if threshold is not None and int(predicted.values.max()) > 127:
            raise InputError(
                f"{picture.name} holds integers, which binary (--binary) and threshold"
                " (--threshold) read differently.",
                "For labels, leave out the threshold. For scores, leave out binary (--binary).",
            )
        if self._rules.binary:
            is_foreground = predicted.values != 0
            if self._void_rows:
                is_foreground &= predicted.values != VOID
            return predicted.with_values(is_foreground, Storage.BINARY)
        return predicted

    def _void_pixels(self, truth: LabelMap) -> Array | None:
        labels = [VOID] if self._void_rows else []
        if self.void is not None:
            labels.append(self.void)
        return np.isin(as_array(truth.values, ""), labels) if labels else None

    def _decoded(self, picture: Picture, remap: Remap | None, is_truth: bool) -> LabelMap:
        """Integers after any palette and remap, or else floats that are scores."""
        reads_colours = picture.is_colour or self._reading.palette not in (None, "indexes")
        if isinstance(picture.values, LabelRuns) and (reads_colours or remap is not None):
            return self._decoded_runs(picture, remap, is_truth)
        rules = self._rules
        is_cut = rules.threshold is not None or (is_truth and rules.truth_threshold is not None)
        if 0 in picture.values.shape:
            raise InputError(
                f"{picture.name} has the size {list(picture.values.shape)}: no pixels."
            )
        if picture.lossy:
            picture = _lossy_mask(picture, is_cut and not self._palette)
        if has_floats(picture.values):
            threshold = rules.truth_threshold if is_truth else rules.threshold
            is_scores = threshold is not None and remap is None
            labels = None if is_scores else _rounded(picture)
            if labels is None:
                self._require_scores(picture, remap)
                return LabelMap(picture)
            picture = picture._replace(values=labels)
        side = self._by_palette(picture) if self._palette else self._as_stored(picture, is_cut)
        if remap is None:
            return side
        if side.storage == Storage.COLOURS:
            raise InputError(
                f"{picture.name} is RGB, so it has no labels to remap.",
                "Name its colours with --palette FILE (palette= in Python).",
            )
        old, new = np.array(remap, np.int64).T
        return side.with_values(replaced(side.values, old, new), Storage.NUMBERS)

    def _decoded_runs(self, picture: Picture, remap: Remap | None, is_truth: bool) -> LabelMap:
        """The runs are decoded as one row of pixels, which is too thin to show blended colours."""
        layout = picture.values.layout
        row = picture._replace(values=picture.values.labels[None])
        try:
            side = self._decoded(row, remap, is_truth)
        except InputError:  # its message must count pixels, not runs
            return self._decoded(
                picture._replace(values=np.asarray(picture.values)), remap, is_truth
            )
        runs = LabelRuns(layout, side.values[0])
        if picture.is_colour and side.storage == Storage.COLOURS:
            palettes.refuse_blended(runs, picture.name, self.most_colours)
        return side.with_values(runs, side.storage)

    def _require_scores(self, picture: Picture, remap: Remap | None) -> None:
        may_be_scores = self._takes_scores or self._rules.makes_binary
        if remap is not None or self._palette or not may_be_scores:
            raise InputError(
                f"{picture.name} has values that are not integers.",
                "Give labels, and resize them only by nearest neighbour.",
                f"If they are foreground probabilities, use {option_flag('threshold', 0.5)}.",
            )

    def _as_stored(self, picture: Picture, is_cut: bool) -> LabelMap:
        """Without a palette file. A threshold or ``--binary`` needs each map's meaning at once."""
        if picture.is_colour and is_cut:
            cause = (
                f"{picture.name} is RGB with channels that differ, so a threshold cannot be"
                " applied."
            )
            raise InputError(
                cause,
                f"If every colour except black is foreground, use {option_flag('binary')} alone.",
            )
        if picture.is_colour:
            colours = _colours_of(picture)
            palettes.refuse_blended(runs_of(colours), picture.name, self.most_colours)
            labels = palettes.colour_labels(colours)
            return LabelMap(picture._replace(values=labels), Storage.COLOURS)
        if picture.palette is None or self._reading.palette == "indexes":
            return LabelMap(picture, Storage.GREY_RGB if picture.is_rgb else Storage.NUMBERS)
        entries = picture.palette
        reds, greens, blues = (entries[:, band].tobytes() for band in range(3))
        is_grey = reds == greens == blues
        if is_grey and (not any(reds) or reds == EVERY_GREY[: len(reds)]):
            return LabelMap(picture)  # the palette says nothing that the indexes do not
        if is_grey and (self._rules.makes_binary or self._reading.palette == "colours"):
            greys = _indexed(entries[:, 0], picture)
            return LabelMap(picture._replace(values=greys))
        if self._reading.palette == "colours":
            labels = palettes.colour_labels(_colours_of(picture))
            return LabelMap(picture._replace(values=labels), Storage.COLOURS)
        if self._rules.makes_binary:
            require_black_first(picture, self.void)
        return LabelMap(picture, Storage.GREY_PALETTE if is_grey else Storage.PALETTE)

    def _by_palette(self, picture: Picture) -> LabelMap:
        """Row numbers, with ``VOID`` for the rows that are ignored."""
        rows, storage = picture.values, Storage.NUMBERS
        known = np.array([row.colour for row in self._palette], np.int64)
        has_colours = picture.is_colour or picture.palette is not None
        if picture.is_rgb and not has_colours:
            has_colours = _is_grey_colours(picture, known)
            storage = Storage.GREY_COLOURS if has_colours else Storage.GREY_RGB
        if has_colours:
            colours, order = _colours_of(picture), known.argsort()
            rows = order[known[order].searchsorted(colours).clip(max=len(known) - 1)]
            _require_known(colours, known[rows] == colours, picture.name)
        if storage == Storage.GREY_COLOURS and np.array_equal(rows, picture.values):
            storage = Storage.NUMBERS  # both readings agree
        if self._void_rows:
            old = np.array(self._void_rows, np.int64)
            rows = replaced(rows, old, np.full_like(old, VOID))
        return LabelMap(picture._replace(values=rows), storage)


def with_void(truth: LabelMap, is_void: Array) -> LabelMap:
    """The same truth, of which these pixels are not scored."""
    values = as_array(truth.values, "")
    wide = values.astype(np.int64 if values.itemsize > 2 else np.int32)
    wide[is_void] = VOID
    return truth._replace(picture=truth.picture._replace(values=wide))


def _label_called(ignore: int | str | None, names: Mapping[int, str]) -> int | None:
    if not isinstance(ignore, str):
        return ignore
    if ignore == "none":
        return None
    if re.fullmatch(r"#[0-9a-fA-F]{6}", ignore) and not names:
        return int(palettes.colour_labels(np.array(int(ignore[1:], 16))))
    for label, name in names.items():
        if name.casefold() == ignore.casefold():
            return label
    advice = choices_hint(ignore, names.values()) if names else "Give a label, or none."
    raise InputError(
        f"ignore (--ignore): there is no class called {quote_for_message(ignore)}.", advice
    )


def _lossy_mask(picture: Picture, is_cut: bool) -> Picture:
    """Compression leaves only a black and white mask readable, and only through a threshold."""
    cause = f"{picture.name} is {picture.lossy}, whose compression changes labels."
    advice = "Save the original labels as PNG."
    if picture.is_colour:
        if np.ptp(picture.values, axis=2).max() > MOST_JPEG_TINT:
            raise InputError(cause, advice)
        picture = picture._replace(values=picture.values[:, :, 1], is_colour=False)
    if not is_cut:
        mask_advice = f"If it is a black and white mask, use {option_flag('threshold', 0.5)}."
        raise InputError(cause, advice, mask_advice if picture.values.max() > 127 else "")
    return picture


def _rounded(picture: Picture) -> ArrayOrTensor:
    """The labels that floats stand for; None if they are not near whole numbers."""
    values = picture.values
    low, high = float(values.min()), float(values.max())
    if not -(2**53) < low <= high < 2**53:
        return None
    slack = WHOLE_SLACK
    if picture.is_rescaled and high > 1 + WHOLE_SLACK:  # eight bits round to 255 steps
        slack = min(max(slack, (high - low) / 500), 0.25)
    labels = values.round()
    is_faint_logits = -slack <= low < -thresholds.SCORE_SLACK and high <= slack
    if is_faint_logits or float(abs(values - labels).max()) > slack:
        return None
    if is_tensor(labels):
        return labels.long()
    return labels.astype(np.uint8 if low > -0.5 and high < 255.5 else np.int64)


def _colours_of(picture: Picture) -> Array:
    values: Array = picture.values
    if picture.palette is not None:
        return _indexed(palettes.packed_colours(picture.palette), picture)
    if values.dtype != np.uint8:
        cause = f"{picture.name} is RGB of more than 8 bits."
        raise InputError(cause, "Save it with 8 bits in each channel.")
    if picture.is_colour:
        return palettes.packed_colours(values)
    return np.asarray(values.astype(np.int32) * palettes.GREY_STEP)


def _indexed(entries: Array, picture: Picture) -> Array:
    advice = f"To take the indexes as labels, use {option_flag('palette', 'indexes')}."
    return palettes.look_up(entries, np.asarray(picture.values), picture.name, advice)


def _is_grey_colours(picture: Picture, known: Collection[int]) -> bool:
    """RGB with equal channels holds colours if they are all in the palette, else row numbers."""
    return bool(np.isin(np.unique(_colours_of(picture)), list(known)).all())


def _require_known(colours: Array, is_known: Array, name: str) -> None:
    if not is_known.all():
        strays = map(palettes.colour_name, np.unique(colours[~is_known]).tolist())
        pixels = counted(int(np.count_nonzero(~is_known)), "pixel")
        raise InputError(
            f"{name} has {pixels} whose colour is not in the palette: {listed(strays, 4)}.",
            "Add a row for each colour. To ignore a colour, call its row void.",
        )


def require_black_first(picture: Picture, void: int | None) -> None:
    """Index 0 is the background, unless the palette puts black elsewhere."""
    assert picture.palette is not None
    is_black = ~picture.palette.any(axis=1)
    first_black = int(is_black.argmax())
    if first_black not in (0, void) and (picture.values == first_black).any():
        raise InputError(
            f"{picture.name} has black at index {first_black}, so it is not clear which label is"
            " the background.",
            f"If black is the background, use {option_flag('palette', 'colours')}.",
            f"If index 0 is the background, use {option_flag('palette', 'indexes')}.",
        )

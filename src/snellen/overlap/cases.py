"""Turn what a user gives for a case into the maps that are measured."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import ArrayOrTensor, Flags, as_array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tally import Table
from snellen.formats.images.maps import Picture, has_floats, stored_picture, turned_alike
from snellen.formats.label_maps import grids
from snellen.formats.label_maps.meanings import meanings_of
from snellen.formats.label_maps.reader import LabelReader, with_void
from snellen.formats.label_maps.scores import best_channels
from snellen.formats.label_maps.stored import VOID, LabelMap, Storage, values_block, values_table
from snellen.formats.label_maps.within import outside_of
from snellen.geometry.labels.counting import LabelPairs, count_pairs, count_placed_pairs, pair_table
from snellen.overlap import channels
from snellen.overlap.layers import Layer, layer_of_maps, layer_of_masks, mask_of_labels
from snellen.overlap.protocols import (
    FIRST_REGION,
    HIGHEST_LABEL,
    OverlapProtocol,
)


class Case(NamedTuple):
    """One case, read."""

    layers: list[Layer]
    spacing: grids.Spacing
    scored_pixels: int
    values: Table | None  # as ``values_table`` gives them; None for channels
    form: str  # how an array of three or more axes was read, where nothing said so
    truth: Table  # the ``label``, ``pixels`` and ``place`` of what its fingerprint covers


class CaseReader:
    """Reads cases under one set of options."""

    def __init__(self, protocol: OverlapProtocol, reading: grids.GridOptions) -> None:
        self._protocol, self._reading = protocol, reading
        self.labels = LabelReader(protocol, reading, protocol.ignore, takes_scores=True)
        self._plain, self._regions = protocol.plain_labels(), protocol.regions()
        self._may_be_binary = 255 not in self._plain and not self._regions

    def read(
        self,
        sides: tuple[object, object],
        within: object = None,
        at: int = 0,
        in_batch: bool = False,
    ) -> Case:
        """``sides`` are the truth and the prediction, as paths or arrays."""
        truth, predicted = turned_alike(
            stored_picture(sides[0], f"truth[{at}]"),
            stored_picture(sides[1], f"predictions[{at}]"),
            self._reading.orientation,
        )
        spacing = self._protocol.spacing
        axis = 0 if in_batch else channels.channel_axis(truth, predicted, sides[1], spacing)
        case = self._of_pictures(truth, predicted, axis, within)
        has_axes_of_choice = predicted.values.ndim > 2 and min(predicted.values.shape) > 1
        is_told = in_batch or spacing or predicted.spacing or truth.spacing or predicted.is_colour
        if is_told or not has_axes_of_choice or truth.values.ndim < predicted.values.ndim:
            return case
        return case._replace(form=channels.AS_VOLUMES if axis is None else channels.AS_CHANNELS)

    def _of_pictures(
        self, truth: Picture, predicted: Picture, axis: int | None, within: object
    ) -> Case:
        """``axis`` is that of the channels, if there are any."""
        if axis is not None:
            is_stacked = truth.values.ndim == predicted.values.ndim and not truth.is_colour
            predicted = _channels_first(predicted, axis)
            truth = _channels_first(truth, axis) if is_stacked else truth
            if is_stacked and len(truth.values) == 1:
                truth, is_stacked = truth._replace(values=truth.values[0]), False
            if len(predicted.values) == 1:
                predicted = predicted._replace(values=predicted.values[0])
            elif is_stacked or not self._takes_best(predicted):
                return self._of_channels(truth, predicted, is_stacked, within)
            else:
                predicted = predicted._replace(
                    values=best_channels(predicted.values, 0, predicted.name)
                )
        elif self._protocol.argmax:
            raise InputError(f"argmax (--argmax) needs channels, but {predicted.name} has none.")
        return self._of_maps(self.labels.truth(truth), self.labels.prediction(predicted), within)

    def _takes_best(self, scores: Picture) -> bool:
        """Whether each pixel has its best channel, as the classes compete."""
        protocol = self._protocol
        return protocol.argmax or (
            protocol.threshold is None and channels.is_softmax(scores.values)
        )

    def _of_maps(self, truth: LabelMap, predicted: LabelMap, within: object) -> Case:
        truth, predicted, spacing = self._on_one_grid(truth, predicted)
        truth = self._with_void(truth, within)
        counted = pair_table(truth.values, predicted.values)
        pairs = LabelPairs(*counted[:3])
        values = values_table(values_block(truth, predicted, counted, self._may_be_binary)[0])
        is_truth = values["is_truth"]

        def name_of(row: int) -> str:
            return (truth if is_truth[row] else predicted).picture.name

        for row, label in enumerate(values["value"].tolist()):
            if 0 <= label <= HIGHEST_LABEL or label == VOID:
                continue
            if label > 0 and values["storage"][row] == Storage.COLOURS:
                continue
            raise InputError(
                f"{name_of(row)} has the label {label}, outside 0 to {HIGHEST_LABEL:,}.",
                f"If it is void, use {option_flag('ignore', label)}." if is_truth[row] else "",
            )
        values["label"] = meanings_of(values, None, name_of).labels
        scored_pixels = int(pairs.pixels[pairs.truth != VOID].sum())
        layers = list(self._layers(layer_of_maps(truth, predicted, pairs, values)))
        return Case(layers, spacing, scored_pixels, values, "", self._digested(values))

    def _layers(self, whole: Layer) -> Iterator[Layer]:
        """The labels that are scored, and then each region as a mask of its own."""
        codes = dict(zip(whole.labels.tolist(), whole.measured.tolist(), strict=True)) | {0: 0}
        if self._protocol.labels is None:
            yield whole
        elif self._plain:
            absent = max(codes.values()) + 1
            measured = np.array([codes.get(label, absent) for label in self._plain], np.int64)
            yield whole._replace(measured=measured, labels=np.array(self._plain, np.int64))
        for number, members in enumerate(self._regions.values()):
            inside = [codes[label] for label in members if label in codes]
            masks = [mask_of_labels(as_array(side, ""), inside) for side in whole[:2]]
            yield layer_of_masks(masks[0], masks[1], count_pairs(*masks), FIRST_REGION + number)

    def _digested(self, values: Table) -> Table:
        """The true values as stored, so that nothing depends on the prediction."""
        rows = values["is_truth"].nonzero()[0]
        labels = values["value"][rows]
        if self._may_be_binary and {255} == set(labels.tolist()) - {VOID, 0}:
            labels = np.where(labels == 255, 1, labels)
        is_kept = labels != 0
        if self._plain and not self._regions:
            is_kept = np.isin(labels, (*self._plain, VOID))
        rows = rows[is_kept]
        return {
            "label": labels[is_kept],
            "pixels": values["pixels"][rows],
            "place": values["place"][rows],
        }

    def _of_channels(
        self, truth: Picture, scores: Picture, is_stacked: bool, within: object
    ) -> Case:
        """Each channel is one label's mask."""
        protocol, count = self._protocol, len(scores.values)
        if protocol.binary or self._regions:
            raise InputError(
                f"{scores.name} has a mask in each channel, so its labels cannot be joined.",
                "Give maps of labels, or leave out binary (--binary) and the regions in"
                " labels (--labels).",
            )
        if is_stacked and len(truth.values) != count:
            cause = f"{scores.name} has {count} channels, but {truth.name} has {len(truth.values)}."
            raise InputError(cause, "Include the background channel in both, or in neither.")
        best = best_channels(scores.values, 0, scores.name) if self._takes_best(scores) else None
        if best is None and protocol.threshold is None:
            channels.refuse_logits(scores)
        true_side = self.labels.truth(truth, keeps_labels=True)
        masks = self.labels.prediction(scores).values if best is None else None
        _require_masks(masks, scores.name)
        if is_stacked and self.labels.void is None:
            _require_masks(true_side.values, truth.name)

        layers, digested, scored_pixels = [], [], 0
        for channel in self._scored_channels(count, is_stacked, scores.name):
            mask = masks[channel] != 0 if best is None else best == channel  # type: ignore[index]
            true_map = true_side.values[channel] if is_stacked else true_side.values
            true_map, predicted, spacing = self._on_one_grid(
                true_side.with_values(true_map, true_side.storage),
                LabelMap(scores._replace(values=mask)),
            )
            true_values, mask = self._with_void(true_map, within).values, predicted.values
            if not is_stacked and int(true_values.max()) >= count:
                raise InputError(
                    f"{truth.name} has the label {int(true_values.max())}, but {scores.name} has"
                    f" {count} channels.",
                    "Count the labels from 0. If there is a void label, give it to --ignore"
                    " (ignore= in Python).",
                )
            true_mask = true_values > 0 if is_stacked else true_values == channel
            scored_pixels = int(np.prod(tuple(mask.shape)))
            if self.labels.void is not None or within is not None:
                is_scored = true_values != VOID
                mask, scored_pixels = as_array(mask, "") & is_scored, int(is_scored.sum())
            pairs, places = count_placed_pairs(true_mask, mask)
            layers.append(layer_of_masks(true_mask, mask, pairs, channel))
            digested.append((channel, pairs.pixels @ pairs.truth, places @ pairs.truth))
        labels, pixels, places = np.array(digested, np.int64).T
        table = {"label": labels, "pixels": pixels, "place": places.astype(np.uint32)}
        table = {name: column[pixels > 0] for name, column in table.items()}
        return Case(layers, spacing, scored_pixels, None, "", table)

    def _scored_channels(self, count: int, is_stacked: bool, name: str) -> list[int]:
        """Against a map of labels, channel 0 is the background."""
        if not self._plain:
            return list(range(0 if is_stacked else 1, count))
        if self._plain[-1] >= count:
            cause = f"labels (--labels) has {self._plain[-1]}, but {name} has {count} channels."
            raise InputError(cause, "Channels count from 0.")
        return list(self._plain)

    def _on_one_grid(
        self, truth: LabelMap, predicted: LabelMap
    ) -> tuple[LabelMap, LabelMap, grids.Spacing]:
        given = grids.without_axis(self._protocol.spacing, grids.flat_axis(truth.picture))
        true_picture = grids.as_plane(truth.picture)
        picture = grids.aligned(true_picture, grids.as_plane(predicted.picture), self._reading)
        spacing = grids.spacing_of(true_picture, picture, given)
        return truth._replace(picture=true_picture), predicted._replace(picture=picture), spacing

    def _with_void(self, truth: LabelMap, within: object) -> LabelMap:
        is_void: Flags | None = None
        if self.labels.void is not None and not truth.is_binary:
            is_void = as_array(truth.values, "") == self.labels.void
        if within is not None:
            mask = grids.as_plane(outside_of(within))
            is_outside = grids.aligned(truth.picture, mask, self._reading).values
            is_void = is_outside if is_void is None else is_void | is_outside
        return truth if is_void is None else with_void(truth, is_void)


def _channels_first(picture: Picture, axis: int) -> Picture:
    if axis == 0:
        return picture
    spacing = picture.spacing and picture.spacing[:3]
    return picture._replace(values=np.moveaxis(picture.values, axis, 0), spacing=spacing)


def _require_masks(masks: ArrayOrTensor, name: str) -> None:
    if masks is None or has_floats(masks) or str(masks.dtype).endswith("bool"):
        return
    highest = int(masks.max())
    if int(masks.min()) < 0 or (highest > 1 and ((masks != 0) & (masks != 255)).any()):
        raise InputError(
            f"{name} has channels with values up to {highest}, which are not masks.",
            "Give 0 and 1 in each channel, or give scores with threshold (--threshold).",
        )

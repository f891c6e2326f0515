"""Semantic segmentation as a task."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from snellen.core.arrays import Rows, is_tensor
from snellen.core.comparability import HeldInput
from snellen.core.errors import InputError, NotApplicable, listed
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.core.results.spread import SampleValues
from snellen.core.summary import Metric, Summary
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import Table, Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import Measured
from snellen.core.task_bases.pictures import (
    PixelTask,
    Samples,
    measured_tables,
    side_by_side,
    stacked_tables,
)
from snellen.formats.cityscapes import LABELS, LAST_LABEL, are_folders, paired_frames
from snellen.formats.images.maps import MAP_ENDINGS, require_alike, stored_picture, turned_alike
from snellen.formats.input_types import Pictures
from snellen.formats.label_maps.meanings import PALETTE_ADVICE, file_names, is_binary, set_values
from snellen.formats.label_maps.palettes import FIRST_COLOUR
from snellen.formats.label_maps.reader import LabelReader, with_void
from snellen.formats.label_maps.stored import (
    VALUES,
    VALUES_TABLE,
    VOID,
    LabelMap,
    Storage,
    values_block,
    values_table,
)
from snellen.formats.label_maps.within import WITHIN, held_masks, outside_of, with_masks
from snellen.formats.pairing.pictures import paired
from snellen.formats.source import FilePath
from snellen.geometry.labels.counting import LabelPairs, pair_table
from snellen.semantic import cityscapes, label_checks, settling
from snellen.semantic.maps import single_maps
from snellen.semantic.protocols import PROTOCOLS, VOC_NAMES, SemanticOptions, SemanticProtocol
from snellen.semantic.summarising import CITYSCAPES_METRICS, METRICS, ClassCounts, summary_of

LABEL, FLAG = Column(np.integer), Column(np.bool_)
TABLES = {
    # Each image's pairs of stored values.
    "cells": DeclaredTable(
        {"truth": LABEL, "predicted": LABEL, "pixels": Column(np.int64, limits=(0, np.inf))}
    ),
    VALUES: VALUES_TABLE,
    # The rest are Cityscapes' alone.
    "instances": DeclaredTable(
        {"truth": LABEL, "predicted": LABEL, "weight": Column(np.float64)}, optional=True
    ),
    "images": DeclaredTable(
        {
            "highest_true": LABEL,
            "highest_predicted": LABEL,
            "has_ignored": FLAG,
            "has_instances": FLAG,
        },
        optional=True,
    ),
}
NO_INSTANCES = {
    "truth": np.empty(0, np.int64),
    "predicted": np.empty(0, np.int64),
    "weight": np.empty(0),
}


class CountedImage(NamedTuple):
    """What is kept of one sample, until the tables of its whole batch are made."""

    values: Rows  # as ``values_block`` gives them
    cells: Rows  # the rows of ``LabelPairs``
    cityscapes: dict[str, Table]


class Semantic(PixelTask[SemanticProtocol, SemanticOptions]):
    """One label for each pixel."""

    name = "semantic"
    truth_help = (
        "the ground truth: a label image or .npy file, a folder of them, or a quoted pattern"
    )
    predictions_help = "the predicted label maps, with the same names and sizes"
    protocols = PROTOCOLS
    reading_type = SemanticOptions
    tally_tables = TABLES
    explainer = "snellen.semantic.explainer:SemanticExplainer"
    has_matches = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        protocol, reading = self.protocol, self.reading
        is_standard = protocol.labels is None and not protocol.cityscapes
        self._names_void = options.get("ignore") is not None or _is_named(options.get("protocol"))
        # Under --classes, --ignore or a named protocol, 255 is void and no foreground.
        self._may_be_binary = not (self._names_void or reading.classes or reading.palette)
        is_foreground = protocol.binary or (protocol.makes_binary and not reading.classes)
        if is_foreground and not self._names_void:
            protocol = replace(protocol, ignore="none")
        if reading.within is not None:
            protocol = replace(protocol, within_mask=True)
        if protocol.makes_binary and (not is_standard or len(reading.classes or ()) > 2):
            raise NotApplicable(
                "binary (--binary) and threshold (--threshold) leave two classes,"
                " but more are listed.",
                "Use the protocol standard, without classes (--classes).",
            )

        listed_names = self._listed_names(protocol)
        self.labels = LabelReader(
            protocol, reading, protocol.ignore, listed_names, takes_scores=False
        )
        void = self.labels.void
        if protocol.cityscapes and void in LABELS:
            raise NotApplicable(f"cityscapes scores the label {void}, so it cannot be ignored.")
        names: dict[Id, str] = {key: name for key, name in listed_names.items() if key != void}
        self._names = names or ({} if protocol.makes_binary else self.labels.names)
        if is_standard and self._names and protocol.average_over == "all":
            # Only then does the list move a number.
            protocol = replace(protocol, labels=tuple(listed_names or map(int, self._names)))
        self.protocol = replace(protocol, ignore="none" if void is None else void)

        self._legal_truth = self._legal_predictions = set(self._names)
        if protocol.cityscapes:
            self._legal_truth = self._legal_predictions = set(range(LAST_LABEL + 1))
            if reading.prediction_ids == "train":
                self._legal_predictions = set(range(len(LABELS)))

    def joining_facts(self, tally: Tally) -> dict[str, Any]:
        return {"classes": tuple(tally.classes)}

    def held_inputs(self) -> dict[str, HeldInput | None]:
        return {WITHIN: held_masks(self.reading.within)}

    def available_metrics(self) -> list[Metric]:
        return METRICS + CITYSCAPES_METRICS if self.protocol.cityscapes else METRICS

    def pair(self, truth: Pictures, predictions: Pictures, ids: list[Id] | None) -> Samples:
        subset = self.reading.only_images
        if self.protocol.cityscapes and are_folders(truth, predictions):
            samples = paired_frames(
                cast(FilePath, truth), cast(FilePath, predictions), "labelIds", ids, subset
            )
        else:
            samples = paired(truth, predictions, ids, MAP_ENDINGS, 2, subset=subset)
        return with_masks(samples, self.reading.within, MAP_ENDINGS)

    def measure_samples(self, samples: Samples) -> Measured:
        images = self.each_of(samples, lambda at: self._count(samples, at), "counting")
        block, owners = side_by_side([image.values for image in images])
        values = values_table(block) | {"sample": owners}
        cells, owners = side_by_side([image.cells for image in images])
        tables = stacked_tables([image.cityscapes for image in images]) | {
            VALUES: values,
            "cells": LabelPairs(*cells)._asdict() | {"sample": owners},
        }

        def of_truth(*names: str) -> Table:
            return {name: values[name][values["is_truth"]] for name in (*names, "sample")}

        truth, positions = of_truth("value", "pixels"), of_truth("value", "place")
        return measured_tables(samples, tables, truth, positions, classes=dict(self._names))

    def settle(self, tally: Tally) -> Tally:
        return settling.settled(tally, self.labels.void)

    def review(self, tally: Tally) -> Iterable[str]:
        void = self.labels.void
        if self._names and VALUES in tally.tables:
            values = set_values(tally)
            name_of = file_names(tally, values)
            for row in np.flatnonzero(values["label"] != values["value"]).tolist():
                labels, is_truth = [int(values["label"][row])], values["is_truth"][row]
                if self._illegal(labels, is_truth):
                    self._require_legal(labels, is_truth, name_of(row))
        if self.protocol.cityscapes:
            cityscapes.refuse_train_ids(tally, self.reading.prediction_ids is None)
        label_checks.refuse_misread_labels(tally, void, bool(tally.classes))
        if void == 255 and not self._names_void:
            label_checks.refuse_voided_foreground(tally)
        if self.reading.prediction_remap is None and not self.protocol.cityscapes:
            label_checks.refuse_shifted_labels(tally, void)
            if self.reading.palette is None:
                label_checks.refuse_permuted_colours(tally, void)
        return ()

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally, self.protocol, self.labels.void, list(self.metrics))

    def sample_scores(self, tally: Tally) -> SampleValues:
        if "mIoU_per_image" not in self.metrics:
            return {}
        return {"mIoU_per_image": ClassCounts(tally, self.protocol, self.labels.void).per_image}

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.demo_files import write_discs

        return write_discs(folder)

    def maps(
        self, sides: tuple[object, object], within: object, at: int = 0, as_runs: bool = False
    ) -> tuple[LabelMap, LabelMap]:
        """Read one sample's truth and prediction, given as paths or arrays."""
        pictures = turned_alike(
            stored_picture(sides[0], f"truth[{at}]", as_runs=as_runs),
            stored_picture(sides[1], f"predictions[{at}]", as_runs=as_runs),
            self.reading.orientation,
        )
        classes = 0 if self.protocol.cityscapes else len(self._names)
        is_cut = self.protocol.threshold is not None
        true_picture, picture, channels = single_maps(
            *pictures, is_tensor(sides[1]), classes, is_cut
        )
        truth, predicted = self.labels.truth(true_picture), self.labels.prediction(picture)
        require_alike(truth.picture, predicted.picture, (2,))
        if channels != predicted.channels:
            predicted = predicted._replace(channels=channels)
        if within is not None:
            outside = outside_of(within)
            require_alike(truth.picture, outside, (2,))
            truth = with_void(truth, outside.values)
        return truth, predicted

    def _listed_names(self, protocol: SemanticProtocol) -> dict[int, str]:
        """The classes of the protocol or of ``--classes``; empty if neither lists any."""
        names = self.reading.classes or {}
        if self.reading.prediction_ids and not protocol.cityscapes:
            cause = "prediction_ids (--prediction-ids) goes with the protocol cityscapes."
            raise NotApplicable(cause)
        if protocol.cityscapes:
            fixed = {key: label.name for key, label in LABELS.items()}
        else:
            known = dict(enumerate(VOC_NAMES)) if protocol.name == "voc" else {}
            fixed = {key: known.get(key, str(key)) for key in protocol.labels or ()}
        if not (fixed and names):
            return fixed or names
        if len(names) != len(fixed):
            raise NotApplicable(f"{protocol.name} has {len(fixed)} classes, not {len(names)}.")
        return dict(zip(fixed, names.values(), strict=True))

    def _count(self, samples: Samples, at: int) -> CountedImage:
        within = samples.further[WITHIN][at] if samples.further else None
        as_runs = within is None and not self.protocol.makes_binary
        sides = samples.truth[at], samples.predictions[at]
        truth, predicted = self.maps(sides, within, at, as_runs)
        pairs = pair_table(truth.values, predicted.values)
        may_be_binary = self._may_be_binary and predicted.channels <= 2
        values, true_count = values_block(truth, predicted, pairs, may_be_binary)
        labels = values[0].tolist()
        true_labels = labels[:true_count]
        self._require_legal(true_labels, True, truth.picture.name)
        self._require_legal(labels[true_count:], False, predicted.picture.name)

        cells = pairs[:3]
        if self.protocol.cityscapes:
            tables = self._cityscapes_tables(truth, predicted, LabelPairs(*cells))
            if self.reading.prediction_ids == "train":
                cells[1] = cityscapes.from_train_ids(cells[1])
            return CountedImage(values, cells[:, np.isin(cells[0], cityscapes.SCORED)], tables)
        unscored: set[int | None] = {VOID}
        may_be_foreground = may_be_binary and is_binary(true_labels)
        if not may_be_foreground and truth.storage not in (Storage.GREY_RGB, Storage.GREY_PALETTE):
            unscored.add(self.labels.void)  # whatever the rest of the set holds
        for label in unscored.intersection(true_labels):
            cells = cells.compress(cells[0] != label, axis=1)
        return CountedImage(values, cells, {})

    def _cityscapes_tables(
        self, truth: LabelMap, predicted: LabelMap, pairs: LabelPairs
    ) -> dict[str, Table]:
        is_train, void = self.reading.prediction_ids == "train", self.labels.void
        instances = cityscapes.weighted_instances(truth.picture, predicted.picture, is_train)
        image = {
            "highest_true": pairs.truth[pairs.truth != void].max(initial=-1),
            "highest_predicted": pairs.predicted[pairs.predicted != void].max(initial=-1),
            "has_ignored": (pairs.truth == void).any(),
            "has_instances": instances is not None,
        }
        return {
            "instances": instances or NO_INSTANCES,
            "images": {name: np.array([value]) for name, value in image.items()},
        }

    def _illegal(self, labels: list[int], is_truth: bool) -> list[int]:
        """The labels that are outside the classes."""
        legal = self._legal_truth if is_truth else self._legal_predictions
        if legal.issuperset(labels):
            return []
        found = set(labels) - {self.labels.void, VOID}
        return sorted(found - legal if legal else (label for label in found if label < 0))

    def _require_legal(self, labels: list[int], is_truth: bool, name: str) -> None:
        wrong = self._illegal(labels, is_truth)
        if not wrong:
            return
        legal = self._legal_truth if is_truth else self._legal_predictions
        refusal = InputError if self.protocol.name == "standard" else NotApplicable
        if wrong[-1] >= FIRST_COLOUR:
            cause = f"{name} is read as RGB, and it is not known which colour is which class."
            raise refusal(cause, PALETTE_ADVICE)
        classes = f"the classes, {min(legal)} to {max(legal)}" if legal else "0 and above"
        advice = ["Correct the classes (--classes), or name the void label with ignore (--ignore)."]
        if self.protocol.name == "standard" and set(labels) <= {0, 255} and len(legal) == 2:
            advice = [f"If 255 is the foreground, use {option_flag('binary')}."]
        raise refusal(f"{name} has the label {listed(wrong, 4)}, outside {classes}.", *advice)


def _is_named(protocol: str | SemanticProtocol | None) -> bool:
    """Whether the option ``protocol`` chooses anything but the default."""
    if isinstance(protocol, str):
        return protocol.lower() != "standard"
    return protocol not in (None, PROTOCOLS["standard"])

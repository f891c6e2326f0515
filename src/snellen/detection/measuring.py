"""Match paired images, and record the outcome in a tally. ``tally_tables`` says what it holds."""

import numpy as np

from snellen.core.ids import Id, positions_of
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, id_digests, sample_digests
from snellen.core.tally import SOURCES, Table, Tally, one_each, shared
from snellen.detection.inputs import assumptions
from snellen.detection.inputs.ground_truth import GroundTruth
from snellen.detection.inputs.paired_images import PairedImages
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.shape_tables import main_columns, source_columns
from snellen.formats.objects.annotations import Catalog
from snellen.matching.greedy import Cells, match_all
from snellen.matching.instances import Objects, Predictions
from snellen.matching.lanes import Lanes
from snellen.matching.screening import screen
from snellen.matching.shapes import MaskShapes, PoseShapes


def lanes_of(protocol: DetectionProtocol) -> Lanes:
    """The protocol's size bands and thresholds."""
    return Lanes(protocol.matching_thresholds, [band[1:] for band in protocol.bands])


def tally_of(
    paired: PairedImages, protocol: DetectionProtocol, workers: Workers, with_overlaps: bool = False
) -> Tally:
    """Match the images, and record the outcome beside the input. oLRP needs the overlaps."""
    catalog, image_count = paired.truth.catalog, len(paired.ids)
    objects, predictions = _screened(paired, protocol, workers)
    cells = Cells(objects, predictions, image_count, len(catalog.classes), protocol.class_agnostic)
    overlaps_in = protocol.main_threshold if with_overlaps else None
    matches = match_all(
        cells, lanes_of(protocol), protocol.caps[-1], protocol.match_rules, workers, overlaps_in
    )
    tables: dict[str, Table] = {
        "images": _images_table(paired, protocol),
        "objects": {**main_columns(objects), "counted": matches.counted, "found": matches.found},
        "predictions": {
            **main_columns(predictions),
            "score": predictions.scores,
            "rank": matches.ranks,
            "true": matches.true,
            "false": matches.false,
        },
    }
    if matches.overlaps is not None:
        tables["predictions"]["overlap"] = matches.overlaps
    buffers = {"names": shared(np.frombuffer(catalog.names, np.uint8), image_count)}
    for name, side in (("objects", objects), ("predictions", predictions)):
        tables[f"{SOURCES} of {name}"] = source_columns(side)
        if isinstance(side.shapes, MaskShapes):
            buffers[name] = shared(side.shapes.masks.text, image_count)
    tables[SOURCES] = one_each(buffers)
    tables[assumptions.TABLE] = assumptions.table_of(paired.assumptions, paired.lacks_file)
    return Tally(
        paired.ids,
        truth_digests(paired.truth, objects, protocol),
        tables,
        catalog.classes,
        _class_groups(catalog, protocol),
        paired.truth.notes,
        inferred=paired.inferred,
    )


def _images_table(paired: PairedImages, protocol: DetectionProtocol) -> Table:
    image_count = len(paired.ids)
    table: Table = {
        "sample": np.arange(image_count, dtype=np.int32),
        "size": paired.truth.catalog.sizes,
        "in_pixels": paired.truth.in_pixels,
        "xywh_assumed": np.full(image_count, paired.assumptions.box_format == "xywh"),
        "predictions": counts_of(paired.predictions.image, image_count),
    }
    if protocol.invalid == "false":
        table["invalid"] = paired.invalid_counts
    if protocol.crowding:
        table["crowding"] = np.array(paired.truth.catalog.details, np.float64)
    return table


def _screened(
    paired: PairedImages, protocol: DetectionProtocol, workers: Workers
) -> tuple[Objects, Predictions]:
    """The objects and predictions that take part."""
    catalog, predictions = paired.truth.catalog, paired.predictions
    if protocol.crowding and isinstance(predictions.shapes, PoseShapes):
        predictions = predictions.where(predictions.shapes.has_visible_point())
    if paired.truth.verified is not None:
        rows = paired.truth.verified.rows_among(predictions, catalog.classes)
        rows = rows[predictions.areas[rows] > 0]
        if len(rows) < len(predictions):
            predictions = predictions.take(rows)
    return screen(
        paired.truth.objects,
        predictions,
        protocol.screening_rules,
        len(paired.ids),
        positions_of(catalog.classes),
        catalog.details if protocol.needs_coverage else (),
        workers,
    )


def _class_groups(catalog: Catalog, protocol: DetectionProtocol) -> dict[Id, str]:
    return catalog.class_groups if protocol.by_frequency else {}


def truth_digests(truth: GroundTruth, objects: Objects, protocol: DetectionProtocol) -> Digests:
    """Digest all that scoring reads of the objects, and nothing else."""
    catalog = truth.catalog
    groups = _class_groups(catalog, protocol)
    classes = id_digests(f"{key}{groups.get(key, '')}" for key in catalog.classes)
    flags = np.where(objects.crowd, 1.0, 0.0) + np.where(objects.ignored, 2.0, 0.0)
    columns = [classes[objects.label], objects.areas, flags, *objects.shapes.digest_columns()]
    digests = sample_digests(columns, objects.image, len(catalog.image_ids))
    if catalog.details:
        digests ^= id_digests(map(repr, catalog.details))
    if truth.verified is not None:
        digests ^= truth.verified.digests()
    return digests

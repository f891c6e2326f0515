"""What the protocol open-images does to its input: image labels, hierarchy and unknown images."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from snellen.core.arrays import Codes, Rows, offsets_of, spread
from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, moves, positions_of
from snellen.core.options import option_flag
from snellen.core.signature import Digests, row_digests
from snellen.detection.inputs.ground_truth import GroundTruth
from snellen.detection.inputs.settings import InputSettings
from snellen.formats.objects.annotations import Catalog, Keys, RawAnnotations
from snellen.formats.objects.open_images.hierarchy import Hierarchy, read_hierarchy
from snellen.formats.objects.open_images.tables import ImageLabels, read_image_labels
from snellen.matching.instances import Objects
from snellen.matching.verified import VerifiedClasses

ID_PREFIXES = ("/m/", "/g/")  # of Open Images' class ids
NO_LABELS = (
    "Without image-level labels, a class is scored only in the images that have its box, which"
    f" makes the score too high. Give them with {option_flag('image_labels', 'FILE')}."
)


def with_verified_classes(truth: GroundTruth, settings: InputSettings) -> GroundTruth:
    """The truth with its boxes copied to their ancestors, and each image's verified classes."""
    options = settings.options
    hierarchy = Hierarchy({}, {})
    if options.hierarchy is not None:
        hierarchy = read_hierarchy(options.hierarchy)
        truth = _with_ancestors(truth, hierarchy, options.hierarchy)
    classes = positions_of(truth.catalog.classes)
    images, codes = [truth.objects.image], [truth.objects.label]
    if options.image_labels is None:
        truth = replace(truth, notes=(*truth.notes, NO_LABELS))
    else:
        labels = read_image_labels(options.image_labels, settings.workers)
        truth = _with_labelled_images(truth, labels)
        _require_same_naming(labels, truth.catalog)
        label_classes = _spelled_as_the_truth(labels.classes.values, truth.catalog, hierarchy)
        label_images = labels.images.positions_in(truth.positions)
        for is_chosen, relatives in (
            (labels.is_present, hierarchy.ancestors),
            (~labels.is_present, hierarchy.descendants),
        ):
            chosen = Keys(label_classes, labels.classes.codes[is_chosen])
            rows, related = _with_relatives(chosen, relatives, classes)
            images.append(label_images[is_chosen][rows])
            codes.append(related)
    verified = VerifiedClasses.of_pairs(
        list(classes), np.concatenate(images), np.concatenate(codes), len(truth.catalog.image_ids)
    )
    return replace(truth, verified=verified)


def drop_unknown_images(predictions: RawAnnotations, truth: GroundTruth) -> None:
    """No class is verified in an image that the truth lacks, so its predictions are left out.

    If it lacks every image, they stay, and pairing refuses them.
    """
    assert predictions.boxes is not None
    assert predictions.scores is not None
    names = predictions.images.values
    known = [name for name in names if name in truth.positions]
    if not known:
        return
    predictions.by_stem = False  # they are the truth's ids already
    if len(known) == len(names):
        return
    codes = predictions.images.positions_in(positions_of(known))
    rows = np.flatnonzero(codes >= 0)
    unknown = [name for name in names if name not in truth.positions]
    predictions.notes += (
        f"Left out {counted(len(codes) - len(rows), 'prediction')} for"
        f" {counted(len(unknown), 'image')} with neither boxes nor labels: {listed(unknown, 3)}.",
    )
    predictions.images = Keys(known, codes.take(rows))
    predictions.classes = Keys(predictions.classes.values, predictions.classes.codes.take(rows))
    predictions.boxes = predictions.boxes.take(rows, axis=0)
    predictions.scores = predictions.scores.take(rows)
    locate = predictions.locate
    if locate is not None:
        predictions.locate = lambda row: locate(int(rows[row]))


def _spelled_as_the_truth(names: list[Id], catalog: Catalog, hierarchy: Hierarchy) -> list[Id]:
    """A label for "Car" is about the truth's "car", as a prediction would be."""
    spelled = []
    for name in names:
        is_known = name in catalog.classes or name in hierarchy.ancestors
        found = [] if is_known else catalog.class_finder.find(str(name))
        spelled.append(found[0] if len(found) == 1 else name)
    return spelled


def _require_same_naming(labels: ImageLabels, catalog: Catalog) -> None:
    """Display names in one file and ids in the other would leave every label without effect."""
    sides = [labels.classes.values, list(catalog.classes)]
    labels_have_ids, truth_has_ids = (
        any(str(name).startswith(ID_PREFIXES) for name in names) for names in sides
    )
    if labels_have_ids != truth_has_ids and set(sides[0]).isdisjoint(sides[1]) and all(sides):
        raise InputError(
            f"{labels.source} names its classes in another way than {catalog.source}.",
            f"It has {listed(labels.classes.values, 3)}; the ground truth has"
            f" {listed(catalog.classes, 3)}.",
            'Write "LabelName" in the same way in both: as ids, or as display names.',
        )


def _with_relatives(
    names: Keys, relatives: Mapping[Id, list[Id]], positions: dict[Id, int]
) -> tuple[Rows, Codes]:
    """Each row for its own class, then again for each relative. New classes join ``positions``."""
    families = [[name, *relatives.get(name, ())] for name in names.values]
    members = [positions.setdefault(name, len(positions)) for each in families for name in each]
    offsets = offsets_of([len(family) for family in families])
    rows, places = spread(offsets[names.codes], offsets[names.codes + 1])
    return rows, np.array(members, np.int32)[places]


def _with_ancestors(truth: GroundTruth, hierarchy: Hierarchy, path: str) -> GroundTruth:
    objects, source = truth.objects, truth.catalog.source
    names = list(truth.catalog.classes)
    unplaced = [name for name in names if name not in hierarchy.ancestors]
    if unplaced and len(unplaced) == len(names):
        raise InputError(
            f"{path} has none of the classes of {source}.",
            f"It has {listed(hierarchy.ancestors, 3)}; the ground truth has {listed(names, 3)}.",
        )
    positions = positions_of(names)
    rows, codes = _with_relatives(Keys(names, objects.label), hierarchy.ancestors, positions)
    expanded = objects.take(rows)
    copies = np.flatnonzero(codes != expanded.label)
    expanded.label = codes
    if len(copies) and _holds_all(objects, expanded, copies):
        raise InputError(
            f"{source} already repeats every box for its parent classes, so they would count"
            " twice.",
            "Give the original boxes, or leave out hierarchy (--hierarchy) if the"
            " image-level labels are expanded too.",
        )
    truth = truth.with_classes({name: str(name) for name in positions})
    expanded.label = moves(positions, truth.catalog.classes)[codes]
    notes = truth.notes
    if unplaced:
        notes += (
            (
                f"{path} lacks {counted(len(unplaced), 'class')} of the ground truth, scored"
                f" without parent classes: {listed(unplaced, 3)}."
            ),
        )
    line = f"Added {len(copies):,} copies of true boxes for their parent classes in {path}."
    return replace(truth, objects=expanded, notes=notes, inferred=(*truth.inferred, line))


def _holds_all(objects: Objects, expanded: Objects, copies: Rows) -> bool:
    """Whether each of the copies is among the objects. The first nearly always settles it."""
    originals = _digests(objects)
    if not (originals == _digests(expanded.take(copies[:1]))).any():
        return False
    return bool(np.isin(_digests(expanded.take(copies)), originals).all())


def _digests(objects: Objects) -> Digests:
    return row_digests([objects.image, objects.label, *objects.shapes.boxes.T], len(objects))


def _with_labelled_images(truth: GroundTruth, labels: ImageLabels) -> GroundTruth:
    """An image with labels and no boxes is scored too."""
    catalog = truth.catalog
    added = [name for name in labels.images.values if name not in truth.positions]
    if catalog.image_ids and len(added) == len(labels.images.values):
        raise InputError(
            f"{labels.source} has no label for any image of {catalog.source}.",
            "Check that both are for the same split.",
        )
    sizes = np.concatenate([catalog.sizes, np.full((len(added), 2), np.nan)])
    return replace(
        truth,
        catalog=replace(catalog, image_ids=[*catalog.image_ids, *added], sizes=sizes),
        in_pixels=np.concatenate([truth.in_pixels, np.zeros(len(added), bool)]),
    )

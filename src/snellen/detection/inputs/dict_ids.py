"""Which image each dictionary of arrays is for."""

from collections import Counter
from collections.abc import Mapping

from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id
from snellen.detection.inputs.ground_truth import GroundTruth
from snellen.detection.inputs.label_names import are_converted
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.objects.dict_columns import ImageDicts
from snellen.formats.objects.labelling.upload_prefixes import as_known_to
from snellen.formats.objects.torchvision_dicts import ids_in
from snellen.formats.pairing.image_names import SampleNames, image_path, stem_of


def true_ids(ids: list[Id] | None, images: ImageDicts) -> list[Id]:
    """A data set without ids is known by its files' names or, failing that, by its rows."""
    if ids is None and are_converted(images) and ids_in(images, "truth") is None:
        return _paths_of(images) or list(range(len(images)))
    return required_ids(ids, images, "truth")


def predicted_ids(ids: list[Id] | None, images: ImageDicts, truth: GroundTruth) -> list[Id]:
    """Other libraries' objects may name their image's file instead of its id."""
    if ids is not None or not are_converted(images):
        return required_ids(ids, images, "predictions")
    paths = _paths_of(images)
    if paths is None:
        keys = required_ids(None, images, "predictions")
        if all(key in truth.positions for key in keys) or int in map(type, keys):
            return keys
        paths = [image_path(str(key)) for key in keys]
    catalog = truth.catalog
    if catalog.project is not None and catalog.project.has_upload_prefixes:
        paths = as_known_to(catalog.image_names, paths)
    found = catalog.image_names.candidates(SampleNames("", paths, "written"))
    for path, candidates in zip(paths, found, strict=True):
        if len(candidates) != 1:
            how_many = "several images" if candidates else "no image"
            raise InputError(
                f"{catalog.source} has {how_many} called {quote_for_message(path)}."
                f" It has {listed(catalog.image_names.ids, 4)}.",
                "Give a dictionary of predictions by the ground truth's ids, or pass ids= to"
                " update().",
            )
    return [catalog.image_ids[candidates[0]] for candidates in found]


def _paths_of(images: ImageDicts) -> list[Id] | None:
    paths = [getattr(image, "path", None) for image in images]
    return [image_path(str(path)) for path in paths] if all(paths) else None


def required_ids(ids: list[Id] | None, images: ImageDicts, side: str) -> list[Id]:
    """The ids of one side's dictionaries. ``ids`` outranks those in them."""
    stated = ids_in(images, side) if ids is None else _require_count(ids, len(images))
    if stated is None:
        cause = f"The dictionaries of the {side} have no image ids."
        raise InputError(cause, 'Put "image_id" in each, or pass ids= to update().')
    return stated


def agreed_ids(ids: list[Id] | None, truth: ImageDicts, predictions: ImageDicts) -> list[Id] | None:
    """The same for both sides; None if nothing names the images."""
    if ids is not None:
        return _require_count(ids, len(truth))
    of_truth, of_predictions = ids_in(truth, "truth"), ids_in(predictions, "predictions")
    if of_truth and of_predictions and of_truth != of_predictions:
        at = next(at for at, key in enumerate(of_truth) if key != of_predictions[at])
        raise InputError(
            f"truth[{at}] is image {quote_for_message(of_truth[at])},"
            f" but predictions[{at}] is image {quote_for_message(of_predictions[at])}.",
            "Put both lists in the same order.",
        )
    ids_agree = of_truth and of_predictions
    if not ids_agree and (are_converted(truth) or are_converted(predictions)):
        _require_same_files(truth, predictions)
    return of_truth or of_predictions


def _require_same_files(truth: ImageDicts, predictions: ImageDicts) -> None:
    """Lists pair by position, but Ultralytics sorts a folder's images before it predicts."""
    file_names = zip(map(_file_name_of, truth), map(_file_name_of, predictions), strict=True)
    for position, (true, predicted) in enumerate(file_names):
        if true and predicted and stem_of(image_path(true)) != stem_of(image_path(predicted)):
            raise InputError(
                f"truth[{position}] is the image {quote_for_message(true)},"
                f" but predictions[{position}] is the image {quote_for_message(predicted)}.",
                "Put both lists in the same order.",
                "If these are two names for one image, pass ids= to an Evaluator's update().",
            )


def _file_name_of(image: Mapping[str, object]) -> str | None:
    """None unless its path or its id names an image file. A video's frames share one path."""
    name = getattr(image, "path", None) or image.get("image_id")
    return name if isinstance(name, str) and ending_of(name) in IMAGE_ENDINGS else None


def _require_count(ids: list[Id], image_count: int) -> list[Id]:
    if len(ids) != image_count:
        raise InputError(f"There are {len(ids):,} ids for {image_count:,} images.")
    return ids


def require_distinct(ids: list[Id], side: str) -> list[Id]:
    """The same ids, unless one repeats."""
    if len(set(ids)) < len(ids):
        repeated = Counter(ids).most_common(1)[0][0]
        cause = f"Image {quote_for_message(repeated)} is in the {side} twice."
        raise InputError(cause, "Give each image once.")
    return ids

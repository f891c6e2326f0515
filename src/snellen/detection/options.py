"""The options that say what detection input means. None of them changes a scoring rule."""

from dataclasses import dataclass

from snellen.core import options
from snellen.core.ids import Id
from snellen.core.options import input_option
from snellen.formats.class_names import class_names
from snellen.formats.objects.readers import FORMATS
from snellen.formats.pairing import subsets
from snellen.geometry.boxes import box_format_name

TRUTH_FORMATS = [name for name, each in FORMATS.items() if each.holds_truth]
PREDICTION_IDS = ("id", "id+1", "id-1", "index", "index+1", "index-1", "coco", "name")


@dataclass(eq=False, repr=False, kw_only=True)
class DetectionOptions:
    """Where an option is None, the user has said nothing, and a likely slip is looked for."""

    truth_format: str | None = input_option(
        None,
        options.one_of(*TRUTH_FORMATS),
        "needed only where it cannot be recognised",
        "|".join(TRUTH_FORMATS),
    )
    prediction_format: str | None = input_option(
        None,
        options.one_of(*FORMATS),
        "the same; ultralytics is its predictions.json",
        "|".join(FORMATS),
    )
    images: str | None = input_option(
        None, options.path, "the images, for their sizes and for those that have no labels", "DIR"
    )
    split: str | None = input_option(
        None,
        options.one_of("train", "val", "test", "minival"),
        "which images of a data.yaml are scored (default: val)",
        "train|val|test|minival",
    )
    sizes_from: str | None = input_option(
        None,
        options.one_of("truth", "images"),
        "which sizes hold, where the truth states others than its image files have",
        "truth|images",
    )
    pair_by: str | None = input_option(
        None,
        options.one_of("id", "name"),
        "whether COCO results find their images by the truth's ids, or by file name",
        "id|name",
    )
    box_format: str | None = input_option(
        None,
        box_format_name,
        "what a box's numbers are in COCO results (default: xywh), and in text files and"
        " dictionaries of arrays on either side (default: xyxy)",
        "xywh|xyxy|cxcywh",
    )
    truth_box_format: str | None = input_option(
        None, box_format_name, "the same for the truth alone, where it differs", "xywh|xyxy|cxcywh"
    )
    normalized: bool | None = input_option(
        None,
        options.switch,
        "coordinates are fractions, where the format leaves that open",
        saved=True,
    )
    prediction_ids: str | None = input_option(
        None,
        options.one_of(*PREDICTION_IDS),
        "what a predicted class's number is: the truth's id, or an index into --classes or else"
        " into the truth's sorted ids; either, plus or minus 1; COCO's id for an index; or a name",
        "|".join(PREDICTION_IDS),
    )
    truth_ids: str | None = input_option(
        None,
        options.one_of("index", "name"),
        "what a true class is in text files, XML and tables: an index, or a name as spelt",
        "index|name",
    )
    classes: dict[Id, str] | None = input_option(
        None, class_names, "names for class indexes: one on each line, or a data.yaml", "FILE"
    )
    image_labels: str | None = input_option(
        None,
        options.path,
        "for open-images: the CSV of classes verified as present or absent in each image",
        "FILE",
    )
    hierarchy: str | None = input_option(
        None, options.path, "for open-images: the JSON tree of classes", "FILE"
    )
    only_images: subsets.Subset | None = input_option(
        None, subsets.subset_of, subsets.ABOUT, subsets.METAVAR
    )

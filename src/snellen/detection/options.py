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
        "the format of the ground truth. It is needed only if it cannot be recognised",
        "|".join(TRUTH_FORMATS),
    )
    prediction_format: str | None = input_option(
        None,
        options.one_of(*FORMATS),
        "the format of the predictions. It is needed only if it cannot be recognised. ultralytics"
        " means the predictions.json that Ultralytics saves",
        "|".join(FORMATS),
    )
    images: str | None = input_option(
        None,
        options.path,
        "the folder of images. It gives the image sizes, and the images that have no label file",
        "DIR",
    )
    split: str | None = input_option(
        None,
        options.one_of("train", "val", "test", "minival"),
        "the split of a data.yaml to score (default: val)",
        "train|val|test|minival",
    )
    sizes_from: str | None = input_option(
        None,
        options.one_of("truth", "images"),
        "which image sizes to use, if the ground truth and the image files disagree",
        "truth|images",
    )
    pair_by: str | None = input_option(
        None,
        options.one_of("id", "name"),
        "whether COCO results are paired with images by image id or by file name",
        "id|name",
    )
    box_format: str | None = input_option(
        None,
        box_format_name,
        "the meaning of a box's four numbers. The default is xywh for COCO results. It is xyxy for"
        " text files and dictionaries of arrays, where this option applies to the ground truth too",
        "xywh|xyxy|cxcywh",
    )
    truth_box_format: str | None = input_option(
        None,
        box_format_name,
        "the box format of the ground truth, if it differs from that of the predictions",
        "xywh|xyxy|cxcywh",
    )
    normalized: bool | None = input_option(
        None,
        options.switch,
        "whether coordinates are fractions of the image size, for formats that allow both"
        " fractions and pixels",
        saved=True,
    )
    prediction_ids: str | None = input_option(
        None,
        options.one_of(*PREDICTION_IDS),
        "what the predicted class numbers mean. id: category ids of the ground truth. index:"
        " indexes into --classes, or else into the sorted category ids. With +1 or -1: the same,"
        " plus or minus 1. coco: COCO's ids from 1 to 90, which stand for the indexes 0 to 79."
        " name: class names",
        "|".join(PREDICTION_IDS),
    )
    truth_ids: str | None = input_option(
        None,
        options.one_of("index", "name"),
        "whether the true classes in text files, XML and tables are class indexes or class names",
        "index|name",
    )
    classes: dict[Id, str] | None = input_option(
        None,
        class_names,
        "the class names, in the order of their indexes: a text file with one name on each"
        " line, or a data.yaml",
        "FILE",
    )
    image_labels: str | None = input_option(
        None,
        options.path,
        "for open-images: the CSV of classes verified as present or absent in each image",
        "FILE",
    )
    hierarchy: str | None = input_option(
        None, options.path, "for open-images: the JSON file of the class hierarchy", "FILE"
    )
    only_images: subsets.Subset | None = input_option(
        None, subsets.subset_of, subsets.ABOUT, subsets.METAVAR
    )

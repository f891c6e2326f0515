"""Write COCO's JSON."""

import json

import numpy as np

from snellen.core.errors import counted
from snellen.core.ids import Id, id_order
from snellen.core.options import option_flag
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.objects.writers.object_set import ObjectSet


def write_coco(objects: ObjectSet, path: str) -> list[str]:
    """Predictions are a list of results if their truth has COCO's ids, and else a dictionary."""
    objects.require_pixels("COCO")
    image_ids, class_ids = objects.image_ids, list(objects.classes)
    if not objects.has_coco_ids:
        image_ids, class_ids = _numbered(image_ids), _numbered(class_ids)
    records = _records(objects, image_ids, class_ids)
    is_list_of_results = objects.scores is not None and objects.has_coco_ids
    content: object = records
    if not is_list_of_results:
        categories = zip(class_ids, objects.classes.values(), strict=True)
        content = {
            "info": {},
            "images": _images(objects, image_ids),
            "categories": [{"id": key, "name": name} for key, name in categories],
            "annotations": [{"id": number} | each for number, each in enumerate(records, 1)],
        }
    with open(path, "w", encoding="utf-8") as file:
        file.write(json.dumps(content))
    return [] if is_list_of_results else _gaps(objects)


def _numbered(ids: list[Id]) -> list[Id]:
    """Names are numbered in their own order, so that equal scores are still ranked alike."""
    if all(type(key) is int for key in ids):
        return ids
    return list((np.argsort(id_order(ids)) + 1).tolist())


def _images(objects: ObjectSet, ids: list[Id]) -> list[dict[str, object]]:
    images = []
    for key, name, size in zip(ids, objects.file_names, objects.sizes.tolist(), strict=True):
        image: dict[str, object] = {"id": key, "file_name": name}
        if not np.isnan(size[0]):
            image["width"], image["height"] = (
                int(side) if side % 1 == 0 else side for side in size
            )
        images.append(image)
    return images


def _records(
    objects: ObjectSet, image_ids: list[Id], class_ids: list[Id]
) -> list[dict[str, object]]:
    columns: dict[str, list[object]] = {
        "image_id": [image_ids[position] for position in objects.image.tolist()],
        "category_id": [class_ids[position] for position in objects.label.tolist()],
    }
    is_truth = objects.scores is None
    if is_truth or objects.masks is None:  # pycocotools would size a predicted mask by its box
        columns["bbox"] = objects.boxes.tolist()
    if objects.corners is not None:
        columns["segmentation"] = [*objects.corners.reshape(-1, 1, 8).tolist()]
    if objects.masks is not None:
        columns["segmentation"] = _segmentations(objects)
    if objects.scores is None:
        columns["area"] = objects.areas.tolist()
        columns["iscrowd"] = [0] * len(objects.image)
        columns |= {name: flags.astype(int).tolist() for name, flags in objects.flags.items()}
    else:
        columns["score"] = objects.scores.tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _segmentations(objects: ObjectSet) -> list[object]:
    """True polygons stay polygons. Other masks are RLE, which pycocotools needs of predictions."""
    masks = objects.masks
    assert masks is not None
    assert objects.polygons is not None
    segmentations: list[object] = []
    for row, polygons in enumerate(objects.polygons):
        if polygons and objects.scores is None:
            segmentations.append([polygon.tolist() for polygon in polygons])
        else:
            counts = masks.text[masks.starts[row] : masks.stops[row]].tobytes().decode()
            segmentations.append({"size": masks.sizes[row].tolist(), "counts": counts})
    return segmentations


def _gaps(objects: ObjectSet) -> list[str]:
    """What programs that load the images would miss."""
    advice = f"To fill that in, add {option_flag('images', 'DIR')}."
    lines = []
    if objects.scores is not None:
        lines.append(
            "The ground truth has no COCO ids, so the predictions were written with their own"
            " images and categories. pycocotools' loadRes needs a plain list of results. To get"
            " one, convert the ground truth to COCO first, and give the new file as --truth."
        )
    unsized = int(np.isnan(objects.sizes[:, 0]).sum())
    if unsized:
        lines.append(f"No width and height is known for {counted(unsized, 'image')}. {advice}")
    if any(ending_of(name) not in IMAGE_ENDINGS for name in objects.file_names):
        lines.append(f'The source does not give the extension of each "file_name". {advice}')
    return lines

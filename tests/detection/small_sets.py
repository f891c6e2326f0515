"""Small sets on which a perfect model has known numbers, written into the current folder."""

import json
from pathlib import Path

from PIL import Image

SIZE = (640, 480)


def write(files):
    """Text and bytes as they are, a size as an image, and anything else as JSON."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            Image.new("L", content).save(path)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def box(number):
    """One of 30 boxes that do not meet, as x, y, width and height."""
    return [100 * (number % 6) + 20, 90 * (number // 6) + 20, 48, 36]


def corners(number):
    x, y, width, height = box(number)
    return [x, y, x + width, y + height]


def spaced(*fields):
    return " ".join(map(str, fields))


def yolo_line(index, number, *score):
    x, y, width, height = box(number)
    centre = (x + width / 2) / SIZE[0], (y + height / 2) / SIZE[1]
    return spaced(index, *centre, width / SIZE[0], height / SIZE[1], *score)


def voc(name, number, size=SIZE, more=""):
    tags = ("xmin", "ymin", "xmax", "ymax")
    sides = "".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, corners(number), strict=True))
    return (
        f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>{name}</name><bndbox>{sides}</bndbox>{more}</object></annotation>"
    )


def result(image_id, category_id, number, **more):
    record = {"image_id": image_id, "category_id": category_id, "bbox": box(number), "score": 0.9}
    return record | more


def coco(file_names, category_ids=(1,)):
    """Image ``n + 1`` has box ``n``, and the categories take turns."""
    return {
        "images": [
            {"id": key, "file_name": name, "width": SIZE[0], "height": SIZE[1]}
            for key, name in enumerate(file_names, 1)
        ],
        "annotations": [
            {"image_id": n + 1, "category_id": category_ids[n % len(category_ids)], "bbox": box(n)}
            for n in range(len(file_names))
        ],
        "categories": [{"id": key, "name": f"class_{key}"} for key in category_ids],
    }


def region(number, text="word", swapped=False):
    """A line of ICDAR's, for a wide word."""
    left, top, right, bottom = corners(number)
    points = [(left, top), (right + 40, top), (right + 40, bottom), (left, bottom)]
    numbers = [value for point in points for value in (point[::-1] if swapped else point)]
    return ",".join(map(str, [*numbers, text] if text else numbers))

"""One small data set, written in every format."""

import json

import numpy as np
from PIL import Image

NAMES = ["cat", "traffic light", "강아지"]
SIZES = {"img_a": (512, 256), "000139": (256, 512), "사진 2": (128, 128), "empty": (64, 64)}


def rows(predicted):
    """Stem, class index, corners and score. Every number is exact in binary, fractions too."""
    rng = np.random.default_rng(0)
    found = []
    for stem in list(SIZES)[:3]:
        for _ in range(5):
            index, corner, sides = (
                int(rng.integers(3)),
                rng.integers(8, 40, 2),
                rng.integers(16, 80, 2),
            )
            box, slip = np.r_[corner, corner + sides], rng.integers(-6, 7, 4)
            found.append(
                (stem, index, (box + slip * predicted).tolist(), int(rng.integers(99)) / 128)
            )
    return found


def _folder(path, lines, predicted):
    path.mkdir()
    for stem in list(SIZES)[: 3 if predicted else 4]:
        own = [lines(*row) for row in rows(predicted) if row[0] == stem]
        (path / f"{stem}.txt").write_text("".join(f"{line}\n" for line in own), encoding="utf-8")
    return path


def _spaced(*fields):
    return " ".join(str(field) for field in fields if field != "")


def _quadrilateral(box):
    left, top, right, bottom = box
    return [left, top, right, top, right, bottom, left, bottom]


def _xywh(box):
    return [*box[:2], box[2] - box[0], box[3] - box[1]]


def text(path, predicted):
    return _folder(
        path, lambda _, k, box, s: _spaced(NAMES[k], s if predicted else "", *box), predicted
    )


def yolo(path, predicted, polygons=False):
    def line(stem, index, box, score):
        x, y, width, height = _xywh(box)
        numbers = (
            _quadrilateral(box) if polygons else [x + width / 2, y + height / 2, width, height]
        )
        fractions = np.divide(numbers, SIZES[stem] * (len(numbers) // 2))
        return _spaced(index, *fractions, score if predicted else "")

    return _folder(path, line, predicted)


def yolo_polygons(path, predicted):
    return yolo(path, predicted, polygons=True)


def dota(path, predicted):
    if not predicted:
        _folder(path, lambda _, k, box, s: _spaced(*_quadrilateral(box), NAMES[k], 0), False)
        for file in path.iterdir():
            file.write_text(f"imagesource:GoogleEarth\ngsd:0.1\n{file.read_text('utf-8')}", "utf-8")
        return path
    path.mkdir()
    for index, name in enumerate(NAMES):
        lines = [_spaced(stem, s, *_quadrilateral(b)) for stem, k, b, s in rows(True) if k == index]
        (path / f"Task1_{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    return path


def voc(path, predicted):
    path.mkdir()
    for stem, (width, height) in SIZES.items():
        parts = [f"<annotation>\n<size><width>{width}</width><height>{height}</height></size>"]
        for _, index, box, score in (row for row in rows(predicted) if row[0] == stem):
            sides = "".join(
                f"<{k}>{v}</{k}>"
                for k, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
            )
            part = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>"
            extra = f"<score>{score}</score>" if predicted else "<difficult>0</difficult>"
            parts.append(
                f"<object>{part}<name>{NAMES[index]}</name><bndbox>{sides}</bndbox>{extra}</object>"
            )
        (path / f"{stem}.xml").write_text("\n".join([*parts, "</annotation>"]), encoding="utf-8")
    return path


def csv(path, predicted):
    lines = ["filename,class,xmin,ymin,xmax,ymax,score"]
    lines += [
        ",".join(map(str, [f"{stem}.jpg", NAMES[k], *box, s]))
        for stem, k, box, s in rows(predicted)
    ]
    (path := path.with_suffix(".csv")).write_text(
        "\n".join([*lines, "empty.jpg,,,,,,"]), encoding="utf-8"
    )
    return path


def coco(path, predicted):
    """A whole dictionary. The two sides have different ids."""
    ids = {stem: 10 * place + predicted for place, stem in enumerate(sorted(SIZES))}
    content = {
        "images": [
            {"id": ids[stem], "file_name": f"val/{stem}.jpg", "width": size[0], "height": size[1]}
            for stem, size in SIZES.items()
        ],
        "categories": [{"id": 5 * k + predicted, "name": name} for k, name in enumerate(NAMES)],
        "annotations": [
            {
                "image_id": ids[stem],
                "category_id": 5 * k + predicted,
                "bbox": _xywh(box),
                "score": score,
            }
            | {"segmentation": [_quadrilateral(box)]}
            for stem, k, box, score in rows(predicted)
        ],
    }
    (path := path.with_suffix(".json")).write_text(json.dumps(content))
    return path


def ultralytics(path, predicted):
    content = [
        {
            "image_id": int(stem) if stem.isdigit() else stem,
            "category_id": k + 1,
            "bbox": _xywh(box),
            "score": score,
        }
        for stem, k, box, score in rows(predicted)
    ]
    (path := path.with_suffix(".json")).write_text(json.dumps(content))
    return path


def images(path):
    """One of them is stored on its side, with an EXIF tag that turns it."""
    path.mkdir()
    for place, (stem, size) in enumerate(SIZES.items()):
        exif = Image.Exif()
        exif[0x0112] = 6 if place == 0 else 1
        ending = (".JPG", ".png", ".bmp", ".webp")[place]
        Image.new("RGB", size[::-1] if place == 0 else size).save(
            path / f"{stem}{ending}", exif=exif
        )
    return path

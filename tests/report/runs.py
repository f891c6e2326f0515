"""Small runs with known mistakes."""

import numpy as np

import snellen
from tests.every_task import module_of


def demo_run(task, folder):
    demo = module_of(task).Evaluator.task_type.write_demo(str(folder))
    return module_of(task).evaluate(demo.truth, demo.predictions)


def box_run(objects, predictions, size=(400, 300)):
    """Objects are (image, class, box), and predictions have a score too. Boxes are xywh."""
    names = sorted({row[1] for row in [*objects, *predictions]})
    images = sorted({row[0] for row in [*objects, *predictions]})

    def entry(image, name, box):
        return {"image_id": image, "category_id": names.index(name) + 1, "bbox": list(box)}

    truth = {
        "images": [
            {"id": key, "file_name": f"photo{key}.jpg", "width": size[0], "height": size[1]}
            for key in images
        ],
        "categories": [{"id": at, "name": name} for at, name in enumerate(names, 1)],
        "annotations": [
            entry(*row) | {"id": at, "area": row[2][2] * row[2][3], "iscrowd": 0}
            for at, row in enumerate(objects, 1)
        ],
    }
    results = [entry(*row[:3]) | {"score": row[3]} for row in predictions]
    return snellen.detection.evaluate(truth, results)


def pets():
    """In image 1 the cat is found. In 2 a dog is taken for a cat, and in 3 an owl is missed."""
    box, other = (40, 60, 100, 80), (220, 150, 90, 90)
    return box_run(
        [(1, "cat", box), (2, "dog", box), (2, "cat", other), (3, "owl", box), (3, "dog", other)],
        [
            (1, "cat", box, 0.9),
            (2, "cat", box, 0.8),
            (2, "cat", other, 0.7),
            (3, "dog", other, 0.6),
        ],
    )


def scored_labels(samples, classes, seed=0):
    """A multi-label run whose scores are mostly higher where the label is true."""
    rng = np.random.default_rng(seed)
    truth = rng.random((samples, classes)) < 0.4
    return snellen.classification.evaluate(truth, rng.random(truth.shape) ** (3 - 2 * truth))

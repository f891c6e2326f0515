"""Seeded images in torchmetrics' form."""

import torch

SIDE = 160


def random_images(seed, count=12, masks=False, stated=False, box_format="xyxy"):
    """Predictions and targets. Whole-numbered boxes and rounded scores make ties of both kinds.

    With ``stated``, the targets have crowds and areas, of which some are 0.
    """
    random = torch.Generator().manual_seed(seed)

    def integers(low, high, *shape):
        return torch.randint(low, high, shape, generator=random)

    def image(corners, sides, labels):
        second = corners + sides if box_format == "xyxy" else sides
        first = corners + sides / 2 if box_format == "cxcywh" else corners
        entry = {"boxes": torch.cat([first, second], dim=1).float(), "labels": labels}
        if masks:
            entry["masks"] = torch.zeros(len(labels), SIDE, SIDE, dtype=torch.bool)
            for mask, (x, y), (width, height) in zip(entry["masks"], corners, sides, strict=True):
                mask[y : y + height, x : x + width] = True
                mask[y : y + height // 3, x : x + width // 2] = False
        return entry

    predictions, targets = [], []
    for _ in range(count):
        objects = int(integers(1 if masks else 0, 6, 1))
        corners = integers(5, 40, objects, 2)
        sides = integers(1, 12, objects, 1) * 10 + integers(0, 2, objects, 2) * 5
        labels = integers(0, 3, objects) * 2
        target = image(corners, sides, labels)
        if stated:
            target["iscrowd"] = (integers(0, 6, objects) == 0).long()
            target["area"] = sides.prod(dim=1) * (integers(0, 4, objects) > 0) * 0.75
        copied = integers(0, max(objects, 1), 3 * objects)
        prediction = image(
            corners[copied] + integers(-4, 5, len(copied), 2),
            sides[copied] + integers(-1, 2, len(copied), 2) * 5,
            labels[copied] + (integers(0, 9, len(copied)) == 0) * 2,
        )
        prediction["scores"] = integers(1, 20, len(copied)) / 20
        predictions.append(prediction)
        targets.append(target)
    return predictions, targets


def with_ids(targets):
    return [target | {"image_id": torch.tensor([key])} for key, target in enumerate(targets)]

"""A Lightning module that logs mean average precision and mean IoU. Needs lightning."""

import lightning
import torch
from torch.utils.data import DataLoader

from snellen.torchmetrics import MeanAveragePrecision, TaskMetric


def generated_sample(index):
    """A target, and what a model might predict for it."""
    random = torch.Generator().manual_seed(index)
    corners, sides = torch.rand(2, 4, 2, generator=random) * 200 + 20
    boxes = torch.cat([corners, corners + sides], dim=1)
    labels = torch.randint(3, (4,), generator=random)
    label_map = torch.randint(3, (32, 32), generator=random)
    target = {"boxes": boxes, "labels": labels, "map": label_map, "image_id": index}
    output = {
        "boxes": boxes + 3 * torch.randn(4, 4, generator=random),
        "labels": labels,
        "scores": torch.rand(4, generator=random),
        "map": label_map * (torch.rand(32, 32, generator=random) > 0.2),
    }
    return output, target


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.average_precision = MeanAveragePrecision()
        self.mean_iou = TaskMetric("semantic", classes=3, metrics="mIoU")

    def validation_step(self, batch):
        outputs, targets = zip(*batch, strict=True)
        self.average_precision.update(outputs, targets)
        self.mean_iou.update(
            [output["map"] for output in outputs],
            [target["map"] for target in targets],
            ids=[target["image_id"] for target in targets],
        )
        self.log("mIoU", self.mean_iou, batch_size=len(batch))  # Lightning computes and resets it

    def on_validation_epoch_end(self):
        self.log("mAP", self.average_precision.compute()["map"])
        self.average_precision.reset()


if __name__ == "__main__":
    loader = DataLoader([generated_sample(index) for index in range(50)], 8, collate_fn=list)
    trainer = lightning.Trainer(logger=False, enable_checkpointing=False)
    print(trainer.validate(Model(), loader, verbose=False))

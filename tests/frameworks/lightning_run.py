"""Train for two epochs, with sanity steps and checkpoints. As a program: FOLDER RANKS."""

import json
import sys
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader
from torchmetrics import MetricCollection

from snellen.torchmetrics import MeanAveragePrecision, TaskMetric
from tests.torchmetrics.batches import random_images, with_ids

COUNT = 11  # which two ranks pad to 12
PREDICTIONS, TARGETS = random_images(0, COUNT)
TRUE_MAPS, PREDICTED_MAPS = torch.randint(
    3, (2, COUNT, 8, 8), generator=torch.Generator().manual_seed(0)
)


class Model(lightning.LightningModule):
    """Its predictions change with each epoch, so a metric that is not reset is refused."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.boxes = MeanAveragePrecision()
        self.mean_iou = TaskMetric("semantic", classes=3, metrics="mIoU")
        names = "mDice", "pixel_accuracy"
        self.others = MetricCollection(
            {name: TaskMetric("semantic", classes=3, metrics=name) for name in names}
        )
        self.on_training = TaskMetric("semantic", classes=3, metrics="mIoU")

    def training_step(self, rows):
        self.on_training(TRUE_MAPS[rows], TRUE_MAPS[rows], ids=rows)
        self.log("train_mIoU", self.on_training, on_step=True, on_epoch=True)
        return self.weight.square().sum()

    def validation_step(self, rows):
        shift = 2 if self.trainer.sanity_checking else 1 - self.current_epoch
        predictions = [
            PREDICTIONS[row] | {"boxes": PREDICTIONS[row]["boxes"] + 9 * shift} for row in rows
        ]
        self.boxes.update(predictions, [with_ids(TARGETS)[row] for row in rows])
        maps = (PREDICTED_MAPS[rows] + shift) % 3, TRUE_MAPS[rows]
        self.mean_iou(*maps, ids=rows)
        self.others.update(*maps, ids=rows)
        self.log("mIoU", self.mean_iou)
        self.log_dict(self.others)

    def on_validation_epoch_end(self):
        self.log("map", self.boxes.compute()["map"])
        self.boxes.reset()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def train(folder, ranks=1, epochs=2, resume_from=None):
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=ranks,
        strategy="ddp" if ranks > 1 else "auto",
        max_epochs=epochs,
        callbacks=ModelCheckpoint(folder, "best", monitor="map", mode="max"),
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    loader = DataLoader(range(COUNT), batch_size=2)
    trainer.fit(Model(), loader, loader, ckpt_path=resume_from)
    return {name: value.item() for name, value in trainer.callback_metrics.items()}, trainer


if __name__ == "__main__":
    logged, trainer = train(sys.argv[1], int(sys.argv[2]))
    Path(sys.argv[1], f"rank-{trainer.global_rank}.json").write_text(json.dumps(logged))

"""A validation loop. Run it with `python`, or with `torchrun --nproc-per-node 3`.

Both print the same numbers and the same signature, although three ranks pad the data set.
"""

import os

import torch
from torch.utils.data import DataLoader, Dataset, DistributedSampler

import snellen

CLASSES = ["cat", "dog", "bird"]


class GeneratedScenes(Dataset):
    """Random boxes in torchvision's form. The "image" is the boxes with some noise."""

    def __len__(self):
        return 100

    def __getitem__(self, index):
        generator = torch.Generator().manual_seed(index)
        corner, sides = torch.rand(2, 4, 2, generator=generator) * 200 + 20
        boxes = torch.cat([corner, corner + sides], dim=1)
        labels = torch.randint(len(CLASSES), (4,), generator=generator)
        noise = torch.randn(4, 4, generator=generator) * 4
        return (boxes, noise, labels), {"boxes": boxes, "labels": labels, "image_id": index}


def model(images):
    """Stands in for a detector."""
    outputs = []
    for boxes, noise, labels in images:
        scores = torch.exp(-noise.abs().mean(dim=1) / 9)  # less noise, more confidence
        outputs.append({"boxes": boxes + noise, "labels": labels, "scores": scores})
    return outputs


def collate(batch):
    """Keep the images and the targets as two lists."""
    return [image for image, _ in batch], [target for _, target in batch]


def main():
    data = GeneratedScenes()
    sampler = None
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
        sampler = DistributedSampler(data, shuffle=False)
    loader = DataLoader(data, batch_size=8, sampler=sampler, collate_fn=collate)

    evaluator = snellen.detection.Evaluator(classes=CLASSES)
    for images, targets in loader:
        evaluator.update(targets, model(images))
    result = evaluator.compute()  # on every rank

    if os.environ.get("RANK", "0") == "0":
        print(result)
        print(result.flatten("val/"))  # for a logger
    if sampler is not None:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()

"""Seeded scores, numbers, words and regions."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SIDES = ("truth", "predictions")


def _write_table(path: Path, titles, columns) -> None:
    rows = (
        ",".join([f"s{at}", *map(str, row)]) for at, row in enumerate(zip(*columns, strict=True))
    )
    path.write_text("\n".join([",".join(["id", *titles]), *rows]), encoding="utf-8")


@dataclass(frozen=True)
class ClassScores:
    """Probabilities of about 77% top-1 accuracy at ImageNet's size."""

    samples: int = 50_000
    classes: int = 1000

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        truth = rng.permutation(self.samples) % self.classes
        scores = rng.standard_normal((self.samples, self.classes), np.float32)
        scores[np.arange(self.samples), truth] += 4
        scores = np.exp(2 * scores)
        scores /= scores.sum(axis=1, keepdims=True)
        np.save(folder / "truth.npy", truth)
        np.save(folder / "predictions.npy", scores)
        if self.classes <= 20:
            _write_table(folder / "truth.csv", ["label"], [truth])
            _write_table(folder / "predictions.csv", map(str, range(self.classes)), scores.T)


@dataclass(frozen=True)
class RegressionValues:
    samples: int = 1_000_000

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        truth = rng.uniform(1, 80, self.samples)
        for side, values in zip(SIDES, (truth, truth + rng.normal(size=self.samples)), strict=True):
            np.save(folder / f"{side}.npy", values)
            _write_table(folder / f"{side}.csv", ["value"], [values.round(4)])


@dataclass(frozen=True)
class ShuffledTables:
    """Two tables of values, each with the same ids in an order of its own."""

    style: str = "plain"  # or semicolons (with decimal commas), quotes, digits (17), or numbered
    samples: int = 1_000_000

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        truth = rng.uniform(1, 80, self.samples)
        row_format = {
            "semicolons": "img_{:07d};{:.4f}",
            "quotes": '"img_{:07d}",{:.4f}',
            "digits": "img_{:07d},{!r}",
            "numbered": "{},{:.4f}",
        }.get(self.style, "img_{:07d},{:.4f}")
        for side, values in zip(SIDES, (truth, truth + rng.normal(size=self.samples)), strict=True):
            order = rng.permutation(self.samples)
            rows = "\n".join(map(row_format.format, order.tolist(), values[order].tolist()))
            if self.style == "semicolons":
                text = f"id;value\n{rows.replace('.', ',')}\n"
            else:
                text = f"id,value\n{rows}\n"
            (folder / f"{side}.csv").write_text(text)


@dataclass(frozen=True)
class Words:
    """Of 3 to 12 letters, with one letter in 25 changed, dropped or doubled."""

    samples: int = 100_000

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        letters = list("abcdefghijklmnopqrstuvwxyz")
        truth = ["".join(rng.choice(letters, size)) for size in rng.integers(3, 13, self.samples)]
        predicted = [
            "".join(c if rng.random() > 0.04 else rng.choice(["e", "", c + c]) for c in word)
            for word in truth
        ]
        for side, words in zip(SIDES, (truth, predicted), strict=True):
            (folder / f"{side}.txt").write_text(
                "".join(f"w{at}\t{word}\n" for at, word in enumerate(words))
            )


@dataclass(frozen=True)
class TextRegions:
    """As in ICDAR 2015: ten regions an image, of which six are ignored, and six predictions."""

    images: int = 500

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        with (
            zipfile.ZipFile(folder / "truth.zip", "w", zipfile.ZIP_DEFLATED) as truth,
            zipfile.ZipFile(folder / "predictions.zip", "w", zipfile.ZIP_DEFLATED) as predictions,
        ):
            for image in range(self.images):
                true_lines, predicted_lines = _region_lines(rng)
                truth.writestr(f"gt_img_{image}.txt", "\r\n".join(true_lines))
                predictions.writestr(f"res_img_{image}.txt", "\r\n".join(predicted_lines))


def _region_lines(rng):
    """One image's true and predicted lines."""
    unit_square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    true_lines, predicted_lines = [], []
    for _ in range(rng.poisson(10.5)):
        corners = rng.uniform(0, [1200, 680]) + unit_square * rng.uniform([30, 18], [120, 40])
        is_ignored = rng.random() < 0.6
        true_corners = corners + rng.normal(0, 1, (4, 2))
        true_lines.append(_region_line(true_corners, "###" if is_ignored else "word"))
        predicted_corners = corners + rng.normal(0, 2.5, (4, 2))
        if rng.random() < (0.35 if is_ignored else 0.85):
            predicted_lines.append(_region_line(predicted_corners, rng.choice(["word", "ward"])))
    return true_lines, predicted_lines


def _region_line(corners, text):
    return ",".join([*map(str, corners.astype(int).ravel()), text])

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
class Scores:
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
class Numbers:
    samples: int = 1_000_000

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        truth = rng.uniform(1, 80, self.samples)
        for side, values in zip(SIDES, (truth, truth + rng.normal(size=self.samples)), strict=True):
            np.save(folder / f"{side}.npy", values)
            _write_table(folder / f"{side}.csv", ["value"], [values.round(4)])


@dataclass(frozen=True)
class Words:
    """Of 3 to 12 letters, with one letter in 25 changed, dropped or doubled."""

    samples: int = 100_000

    def write(self, folder: Path, seed: int) -> None:
        rng, letters = np.random.default_rng(seed), list("abcdefghijklmnopqrstuvwxyz")
        truth = ["".join(rng.choice(letters, size)) for size in rng.integers(3, 13, self.samples)]
        read = [
            "".join(c if rng.random() > 0.04 else rng.choice(["e", "", c + c]) for c in word)
            for word in truth
        ]
        for side, words in zip(SIDES, (truth, read), strict=True):
            (folder / f"{side}.txt").write_text(
                "".join(f"w{at}\t{word}\n" for at, word in enumerate(words))
            )


@dataclass(frozen=True)
class Regions:
    """As in ICDAR 2015: ten regions an image, of which six are ignored, and six predictions."""

    images: int = 500

    def write(self, folder: Path, seed: int) -> None:
        rng, box = np.random.default_rng(seed), np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        zips = [
            zipfile.ZipFile(folder / f"{side}.zip", "w", zipfile.ZIP_DEFLATED) for side in SIDES
        ]
        for image in range(self.images):
            lines = [], []
            for _ in range(rng.poisson(10.5)):
                corners = rng.uniform(0, [1200, 680]) + box * rng.uniform([30, 18], [120, 40])
                text = "###" if rng.random() < 0.6 else "word"
                for side, error in enumerate((1, 2.5)):
                    points = (corners + rng.normal(0, error, (4, 2))).astype(int).ravel()
                    if not side or rng.random() < (0.85 if text == "word" else 0.35):
                        lines[side].append(
                            ",".join(
                                [
                                    *map(str, points),
                                    text if not side else rng.choice(["word", "ward"]),
                                ]
                            )
                        )
            for archive, prefix, own in zip(zips, ("gt", "res"), lines, strict=True):
                archive.writestr(f"{prefix}_img_{image}.txt", "\r\n".join(own))
        for archive in zips:
            archive.close()

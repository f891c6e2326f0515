"""Seeded people who walk, and a tracker's output, in MOTChallenge's files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 1920, 1080
OTHER_CLASSES = (2, 3, 4, 7, 7, 8, 9, 10)  # of which 2, 7 and 8 are distractors


@dataclass(frozen=True)
class Crowds:
    """Each sequence is its count of frames and of true rows."""

    sequences: tuple[tuple[int, int], ...]
    pedestrians: float  # their share of the true rows
    track_frames: int  # the mean length of a true track
    height: int  # of a person in the middle of the picture

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        (folder / "tracker").mkdir()
        for number, (frames, rows) in enumerate(self.sequences):
            truth = self._truth(rng, frames, rows)
            home = folder / "truth" / f"video-{number:02}"
            (home / "gt").mkdir(parents=True)
            (home / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={frames}\n")
            np.savetxt(home / "gt" / "gt.txt", truth, "%d,%d,%d,%d,%d,%d,%d,%d,%.5g")
            path = folder / "tracker" / f"{home.name}.txt"
            np.savetxt(path, _tracked(rng, truth), "%d,%d,%.2f,%.2f,%.2f,%.2f,%.2f,1,-1")

    def _truth(self, rng, frames, rows):
        """By track and then by frame, as the real files are. People gather in the middle."""
        tracks = []
        while rows > 0:
            length = min(int(rng.exponential(self.track_frames)) + 10, frames, rows)
            rows -= length
            first = rng.integers(1, frames - length + 2)
            start = rng.beta(2, 2, 2) * [WIDTH, HEIGHT]
            stop = (start + rng.normal(0, [1.0, 0.4]) * length).clip(0, [WIDTH, HEIGHT])
            feet = np.linspace(start, stop, length)
            heights = self.height * (0.5 + feet[:, 1] / HEIGHT)
            label = 1 if rng.random() < self.pedestrians else rng.choice(OTHER_CLASSES)
            columns = (
                first + np.arange(length),
                len(tracks) + 1,
                *(feet[:, 0] - 0.2 * heights, feet[:, 1] - heights, 0.4 * heights, heights),
                *(label == 1, label, rng.random(length)),
            )
            tracks.append(np.column_stack(np.broadcast_arrays(*columns)))
        return np.concatenate(tracks)


def _tracked(rng, truth):
    """By frame. It finds pedestrians and standing people, loses them at times, and invents some."""
    rows = truth[np.isin(truth[:, 7], (1, 7)), :7]
    stretches = np.cumsum((rng.random(len(rows)) < 0.02) | (np.diff(rows[:, 1], prepend=0) != 0))
    count = stretches[-1] + 1
    rows[:, 1] += np.cumsum(rng.random(count) < 0.15)[stretches]
    rows[:, 2:6] += rng.normal(0, 0.04, (len(rows), 4)) * rows[:, [4, 5, 4, 5]]
    rows[:, 2] += 150 * (rng.random(count) < 0.04)[stretches]
    rows[:, 6] = rng.uniform(0.5, 1, len(rows))
    rows = rows[(rng.random(count) < 0.88)[stretches]]
    return rows[np.argsort(rows[:, 0], kind="stable")]

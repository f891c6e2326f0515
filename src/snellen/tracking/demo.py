"""Generated people who walk across a square, and two trackers that lose some of them."""

import os

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES

WIDTH, HEIGHT, FRAMES = 960, 540, 120
PLACES = ("bridge", "campus", "crossing", "harbour", "market", "park", "square", "station")


def write_walkers(folder: str) -> Demo:
    """The truth has MOTChallenge's folders, and each tracker a file for each sequence."""
    rng = np.random.default_rng(0)
    truth, newer, older = (os.path.join(folder, side) for side in SIDES)
    for place in PLACES:
        tracks = [_walker(rng, number) for number in range(1, rng.integers(7, 13))]
        _write_rows(os.path.join(truth, place, "gt", "gt.txt"), np.concatenate(tracks))
        with open(os.path.join(truth, place, "seqinfo.ini"), "w", encoding="utf-8") as file:
            file.write(f"[Sequence]\nseqLength={FRAMES}\nimWidth={WIDTH}\nimHeight={HEIGHT}\n")
        _write_rows(os.path.join(newer, f"{place}.txt"), _tracked(rng, tracks, 1.5, 0.008))
        _write_rows(os.path.join(older, f"{place}.txt"), _tracked(rng, tracks, 2.0, 0.016))
    about = f"{len(PLACES)} videos of people who walk, and two trackers that lose some of them"
    return Demo(about, truth, newer, older)


def _walker(rng: np.random.Generator, number: int) -> Floats:
    """Rows of frame, id and box. Those lower in the picture are nearer, and so larger."""
    length = rng.integers(50, FRAMES + 1)
    frames = rng.integers(1, FRAMES - length + 2) + np.arange(length)
    start = rng.uniform([100, 100], [WIDTH - 200, HEIGHT - 200])
    stop = (start + rng.normal(0, [250, 40])).clip([0, 60], [WIDTH - 80, HEIGHT - 190])
    corners = np.linspace(start, stop, length)
    heights = 70 + corners[:, 1] / 3
    return np.column_stack([frames, np.full(length, number), corners, 0.4 * heights, heights])


def _tracked(rng: np.random.Generator, tracks: list[Floats], error: float, loss: float) -> Floats:
    """A track is lost for a few frames at a time, and often comes back under a new id."""
    parts = []
    next_id = 1
    for track in tracks:
        rows = track.copy()
        rows[:, 2:] += rng.normal(0, error, (len(rows), 4))
        rows[:, 1] = next_id
        is_seen = np.ones(len(rows), bool)
        for lost_at in np.flatnonzero(rng.random(len(rows)) < loss):
            is_seen[lost_at : lost_at + rng.integers(1, 9)] = False
            if rng.random() < 0.7:
                next_id += 1
                rows[lost_at:, 1] = next_id
        parts.append(rows[is_seen])
        next_id += 1
    parts.append(_walker(rng, next_id)[: rng.poisson(1500 * loss)])  # someone who is not there
    return _with_a_swap(np.concatenate(parts))


def _with_a_swap(rows: Floats) -> Floats:
    """The two boxes that are closest in the middle frame exchange their ids from there on."""
    middle = rows[rows[:, 0] == FRAMES // 2]
    distances = np.linalg.norm(middle[:, None, 2:4] - middle[:, 2:4], axis=2)
    np.fill_diagonal(distances, np.inf)
    first, second = middle[list(np.unravel_index(distances.argmin(), distances.shape)), 1]
    is_swapped = (rows[:, 0] >= FRAMES // 2) & np.isin(rows[:, 1], [first, second])
    rows[is_swapped, 1] = first + second - rows[is_swapped, 1]
    return rows


def _write_rows(path: str, rows: Floats) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    in_frame_order = rows[np.argsort(rows[:, 0], kind="stable")]
    np.savetxt(path, in_frame_order, "%d,%d,%.1f,%.1f,%.1f,%.1f")

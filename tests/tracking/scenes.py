"""Seeded sequences that are full of ties, gaps and empty frames, and their files."""

import numpy as np

FRAMES = 12
KITTI_TYPES = ["Car", "Car", "Car", "Van", "Pedestrian", "Pedestrian", "Person", "Truck"]


def crowd(rng, objects=8, frames=FRAMES):
    """Rows of frame, id, box, mark and class, and a tracker's rows, each in a random order.

    Half of all scenes lie on a coarse grid, where many IoUs are equal.
    """
    grid = rng.choice([10, 1 / 64])
    frame, ids = np.mgrid[1 : frames + 1, :objects].reshape(2, -1)
    starts = rng.uniform(300, 300 + 25 * objects**0.5, (objects, 2))
    corners = starts[ids] + rng.normal(0, 2, (objects, 2))[ids] * frame[:, None]
    boxes = np.c_[corners, rng.uniform(25, 45, (objects, 2))[ids]]
    classes = rng.choice([1, 1, 1, 1, 1, 2, 3, 6, 7], objects)[ids]
    marks = (classes == 1) & (rng.random(len(ids)) < 0.95)
    truth = np.c_[frame, ids, boxes, marks, classes]

    predicted = truth[:, :6] + np.c_[np.zeros((len(ids), 2)), rng.normal(0, 3, boxes.shape)]
    names = np.array([rng.permutation(objects) for _ in range(3)])
    predicted[:, 1] = names[frame * 3 // (frames + 1), ids]
    doubles = predicted[rng.random(len(ids)) < rng.choice([0, 0.3])]
    doubles[:, 1] += objects
    sides = []
    for rows in (truth, np.concatenate([predicted, doubles])):
        rows[:, 2:6] = (rows[:, 2:6] / grid).round() * grid
        has_boxes = rng.random(frames + 1) < 0.85
        is_kept = has_boxes[rows[:, 0].astype(int)] & (
            rng.random(len(rows)) < rng.uniform(0.4, 1.2)
        )
        sides.append(rng.permutation(rows[is_kept]))
    return sides


def write_mot(path, rows):
    """With the nine or ten columns that TrackEval needs."""
    filler = [1] if rows.shape[1] > 6 else [1, -1, -1, -1]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.c_[rows, np.tile(filler, (len(rows), 1))], "%.17g", ",")
    return path


def write_kitti(folder, name, rng):
    """A scene of KITTI's types, with some boxes truncated, hidden or small, and DontCare boxes."""
    truth, predicted = crowd(rng)
    types = rng.choice(KITTI_TYPES, 8)
    lines = {"truth/label_02": [], "tracker": []}
    for row in truth:
        kind, track = (types[int(row[1])], row[1]) if rng.random() < 0.9 else ("DontCare", -1)
        state = rng.choice([0, 0, 0, 0, 0, 1]), rng.choice([0, 0, 1, 2, 2, 3])
        lines["truth/label_02"].append(_kitti_line(row, track, kind, state))
    for row in predicted:
        kind = ["Car", "pedestrian", "car"][int(row[1]) % 3]
        lines["tracker"].append(_kitti_line(row, row[1], kind, (-1, -1)) + " 0.9")
    for side, of_side in lines.items():
        (folder / side).mkdir(parents=True, exist_ok=True)
        (folder / side / f"{name}.txt").write_text("".join(f"{line}\n" for line in of_side))


def _kitti_line(row, track, kind, state):
    corners = " ".join(map(str, [*row[2:4], *(row[2:4] + row[4:6])]))
    start = f"{row[0] - 1:.0f} {track:.0f} {kind} {state[0]} {state[1]}"
    return f"{start} -10 {corners} -1 -1 -1 -1000 -1000 -1000 -10"

"""HOTA, CLEAR and IDF1 under MOT17's rules by each peer, with a process for each core."""

import multiprocessing
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.timing import main, ours

REFERENCES = Path(sys.prefix, "references")  # where `make benchmark` puts the peers
DISTRACTORS = (2, 7, 8, 12)


def from_files(library):
    """The function that returns HOTA. Every library also computes CLEAR and IDF1."""
    if library == "snellen":
        return ours("tracking", ("truth", "tracker"), "HOTA")
    sys.path.append(str(REFERENCES))
    score = {"motrics": _motrics, "boxmot": _boxmot, "TrackEval": _trackeval}[library]
    __import__("boxmot.engine.eval.motmetrics" if library == "boxmot" else library.lower())

    def run():
        names = sorted(os.listdir("truth"), key=lambda name: -_truth_of(name).stat().st_size)
        processes = min(len(os.sched_getaffinity(0)), len(names))
        if processes == 1:
            sums = list(map(score, names))
        else:
            with multiprocessing.get_context("fork").Pool(processes) as pool:
                sums = pool.map(score, names, chunksize=1)
        matches, errors, association = np.sum(sums, axis=0)
        return np.sqrt(association / (matches + errors)).mean()

    return run


def _truth_of(name):
    return Path("truth", name, "gt", "gt.txt")


def _tracker_of(name):
    return Path("tracker", f"{name}.txt")


def _length_of(name):
    return int(Path("truth", name, "seqinfo.ini").read_text().rpartition("=")[2])


def _hota_sums(matches, missed, false, association):
    matches = np.asarray(matches)
    return matches, np.add(missed, false), matches * association


def _by_frame(path, columns, frames):
    """Rows of frame, id and so on, their corners, and where each frame starts."""
    rows = np.loadtxt(path, delimiter=",", usecols=range(columns))
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    corners = np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])
    return rows, corners, rows[:, 0].searchsorted(np.arange(1, frames + 2))


def _motrics(name):
    """Fed by NumPy, which is several times as fast as its own loader."""
    import motrics

    frames = _length_of(name)
    truth, true_boxes, true_starts = _by_frame(_truth_of(name), 8, frames)
    predicted, boxes, starts = _by_frame(_tracker_of(name), 6, frames)
    is_distractor = np.isin(truth[:, 7], DISTRACTORS).tolist()
    is_kept = np.ones(len(predicted), bool)
    for frame in range(frames):
        true_start, start = int(true_starts[frame]), int(starts[frame])
        matching = motrics.match_boxes(
            true_boxes[true_start : true_starts[frame + 1]], boxes[start : starts[frame + 1]]
        )
        for row, column in matching.matches:
            if is_distractor[true_start + row]:
                is_kept[start + column] = False

    def as_frames(rows, corners):
        edges = rows[:, 0].searchsorted(np.arange(1, frames + 2)).tolist()
        ids, spans = rows[:, 1].astype(int).tolist(), list(map(slice, edges, edges[1:]))
        return motrics.Frames([ids[span] for span in spans], [corners[span] for span in spans])

    is_scored = truth[:, 6] != 0
    hota = motrics.evaluate(
        as_frames(truth[is_scored], true_boxes[is_scored]),
        as_frames(predicted[is_kept], boxes[is_kept]),
    ).hota
    return _hota_sums(
        hota.hota_tp_alphas, hota.hota_fn_alphas, hota.hota_fp_alphas, hota.assa_alphas
    )


def _boxmot(name):
    """What its command runs for each sequence."""
    from boxmot.engine.eval import motmetrics

    task = motmetrics.AABBSequenceEvaluationTask(
        name,
        _truth_of(name),
        _tracker_of(name),
        (("pedestrian", 1),),
        _length_of(name),
        frozenset(DISTRACTORS),
    )
    hota = motmetrics._evaluate_sequence_task(task)[1]["pedestrian"]["HOTA"]
    return _hota_sums(hota["HOTA_TP"], hota["HOTA_FN"], hota["HOTA_FP"], hota["AssA"])


def _trackeval(name):
    from trackeval import datasets, metrics

    quiet = {"PRINT_CONFIG": False}
    folders = {"GT_FOLDER": "truth", "TRACKERS_FOLDER": ".", "TRACKER_SUB_FOLDER": ""}
    chosen = {"TRACKERS_TO_EVAL": ["tracker"], "SEQ_INFO": {name: None}, "SKIP_SPLIT_FOL": True}
    dataset = datasets.MotChallenge2DBox(quiet | folders | chosen)
    raw = dataset.get_raw_seq_data("tracker", name)
    sequence = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    for metric in (metrics.CLEAR, metrics.Identity):
        metric(dict(quiet)).eval_sequence(sequence)
    hota = metrics.HOTA().eval_sequence(sequence)
    return _hota_sums(hota["HOTA_TP"], hota["HOTA_FN"], hota["HOTA_FP"], hota["AssA"])


if __name__ == "__main__":
    main(from_files)

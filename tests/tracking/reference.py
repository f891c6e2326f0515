"""TrackEval's numbers for files in a folder, with None where ours are undefined."""

import sys
from pathlib import Path

import numpy as np
import pytest

HOTA = ("HOTA", "DetA", "AssA", "DetRe", "DetPr", "AssRe", "AssPr", "LocA")
CLEAR = ("MOTA", "MOTP", "IDSW", "Frag", "MT", "PT", "ML")
BENCHMARKS = {"mot17": "MOT17", "mot20": "MOT20", "motchallenge": "MOT15"}


def trackeval():
    """Only for the import is its folder on the path, as that also has torchvision."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(sys.prefix, "references"))
        return pytest.importorskip("trackeval")


def mot_metrics(folder, lengths, protocol):
    """For ``truth/NAME.txt`` and ``tracker/NAME.txt``. ``lengths`` has each name's frames."""
    dataset = trackeval().datasets.MotChallenge2DBox(
        _folders(folder)
        | {
            "BENCHMARK": BENCHMARKS[protocol],
            "SEQ_INFO": dict(lengths),
            "GT_LOC_FORMAT": "{gt_folder}/{seq}.txt",
            "SKIP_SPLIT_FOL": True,
        }
    )
    return _metrics(dataset, lengths, "pedestrian")


def kitti_metrics(folder, lengths, label):
    """For ``truth/label_02/NAME.txt`` and ``tracker/NAME.txt``."""
    lines = [f"{name} empty 0 {length}\n" for name, length in lengths.items()]
    (folder / "truth" / "evaluate_tracking.seqmap.training").write_text("".join(lines))
    return _metrics(trackeval().datasets.Kitti2DBox(_folders(folder)), lengths, label)


def _folders(folder):
    return {
        "GT_FOLDER": str(folder / "truth"),
        "TRACKERS_FOLDER": str(folder),
        "TRACKERS_TO_EVAL": ["tracker"],
        "TRACKER_SUB_FOLDER": "",
        "PRINT_CONFIG": False,
    }


def _metrics(dataset, names, label):
    module, quiet = trackeval().metrics, {"PRINT_CONFIG": False}
    sequences = {
        name: dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("tracker", name), label)
        for name in names
    }
    hota, clear, identity = (
        metric.combine_sequences({name: metric.eval_sequence(sequences[name]) for name in names})
        for metric in (module.HOTA(), module.CLEAR(dict(quiet)), module.Identity(dict(quiet)))
    )
    found = {name: np.mean(hota[name]) for name in HOTA}
    found |= {name: clear[name] for name in CLEAR} | {"FP": clear["CLR_FP"], "FN": clear["CLR_FN"]}
    found |= {name: identity[name] for name in ("IDF1", "IDP", "IDR")}
    true, predicted = clear["CLR_TP"] + clear["CLR_FN"], clear["CLR_TP"] + clear["CLR_FP"]
    divisors = {
        ("HOTA", "DetA", "IDF1"): true + predicted,
        ("DetRe", "MOTA", "IDR"): true,
        ("DetPr", "IDP"): predicted,
        ("AssA", "AssRe", "AssPr", "LocA"): hota["HOTA_TP"].sum(),
        ("MOTP",): clear["CLR_TP"],
    }
    return found | {name: None for names, size in divisors.items() if not size for name in names}

"""What is timed for detection, against whom, and the ratio to reach."""

from dataclasses import replace

from benchmarks.detection.open_images import OpenImages
from benchmarks.detection.other_files import BoxTables, Federated, Folders, Rotated
from benchmarks.detection.scenes import Scenes, Streamed
from benchmarks.harness import SNELLEN, Workload, script, timed

PEERS = ("hotcoco", "ultrafast_pycocotools", "vernier")
BOXES = Scenes()
SMALL = replace(BOXES, images=100)
MASKS = Scenes(kind="segmentation", side=55)
POSES = Scenes(kind="keypoints", classes=1, objects=2.2, predictions=20)
DENSE = Scenes(images=300, classes=1, objects=150, predictions=400, side=25, outlines=False)
LVIS = Federated(Scenes(images=20_000, classes=1203, objects=12.3, predictions=300))
FOLDERS = Folders(replace(BOXES, outlines=False))
AERIAL = Rotated(Scenes(images=2000, classes=15, objects=30, side=30, outlines=False))
OBJECTS365 = Streamed(
    Scenes(images=80_000, classes=365, objects=15, predictions=300, outlines=False)
)
FILES = ("truth.json", "predictions.json")


def command(*arguments):
    return [SNELLEN, "detection", *arguments, "--json"]


def from_files(name, data, target, geometry="box", peers=PEERS):
    """Whole processes, from the files to the printed result."""
    ours = command(*FILES, "--geometry", geometry)
    others = {peer: script("detection.from_files", peer, geometry) for peer in peers}
    return Workload(f"files/{name}", data, {"snellen": ours, **others}, target)


def other_files(name, data, target, ours, peers, tolerance=1e-6):
    """The same for ``other_peers.py``. ``peers`` has each one's arguments."""
    others = {peer: script("detection.other_peers", *route) for peer, route in peers.items()}
    contestants = {"snellen": command(*ours), **others}
    return Workload(name, data, contestants, target, tolerance=tolerance)


def from_folders(form):
    """supervision works in single precision."""
    ours = (form, "predictions", "--images", "images", "--classes", "data.yaml")
    target = 100 if form == "yolo" else 5
    return other_files(
        f"folders/{form}", FOLDERS, target, ours, {"supervision": ("folders", form)}, 1e-3
    )


def beside_coco(protocol, data):
    """A protocol may take 1.5 times as long as coco does. Their numbers differ."""
    contestants = {name: command(*FILES, "--protocol", name) for name in (protocol, "coco")}
    return Workload(f"protocols/{protocol}", data, contestants, 0.67, check="image")


def in_process(name, data, target, route, libraries, *arguments):
    """One route of ``in_process.py``, with our library first."""
    commands = {each: script("detection.in_process", route, each, *arguments) for each in libraries}
    return Workload(name, data, commands, target)


DROP_INS = ("snellen.pycocotools", *PEERS[:2])
ORIGINAL = ("snellen.pycocotools", "pycocotools")
FASTER = ("snellen.faster_coco_eval", "faster_coco_eval")
FASTER_AND_OTHERS = (FASTER[0], *PEERS[:2])
STREAMS = ("hotcoco", "vernier")

WORKLOADS = [
    from_files("boxes", BOXES, 3),
    from_files("masks", MASKS, 3, "mask"),
    from_files("dense", DENSE, 2),
    from_files("small", SMALL, 1),
    from_files("boundary", MASKS, 2, "boundary", ["vernier"]),  # ultrafast takes minutes
    from_files("keypoints", POSES, 2, "keypoints"),
    from_files("pretty-printed", replace(BOXES, indent=2), 2),
    from_files("shuffled", replace(BOXES, shuffled=True), 2),
    from_files("1200-classes", replace(BOXES, classes=1200), 2),
    other_files("lvis", LVIS, 2, (*FILES, "--protocol", "lvis"), {p: ("lvis", p) for p in PEERS}),
    other_files(
        "rotated",
        AERIAL,
        2,
        ("truth", "predictions", "--geometry", "rotated"),
        {"hotcoco": ("rotated", "hotcoco")},
        1e-3,  # it turns rounded corners back into rectangles
    ),
    Workload(
        "open-images",
        OpenImages(),
        {
            "snellen": command(
                "boxes.csv",
                "predictions.csv",
                "--protocol",
                "open-images",
                "--hierarchy",
                "hierarchy.json",
            ),
            "hotcoco": script("detection.open_images", "hotcoco"),
        },
        2,
        check="mAP",
        tolerance=2e-3,  # it lets a prediction take its second choice
    ),
    Workload(
        "olrp",
        BOXES,
        {
            "snellen": command(*FILES, "--metrics", "oLRP,oLRP_loc,oLRP_FP,oLRP_FN"),
            "vernier": script("detection.open_images", "vernier"),
        },
        2,
        check="oLRP",
        tolerance=5e-3,  # it tries only score thresholds in steps of 0.01
    ),
    *map(from_folders, ("yolo", "voc")),
    *(beside_coco(name, BOXES) for name in ("voc07", "voc12", "ultralytics", "ultralytics-legacy")),
    beside_coco("lvis", LVIS),
    Workload(  # 500,000 rows may take twice as long as the same boxes in COCO's JSON
        "files/csv",
        BoxTables(replace(BOXES, outlines=False)),
        {"snellen": command("truth.json", "predictions.csv"), "as-json": command(*FILES)},
        0.5,
    ),
    in_process("drop-in/boxes", BOXES, 2, "whole", DROP_INS, "bbox", "file"),
    in_process("drop-in/masks", MASKS, 2, "whole", DROP_INS, "segm", "file"),
    in_process("drop-in/list-of-boxes", BOXES, 1.5, "whole", DROP_INS, "bbox", "list"),
    in_process("drop-in/list-of-masks", MASKS, 1.5, "whole", DROP_INS, "segm", "list"),
    in_process("batches/torchvision", BOXES, 10, "batch_by_batch", ORIGINAL, "torchvision"),
    in_process("batches/DETR", BOXES, 8, "batch_by_batch", ORIGINAL, "DETR"),
    in_process("faster-coco-eval/boxes", BOXES, 5, "whole", FASTER, "bbox", "file"),
    in_process("faster-coco-eval/masks", MASKS, 5, "whole", FASTER, "segm", "file"),
    in_process("faster-coco-eval/Ultralytics", BOXES, 5, "from_dictionaries", FASTER),
    in_process("faster-coco-eval/D-FINE", BOXES, 5, "batch_by_batch", FASTER, "D-FINE"),
    in_process("faster-coco-eval/others", BOXES, 2, "whole", FASTER_AND_OTHERS, "bbox", "file"),
    in_process("update/arrays", BOXES, 2, "streaming", ("snellen", *STREAMS), "arrays"),
    in_process(
        "update/tensors", BOXES, 2, "streaming", ("snellen", *STREAMS, "torchmetrics"), "tensors"
    ),
    in_process("update/path", BOXES, 2, "streaming", ("snellen-with-path", *STREAMS), "arrays"),
    timed("detection.analyses", "analysis/compare", BOXES, 60, ["hotcoco"], "compare"),
    timed(
        "detection.analyses", "analysis/tide", BOXES, 2, ["hotcoco"], "breakdown", tolerance=1e-3
    ),
    # vernier needs over 20 GB here.
    replace(from_files("objects365", OBJECTS365, 2, peers=PEERS[:2]), name="large/objects365"),
    *(
        in_process(f"mask/{call}-{count}", SMALL, 1, "mask_call", DROP_INS, call, count)
        for call in ("encode", "decode", "iou", "frPyObjects")
        for count in ("one", "many")
    ),
]

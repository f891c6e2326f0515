"""What is timed for tracking, against whom, and the ratio to reach."""

from benchmarks.harness import SNELLEN, Workload, script
from benchmarks.tracking.generated_tracks import Crowds

MOT17_VIDEOS = (
    *((600, 30_003), (1050, 108_005), (837, 8013), (525, 10_411)),
    *((654, 17_450), (900, 10_617), (750, 20_202)),
)
MOT20_VIDEOS = ((429, 26_647), (2782, 202_215), (2405, 356_728), (3315, 751_330))
MOT17 = Crowds(3 * MOT17_VIDEOS, pedestrians=0.55, track_frames=250, height=170)
MOT20 = Crowds(MOT20_VIDEOS, pedestrians=0.85, track_frames=550, height=130)


def from_files(name, data, target, *peers):
    """Whole processes, from the files to the printed result."""
    ours = [SNELLEN, "tracking", "truth", "tracker", "--json"]
    others = {peer: script("tracking.peers", "from_files", peer, "--once") for peer in peers}
    return Workload(f"tracking/{name}", data, {"snellen": ours, **others}, target, check="HOTA")


WORKLOADS = [
    from_files("mot17", MOT17, 2, "motrics", "boxmot"),
    from_files("mot17-trackeval", MOT17, 10, "TrackEval"),
    from_files("mot20", MOT20, 5, "boxmot", "motrics", "TrackEval"),
]

"""Within a running program: scoring files, paired resamples, and the error breakdown."""

import contextlib
import io
import json
from pathlib import Path

from benchmarks.detection.from_files import coco_api
from benchmarks.timing import main, ours

RESAMPLES = 1000


def _runs(library):
    """The baseline lacks every seventh prediction."""
    if not Path("baseline.json").exists():
        results = json.loads(Path("predictions.json").read_text())
        Path("baseline.json").write_text(
            json.dumps([each for at, each in enumerate(results) if at % 7])
        )
    for name in ("baseline.json", "predictions.json"):
        if library == "snellen":
            import snellen

            yield snellen.detection.evaluate("truth.json", name)
        else:
            import hotcoco

            truth = hotcoco.COCO("truth.json")
            run = hotcoco.COCOeval(truth, truth.loadRes(name), "bbox")
            with contextlib.redirect_stdout(io.StringIO()):
                run.evaluate()
            yield run


def scoring(library):
    if library == "snellen":
        return ours("detection", ["truth.json", "predictions.json"], "AP")
    return lambda: coco_api(library, "box")


def compare(library):
    runs = list(_runs(library))
    if library == "snellen":
        import snellen

        return lambda: snellen.compare(*runs, resamples=RESAMPLES).differences[0]["difference"]
    import hotcoco

    return lambda: hotcoco.compare(*runs, n_bootstrap=RESAMPLES)["deltas"]["AP"]


def breakdown(library):
    run = list(_runs(library))[1]
    if library == "snellen":
        return lambda: type(run.explainer)(run.recipe.task(), run).breakdown().rows[4]["AP cost"]
    return lambda: run.tide_errors()["delta_ap"]["Bkg"]


if __name__ == "__main__":
    main(scoring, compare, breakdown)

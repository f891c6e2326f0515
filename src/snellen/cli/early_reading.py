"""Start to read COCO results before the modules that parse the options have been imported."""

import contextlib
import itertools

SHAPES = {"box": "box", "mask": "mask", "boundary": "mask", "keypoints": "keypoints"}  # by geometry


def reading_early(task: str, arguments: list[str]) -> contextlib.AbstractContextManager[None]:
    """For ``detection TRUTH RESULTS.json [options]``, unless the user says where the work runs."""
    words = [word for argument in arguments[2:] for word in argument.split("=", 1)]
    geometry = dict(itertools.pairwise(words)).get("--geometry", "box")
    has_results = task == "detection" and len(arguments) > 1 and arguments[1].endswith(".json")
    if not has_results or geometry not in SHAPES or "--threads" in words or "--dask" in words:
        return contextlib.nullcontext()
    from snellen.formats.objects.coco.head_start import scanning_ahead

    return scanning_ahead(arguments[1], SHAPES[geometry])

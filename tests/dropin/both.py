"""Make the same moves against pycocotools and the drop-in, and require the same outcome."""

import contextlib
import copy
import io
import re

import numpy as np
import pycocotools.coco
import pycocotools.cocoeval
import pycocotools.mask

import snellen.pycocotools

LIBRARIES = pycocotools, snellen.pycocotools
GEOMETRIES = {"bbox": "box", "segm": "mask", "keypoints": "keypoints"}


def same(moves, *arguments):
    """Run ``moves(library, *arguments)`` on copies. What it returns and prints must agree."""
    outcomes = []
    for library in LIBRARIES:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            value = moves(library, *copy.deepcopy(arguments))
        outcomes.append((value, re.sub(r"t=[\d.]+s", "", printed.getvalue())))
    assert_identical(outcomes[1], outcomes[0])
    return outcomes[1][0]


def assert_identical(ours, theirs, path="outcome"):
    if isinstance(theirs, dict):
        assert isinstance(ours, dict) and ours.keys() == theirs.keys(), path
        for key in theirs:
            assert_identical(ours[key], theirs[key], f"{path}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert type(ours) is type(theirs) and len(ours) == len(theirs), path
        for position, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_identical(*pair, f"{path}[{position}]")
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, path, strict=True)
    else:
        assert ours == theirs, path


def indexed(library, dataset):
    coco = library.coco.COCO()
    coco.dataset = dataset
    coco.createIndex()
    return coco


def finished(evaluator):
    """Accumulate and summarise, and return all the numbers."""
    evaluator.accumulate()
    evaluator.summarize()
    return arrays(evaluator) | {"stats": evaluator.stats}


def arrays(evaluator):
    return {key: evaluator.eval[key] for key in ("counts", "precision", "recall", "scores")}


def scored(library, truth, results, kind, **params):
    evaluator = library.cocoeval.COCOeval(truth, results, kind)
    vars(evaluator.params).update(params)
    evaluator.evaluate()
    return evaluator

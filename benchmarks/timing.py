"""Time one library within its process, after a first call has loaded what it needs.

With ``--once`` there is one call, and the whole process is timed. With ``--update``, snellen takes
its input in batches through an ``Evaluator``.
"""

import importlib
import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable

ENOUGH = 0.3  # seconds of quick calls, of which the median counts
SLOW = 5  # seconds, beyond which the first call is the only one


def batched(evaluator, first, second, size=256):
    """Give an evaluator two sequences in batches, and compute."""
    for start in range(0, len(first), size):
        evaluator.update(first[start : start + size], second[start : start + size])
    return evaluator.compute()


def ours(task, sides, metric, batch=256, **options):
    """The function to time for snellen. Paths are one batch."""
    module = importlib.import_module(f"snellen.{task}")
    if "--update" not in sys.argv:
        return lambda: module.evaluate(*sides, **options)[metric]
    if not isinstance(sides[0], str):
        return lambda: batched(module.Evaluator(**options), *sides, batch)[metric]

    def run():
        evaluator = module.Evaluator(**options)
        evaluator.update(*sides)
        return evaluator.compute()[metric]

    return run


def main(*routes: Callable) -> None:
    """The arguments name a route and what it takes. A route returns the function to time."""
    warnings.simplefilter("ignore")
    name, *arguments = (each for each in sys.argv[1:] if not each.startswith("--"))
    run = {route.__name__: route for route in routes}[name](*arguments)
    if "--once" in sys.argv:
        print(json.dumps({"value": float(run())}))
        return
    times = []
    while len(times) < 2 or sum(times[1:]) < ENOUGH:
        start = time.perf_counter()
        value = run()
        times.append(time.perf_counter() - start)
        if times[0] > SLOW:
            break
    after_warm_up = times[1:] or times
    print(json.dumps({"value": float(value), "seconds": statistics.median(after_warm_up)}))

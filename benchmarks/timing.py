"""Time one library within its process, after a first call has loaded what it needs."""

import json
import statistics
import sys
import time
from collections.abc import Callable

ENOUGH = 0.3  # seconds of quick calls, of which the median counts


def batched(evaluator, first, second, size=256):
    """Give an evaluator two sequences in batches, and compute."""
    for start in range(0, len(first), size):
        evaluator.update(first[start : start + size], second[start : start + size])
    return evaluator.compute()


def main(*routes: Callable) -> None:
    """The arguments name a route and what it takes. A route returns the function to time."""
    run = {route.__name__: route for route in routes}[sys.argv[1]](*sys.argv[2:])
    times = []
    while len(times) < 2 or sum(times[1:]) < ENOUGH:
        start = time.perf_counter()
        value = run()
        times.append(time.perf_counter() - start)
        if times[0] > 5:
            times *= 2
    print(json.dumps({"value": float(value), "seconds": statistics.median(times[1:])}))

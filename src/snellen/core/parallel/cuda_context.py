"""Carry the caller's CUDA device and streams to the threads that work for it.

torch keeps both for each thread, and a new thread starts on device 0 and the default streams. There
it could read a tensor that the caller's stream has not finished writing.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def in_callers_cuda_context(work: Callable[P, R]) -> Callable[P, R]:
    """``work``, made to run on any thread under this thread's current device and streams."""
    cuda = sys.modules.get("torch.cuda")
    if cuda is None or not cuda.is_initialized():
        return work
    device = cuda.current_device()
    # Selecting a stream takes memory on its device, so only those that the caller chose are.
    streams = [
        cuda.current_stream(index)
        for index in range(cuda.device_count())
        if cuda.current_stream(index) != cuda.default_stream(index)
    ]

    def work_in_context(*arguments: P.args, **keywords: P.kwargs) -> R:
        with contextlib.ExitStack() as context:
            context.enter_context(cuda.device(device))
            for stream in streams:
                context.enter_context(cuda.stream(stream))
            context.enter_context(cuda.device(device))  # selecting a stream selects its device
            return work(*arguments, **keywords)

    return work_in_context

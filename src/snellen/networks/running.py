"""Run a network the same way, whatever the program around it has set."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from snellen.core.arrays import Array
from snellen.core.errors import InputError, quote_for_message
from snellen.core.parallel.cpu_count import usable_cores

_SWITCHES = threading.RLock()  # they are the process's, so two threads must not set them at once


def device_called(name: str | None) -> torch.device:
    """By default this thread's current GPU, if there is one. The result names it by number."""
    if not name:
        name = f"cuda:{torch.cuda.current_device()}" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        cause = f"The device {quote_for_message(name)} cannot be used: {str(error).splitlines()[0]}"
        raise InputError(cause, "Try cpu, or cuda:0.") from None


@contextlib.contextmanager
def in_single_precision(device: torch.device, threads: int | None) -> Iterator[None]:
    """No gradients, no autocast and no TF32, which would move the third digit."""
    backends: Any = torch.backends
    switches = [(backends.cuda.matmul, "allow_tf32", False), (backends.cudnn, "allow_tf32", False)]
    if hasattr(backends.cudnn, "conv"):  # from torch 2.9 on, where the two kinds must not be mixed
        holders = (
            backends.cuda.matmul,
            backends.cudnn.conv,
            backends.mkldnn.matmul,
            backends.mkldnn.conv,
        )
        switches = [(holder, "fp32_precision", "ieee") for holder in holders]  # type: ignore[misc]
    with _SWITCHES, contextlib.ExitStack() as restore:
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads or min(torch.get_num_threads(), usable_cores()))
        for holder, name, value in switches:
            restore.callback(setattr, holder, name, getattr(holder, name))
            setattr(holder, name, value)
        with torch.inference_mode(), torch.autocast(device.type, enabled=False):
            yield


def per_channel(values: Sequence[Sequence[float]], device: torch.device) -> torch.Tensor:
    """Rows of three numbers, each shaped to apply to a batch of images."""
    return torch.tensor(values, dtype=torch.float32, device=device)[:, :, None, None]


def on_device(stack: Array, device: torch.device) -> torch.Tensor:
    """Images x 1 or 3 x height x width as RGB floats, laid out as convolutions like them."""
    pixels = np.array(
        stack.transpose(0, 2, 3, 1), np.uint8 if stack.dtype == np.uint8 else np.float32, order="C"
    )
    images = torch.from_numpy(pixels).to(device).float().expand(-1, -1, -1, 3)
    return images.contiguous().permute(0, 3, 1, 2)

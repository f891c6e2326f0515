"""How many cores this process may use. A container often sees many more than it is granted."""

import functools
import math
import os


def usable_cores() -> int:
    """The cores that this process may run on, or its CPU quota if that is less."""
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    return min(cores, cpu_quota() or cores)


@functools.cache
def cpu_quota(memberships: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int | None:
    """The tightest quota of this process's cgroups and their parents, in cores, rounded up.

    A container may have its own cgroup mounted as the root, which is the last parent.
    """
    quotas = []
    for line in _read_or_empty(memberships).splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        files: tuple[str, ...]
        if not controllers:  # version 2
            mount, files = root, ("cpu.max",)
        elif "cpu" in controllers.split(","):  # version 1
            mount, files = f"{root}/cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us")
            if not os.path.isdir(mount):
                mount = f"{root}/{controllers}"
        else:
            continue
        names = [name for name in group.split("/") if name]
        for depth in range(len(names) + 1):
            folder = "/".join([mount, *names[:depth]])
            quotas.append(
                _quota_in_cores(" ".join(_read_or_empty(f"{folder}/{file}") for file in files))
            )
    return min(filter(None, quotas), default=None)


def _quota_in_cores(quota_and_period: str) -> int | None:
    """No limit is written ``max`` in version 2, and -1 in version 1."""
    try:
        quota, period = map(int, quota_and_period.split())
    except ValueError:
        return None
    return math.ceil(quota / period) if quota > 0 and period > 0 else None


def _read_or_empty(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""

"""The processors and memory that this process may use, within any cgroup's limits."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_ASSUMED_MEMORY = 8 << 30  # where the system does not say


def cpus(root: Path = Path("/")) -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [
        *_numbers(root, "", "cpu.max"),
        *_numbers(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min([usable or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory(root: Path = Path("/")) -> int:
    installed = _ASSUMED_MEMORY
    if hasattr(os, "sysconf"):
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [*_numbers(root, "", "memory.max"), *_numbers(root, "memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in limits)])


def _numbers(root: Path, controller: str, *files: str) -> Iterator[list[int]]:
    """The files' numbers in each enclosing cgroup that sets a limit: not "max", and not -1."""
    for folder in _cgroups(root, controller):
        with suppress(OSError, ValueError):
            numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """This process's cgroup and those around it. Version 2's one controller has no name."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                own = PurePosixPath(path.lstrip("/"))
                mount = root / "sys/fs/cgroup" / controller
                yield from (mount / each for each in (own, *own.parents))

"""What this machine has to offer, or this container where it is given less."""

import math
import os
from pathlib import Path

import psutil

CGROUP = Path("/sys/fs/cgroup")


def cores(cgroup: Path = CGROUP) -> int:
    count = len(os.sched_getaffinity(0)) if psutil.LINUX else os.cpu_count() or 1
    quota = _limit(cgroup / "cpu.max")  # microseconds, in so many
    return min(count, math.ceil(quota[0] / quota[1])) if quota else count


def memory_bytes(cgroup: Path = CGROUP) -> int:
    return min([psutil.virtual_memory().total, *_limit(cgroup / "memory.max")])


def _limit(file: Path) -> list[int]:
    """Empty if there is none."""
    words = file.read_text().split() if file.exists() else []
    return [] if "max" in words else list(map(int, words))

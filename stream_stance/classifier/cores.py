"""How many cores this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroup v2, v1


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The CPU affinity, capped by a container's quota: threads beyond the quota are only throttled."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such controller, or "max"
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores

"""The cores and memory that this process may use, which a container or batch system may limit."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")


def cores() -> int:
    """A quota of processor time is rounded up."""
    counts = [
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ]
    for group in _cgroups("cpu"):
        match _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota.isdecimal():  # Else it is "max" or -1.
                counts.append(math.ceil(int(quota) / int(period)))
    return min(counts)


def memory() -> int:
    """In bytes."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for group in _cgroups("memory"):
        words = _words(group, "memory.max", "memory.high", "memory.limit_in_bytes")
        limits += [int(word) for word in words if word.isdecimal()]
    if hasattr(psutil, "RLIMIT_AS"):
        caps = (psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
        limits += [cap for cap in caps if cap > 0]
    return min(limits)


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of our cgroups, of version 1 or 2, and of those above, whose limits hold too."""
    own = {}
    for line in _text(_PROCESS / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _text(_PROCESS / "mountinfo").splitlines():
        place, _, system = line.partition(" - ")
        if (kind := system.partition(" ")[0]) in own:
            root, mount = place.split()[3:5]  # A container's mount starts at its own cgroup.
            for group in (own[kind], *own[kind].parents):
                if group.is_relative_to(root):
                    yield mount / Path(group.relative_to(root))


def _words(folder: Path, *names: str) -> list[str]:
    return [word for name in names for word in _text(folder / name).split()]


def _text(path: Path) -> str:
    """Only Linux has these files, and each version of cgroups has its own."""
    with contextlib.suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""

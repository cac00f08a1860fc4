"""How much memory there is, refusing what would not fit, and when to look for garbage."""

import contextlib
import gc
import sys
from pathlib import Path

from arena.games.errors import InputError

_USABLE_SHARE = 0.85


def require_memory(size: int, what: str) -> None:
    """Pages are claimed only as they fill, so a run would be killed long after it began."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with contextlib.suppress(OSError, ValueError):  # A container's, where it has one.
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if hasattr(psutil, "RLIMIT_AS"):
        caps = (psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
        limits += [cap for cap in caps if cap > 0]
    if size > (room := _USABLE_SHARE * min(limits)):
        raise InputError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, "
            f"and this machine can spare {room / 1e9:.1f}"
        )


def limit_memory(size: int) -> None:
    """Make this process's allocations fail past `size` bytes, where the system can."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def collect_seldom() -> None:
    """For processes of our own, whose imports make many objects and little garbage."""
    gc.set_threshold(20_000)

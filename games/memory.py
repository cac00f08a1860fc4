"""Refusing what would not fit in memory, and when to look for garbage."""

import contextlib
import gc
import sys

from arena.games import machine
from arena.games.errors import InputError

_USABLE_SHARE = 0.85


def require_memory(size: int, what: str) -> None:
    """Pages are claimed only as they fill, so a run would be killed long after it began."""
    if size > (room := _USABLE_SHARE * machine.memory()):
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

"""Lets one run at a time write to a file or folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from arena.games.errors import InputError


@contextlib.contextmanager
def locked(out: Path) -> Iterator[None]:
    """The system frees the lock however the process ends."""
    real = out.resolve()
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), blocking=False)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing to {out}") from None
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()

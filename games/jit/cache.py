"""Keeps slow work on disk. An entry that is missing, damaged or cannot be written is made again."""

import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import platformdirs

_DAY = 24 * 3600
_UNUSED_DAYS = 30
_MOST_BYTES = 500 * 2**20
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def _folders() -> list[Path]:
    """Entries are read from any, and written to the first that takes them."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "arena"), platformdirs.user_cache_path("arena")]
    return [
        Path(__file__).with_name("__pycache__") / "arena",
        platformdirs.user_cache_path("arena"),
    ]


def read(name: str) -> bytes | None:
    for folder in _folders():
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(data).digest() == checksum:
                with contextlib.suppress(OSError):
                    os.utime(folder / name)  # Pruning goes by the time of the last use.
                return data
    return None


def write(name: str, data: bytes) -> None:
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            _prune(folder)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                Path(scratch, name).write_bytes(hashlib.sha256(data).digest() + data)
                Path(scratch, name).replace(folder / name)
            return


def _prune(folder: Path) -> None:
    """Keep the entries that were used last."""
    entries = []
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # Another process may prune too.
            entries.append((path.stat().st_mtime, path.stat().st_size, path))
    total, oldest = 0, time.time() - _UNUSED_DAYS * _DAY
    for used, size, path in sorted(entries, reverse=True):
        total += size
        if total > _MOST_BYTES or used < oldest:
            with contextlib.suppress(OSError):
                path.unlink()


@contextlib.contextmanager
def alone(name: str) -> Iterator[None]:
    """Other processes wait while one makes an entry. Without a lock, each makes its own."""
    import filelock  # It imports asyncio, which most commands can do without.

    with contextlib.ExitStack() as stack:
        for folder in _folders():
            with contextlib.suppress(OSError, NotImplementedError):
                stack.enter_context(filelock.FileLock(folder / f"{name}.lock"))
                break
        yield

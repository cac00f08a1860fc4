"""Child processes that answer over a pipe, can be killed whole, and never outlive their parent."""

import atexit
import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

from arena.games.errors import RunError
from arena.games.memory import collect_seldom

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # Sets of strings then iterate alike in every run.
    "OPENBLAS_NUM_THREADS": "1",  # There is already a process for each core.
    "OMP_NUM_THREADS": "1",
}


class ChildDiedError(Exception):
    """Says how the process ended."""


class Child:
    """Runs `serve(connection)` in a new interpreter, whose prints go to standard error."""

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_main, args=(serve, theirs))
        with _plain_start():
            self._process.start()
        theirs.close()
        _CHILDREN.add(self)

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # `receive` will tell how the child died.
            self.connection.send(message)

    def receive(self, timeout: float | None = None) -> Any:
        try:
            if timeout is None or self.connection.poll(timeout):
                return self.connection.recv()
        except (EOFError, OSError):
            raise self._death() from None
        raise TimeoutError

    def result(self) -> Any:
        """The answer of a worker, whose death ends the run."""
        try:
            return self.receive()
        except ChildDiedError as death:
            raise RunError(f"a worker process ended ({death})") from None

    def kill(self) -> None:
        """End the process and any that it started."""
        if self.connection.closed:
            return
        if sys.platform != "win32" and self._process.pid:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self.connection.close()

    def _death(self) -> ChildDiedError:
        self._process.join(1)
        self.kill()
        code = self._process.exitcode or 0
        how = f"exit status {code}" if code >= 0 else signal.Signals(-code).name
        return ChildDiedError(how)


_CHILDREN: weakref.WeakSet[Child] = weakref.WeakSet()


@atexit.register
def _kill_children() -> None:
    """Or multiprocessing, whose own turn comes next, would wait for them."""
    for child in list(_CHILDREN):
        child.kill()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def _plain_start() -> Iterator[None]:
    """Keep multiprocessing from running the caller's script again, so that it needs no guard,
    and from passing on the command line, which may hold a secret seed.
    """
    arguments, sys.argv = sys.argv, sys.argv[:1]
    main, added = sys.modules["__main__"], _ENVIRONMENT.keys() - os.environ.keys()
    sys.modules["__main__"] = ModuleType("__main__")
    os.environ.update({name: _ENVIRONMENT[name] for name in added})
    try:
        yield
    finally:
        sys.modules["__main__"], sys.argv = main, arguments
        for name in added:
            del os.environ[name]


def _main(serve: Callable[[Connection], None], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    if sys.platform != "win32":
        os.setsid()
        os.set_inheritable(connection.fileno(), False)
    _die_with_parent()
    collect_seldom()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with contextlib.suppress(EOFError, ConnectionError):
        serve(connection)


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    if sys.platform == "linux":
        import fcntl

        # When the parent's end of this pipe closes, the kernel kills our process group. Unlike
        # a thread, that needs no GIL, and it reaches the processes that a bot starts.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

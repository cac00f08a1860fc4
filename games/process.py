"""Child processes that answer over a pipe, can be killed whole, and never outlive their parent."""

import atexit
import contextlib
import faulthandler
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from arena.games.errors import RunError
from arena.games.memory import collect_seldom

_THREADS = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
"""There is already a process for each core. A user may ask for more."""
_HASHING = {"PYTHONHASHSEED": "0"}
"""Sets of strings then iterate alike in every run, and under Dask, which sets a seed of its own."""
_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from arena.games.process import child_main; child_main()"
)


class ChildDiedError(Exception):
    """Says how the process ended."""


class Child:
    """Runs `serve(connection)` in a new interpreter, whose prints go to standard error.

    A process of multiprocessing would run the caller's script again, be told the command line with
    its secret seed, and could not be started by a daemonic one, such as a vector environment's.
    """

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-c", _START],
                bufsize=0,
                stdin=subprocess.PIPE,
                env=_THREADS | dict(os.environ) | _HASHING,
                start_new_session=True,
                **_inheriting(theirs.fileno()),
            )
            assert self._process.stdin
            self._lifeline = self._process.stdin
            _CHILDREN.add(self)
            with contextlib.suppress(OSError):  # `receive` will tell how the child died.
                for message in (sys.path, (serve, type(theirs), theirs.fileno())):
                    self._lifeline.write(pickle.dumps(message))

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

    def show_stack(self) -> None:
        """Have the process print where it is, and end."""
        if sys.platform != "win32":
            self._process.send_signal(signal.SIGUSR1)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(0.2)

    def kill(self) -> None:
        """End the process and any that it started."""
        if self.connection.closed:
            return
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._lifeline.close()
        self.connection.close()

    def _death(self) -> ChildDiedError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        code = self._process.returncode
        how = f"exit status {code}" if code >= 0 else signal.Signals(-code).name
        return ChildDiedError(how)


_CHILDREN: weakref.WeakSet[Child] = weakref.WeakSet()


@atexit.register
def _kill_children() -> None:
    for child in list(_CHILDREN):
        child.kill()


def _inheriting(handle: int) -> dict[str, Any]:
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})}
    return {"pass_fds": [handle]}


def child_main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    faulthandler.enable()  # A crash in native code then names the Python that called it.
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, chain=True)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    collect_seldom()
    with contextlib.suppress(EOFError, ConnectionError):
        serve, kind, handle = pickle.load(sys.stdin.buffer)
        if sys.platform != "win32":
            os.set_inheritable(handle, False)
        _die_with_parent(os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        serve(kind(handle))


def _die_with_parent(lifeline: int) -> None:
    """The parent writes no more to this pipe, and holds it open for as long as it lives."""
    if sys.platform == "linux":
        import fcntl

        # When the parent's end closes, the kernel kills our process group. Unlike a thread,
        # that needs no GIL, and it reaches the processes that a bot starts.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

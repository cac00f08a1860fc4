"""Ends the command soon after Ctrl-C, whatever it is doing.

Python raises KeyboardInterrupt only between its own instructions, and any code may catch it. So
a thread ends a command that is overdue, and a process, which needs no GIL, backs the thread up.
What is stored is written so that a kill cannot harm it, and children die with their parent.
"""

import atexit
import contextlib
import faulthandler
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

from arena.games.tracebacks import is_debugging

STATUS = 130
_PATIENCE, _LIMIT = 1.4, 1.7
"""Seconds until the thread acts, and until the process does."""
_LAST_ACTS: list[Callable[[], object]] = []
heard = threading.Event()


def guard() -> None:
    """For the rest of this process's life."""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    signal.set_wakeup_fd(ours.dup().detach(), warn_on_full_buffer=False)
    if sys.platform != "win32":  # There a socket cannot be a standard stream.
        script = Path(__file__).with_name("backstop.py")
        command = [sys.executable, "-IS", str(script), str(os.getpid()), str(_LIMIT)]
        with theirs:
            backstop = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )
        atexit.register(backstop.wait)
        atexit.register(backstop.kill)
        theirs = ours
    threading.Thread(target=_watch, args=(theirs,), daemon=True).start()


@contextlib.contextmanager
def if_overdue(act: Callable[[], object]) -> Iterator[None]:
    """Inside it, this is done before a command is ended by force."""
    _LAST_ACTS.append(act)
    try:
        yield
    finally:
        _LAST_ACTS.remove(act)


def _watch(echo: socket.socket) -> None:
    """Python writes the number of each signal to a socket, and it comes out of this one."""
    with contextlib.suppress(ConnectionError):  # The backstop is dismissed at the exit.
        while select.select([echo], [], []) and (signals := echo.recv(64)):
            if signal.SIGINT in signals:
                heard.set()
                time.sleep(_PATIENCE)
                _end()


def _end() -> NoReturn:
    try:
        if is_debugging():
            faulthandler.dump_traceback(2)
        for act in _LAST_ACTS[::-1]:
            act()
        sys.stdout.flush()
    finally:
        os._exit(STATUS)

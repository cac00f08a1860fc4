"""A script that kills its parent if that outlasts Ctrl-C, as when native code holds the GIL.

Its standard input is a socket that brings the numbers of the parent's signals, which it echoes.
"""

import contextlib
import os
import signal
import sys

_SHOW_CURSOR = b"\x1b[?25h"


def main(parent: int, seconds: float) -> None:
    def kill(*_: object) -> None:
        if os.getppid() == parent:
            os.kill(parent, signal.SIGKILL)
            os.write(2, _SHOW_CURSOR * os.isatty(2))

    signal.signal(signal.SIGALRM, kill)
    with contextlib.suppress(ConnectionError):
        while signals := os.read(0, 64):
            if signal.SIGINT in signals and not signal.getitimer(signal.ITIMER_REAL)[0]:
                signal.setitimer(signal.ITIMER_REAL, seconds)
            os.write(0, signals)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))

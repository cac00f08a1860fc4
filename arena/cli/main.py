"""The entry point. It imports little, so that Ctrl-C is heard from the start."""

import atexit
import faulthandler
import gc
import os
import sys
import threading


def main() -> None:
    try:
        _main()
    except KeyboardInterrupt:
        sys.exit(130)


def _main() -> None:
    from arena.cli import encoding, interrupts, outcome
    from arena.games.memory import collect_seldom

    encoding.suit_locale()
    interrupts.guard()
    faulthandler.enable(2)  # A crash in native code then names the Python that called it.
    collect_seldom()
    atexit.register(gc.freeze)  # Or the exit would search all that was imported for garbage.
    status = outcome.run()
    if any(thread.name == "arena-client" for thread in threading.enumerate()):
        os._exit(status)  # An agent still thinks, in code that would not survive a shutdown.
    sys.exit(status)

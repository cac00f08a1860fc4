"""The entry point: turns errors into a message and an exit status."""

import atexit
import gc
import logging
import os
import sys
import threading

import typer

from arena.cli import commands, interrupts, viewing  # noqa: F401 - Two add their commands.
from arena.cli.app import app
from arena.cli.encoding import suit_locale
from arena.games.errors import InputError, RunError, safe, summary
from arena.games.memory import collect_seldom
from arena.games.tracebacks import place, trace


def main() -> None:
    suit_locale()
    interrupts.guard()
    collect_seldom()
    atexit.register(gc.freeze)  # Or the exit would search all that was imported for garbage.
    status = run()
    if any(thread.name == "arena-client" for thread in threading.enumerate()):
        os._exit(status)  # An agent still thinks, in code that would not survive a shutdown.
    sys.exit(status)


def run() -> int:
    """Carry out the command line, and give the exit status."""
    try:
        status = app(prog_name="arena", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return interrupts.STATUS
    except Exception as error:
        if interrupts.heard.is_set():  # Libraries turn Ctrl-C into errors of their own.
            return interrupts.STATUS
        message, status = _explained(error)
        print(safe(f"arena: {message}\n{trace(error)}".rstrip("\n")), file=sys.stderr)
        return status
    finally:
        logging.getLogger("arena").setLevel(logging.NOTSET)


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, typer.TyperException):
        return error.format_message(), 2
    if isinstance(error, RunError):
        return f"{error}; what was stored is kept, and `arena resume` goes on with it", 1
    if isinstance(error, OSError) and not place(error):
        return summary(error), 1
    from arena.games.blame import explained

    known = explained(error)
    return str(known), 2 if isinstance(known, InputError) else 1

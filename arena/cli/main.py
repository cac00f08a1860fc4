"""The entry point: turns errors into a message and an exit status."""

import atexit
import gc
import os
import sys
import threading

import typer

from arena.cli import commands, viewing  # noqa: F401 - They add their commands.
from arena.cli.app import app
from arena.cli.encoding import suit_locale
from arena.games.errors import InputError, RunError, safe, summary
from arena.games.memory import collect_seldom


def main() -> None:
    suit_locale()
    collect_seldom()
    atexit.register(gc.freeze)  # Or the exit would search all that was imported for garbage.
    try:
        status = app(prog_name="arena", standalone_mode=False)
        sys.stdout.flush()
    except InputError as error:
        status = _fail(str(error), 2)
    except typer.TyperException as error:
        status = _fail(error.format_message(), 2)
    except RunError as error:
        status = _fail(f"{error}; what was stored is kept, and `arena resume` goes on with it", 1)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except OSError as error:
        status = _fail(summary(error), 1)
    if any(thread.name == "arena-client" for thread in threading.enumerate()):
        os._exit(status or 0)  # An agent still thinks, in code that would not survive a shutdown.
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    print(f"arena: {safe(message)}", file=sys.stderr)
    return status

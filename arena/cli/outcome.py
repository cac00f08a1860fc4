"""Carries out a command line, and turns errors into a message and an exit status."""

import logging
import os
import sys

import typer

from arena.cli import commands, interrupts, viewing  # noqa: F401 - Two add their commands.
from arena.cli.app import app
from arena.cli.installing import installing_what_is_missing
from arena.games.errors import InputError, RunError, safe, summary
from arena.games.tracebacks import place, trace


def run() -> int:
    try:
        with installing_what_is_missing():
            status = app(prog_name="arena", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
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

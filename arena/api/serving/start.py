"""`arena.serve`."""

import contextlib
import io
import sys
from collections.abc import Iterable
from typing import TextIO

from arena.agents.registry import find_entrant
from arena.games.board.go import Go
from arena.games.chess.rules import Chess
from arena.games.errors import InputError
from arena.games.registry import find_game


def serve(
    game: str, agent: str, *, commands: Iterable[str] | None = None, replies: TextIO | None = None
) -> None:
    """Speak UCI for chess, or GTP for go, on standard input and output until told to quit."""
    from arena.api.serving.gtp import GtpServer
    from arena.api.serving.uci import UciServer

    if commands is None and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    lines, replies = sys.stdin if commands is None else commands, replies or sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        source = find_game(game)
        rules = source.build()
        if type(rules) not in (Chess, Go):
            raise InputError(f"only chess (UCI) and go (GTP) can be served, not {source.identity}")
        entrant = find_entrant(agent, source, rules)
        server = (UciServer if isinstance(rules, Chess) else GtpServer)(rules, entrant, replies)  # type: ignore[arg-type]
        with contextlib.closing(server):
            server.run(lines)

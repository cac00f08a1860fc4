"""Opening a table to play at."""

import contextlib
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from arena.agents.advice import DEFAULT_LEVEL, LEVELS
from arena.api.results import new_file
from arena.games import specs
from arena.games.errors import InputError
from arena.games.registry import find_game
from arena.games.specs import Option
from arena.leagues.lock import locked
from arena.leagues.request import Request
from arena.leagues.table.scorebook import Scorebook
from arena.leagues.table.seating import is_human, seated
from arena.leagues.table.table import Table

BOT_SECONDS = 600.0
"""Games are untimed; this only ends the wait for a bot that hangs."""
_LEVEL = specs.Parameter("level", int, None, Option("", 1, len(LEVELS)))


@contextlib.contextmanager
def open_table(
    game: str,
    agents: Sequence[str] = (),
    *,
    seat: int | None = None,
    level: int | None = None,
    out: str | PathLike[str] | None = None,
    seed: int | None = None,
    timeout: float = BOT_SECONDS,
) -> Iterator[Table]:
    if isinstance(agents, str):
        raise InputError(f"agents must be a list of specs, such as [{agents!r}]")
    Request.checked(seed=seed, timeout=timeout)
    chosen = specs.resolve("the", [_LEVEL], {"level": DEFAULT_LEVEL if level is None else level})
    if level is not None and not all(map(is_human, agents)):
        raise InputError("--level chooses the opponent, so name no agent with it")
    source = find_game(game)
    rules = source.build()
    with source.blamed():
        seating = seated(source, rules, agents, seat, chosen["level"])
    path = Path(out).expanduser() if out else new_file(source.identity)
    with locked(path):
        book = Scorebook(path, source, rules, seating, seed)
        with contextlib.closing(Table(source, rules, seating, book, timeout)) as table:
            yield table

"""What is checked of each new version of a user's game, before any command plays it."""

from typing import Any

from arena.games.comparison import compile_rules, difference
from arena.games.game import Game
from arena.games.jit import cache
from arena.games.jit.layout import OWN_SOURCE, Layout
from arena.games.jit.source import RefusalError
from arena.games.repeating import unrepeatable

_SECONDS = 0.3


def verify_once(game: Game[Any], version: object) -> None:
    """`version` tells the game's files and options from all others."""
    name = (
        f"verified_{Layout.of(game).digest if game.compiled else cache.digest(OWN_SOURCE, version)}"
    )
    with cache.alone(name):
        if not cache.read(name):
            verify(game, _SECONDS)
            cache.write(name, b"passed")


def verify(game: Game[Any], seconds: float) -> None:
    """Raises a RefusalError with all that is wrong. A comparison takes about `seconds`."""
    title, problems = type(game).__name__, []
    if game.compiled:
        try:
            compile_rules(game)
        except RefusalError as refusal:
            problems += refusal.problems
        problems += Layout.of(game).problems
    if problem := unrepeatable(game):
        problems.append(problem)
    if problems:
        raise RefusalError.of(
            f"{title} cannot be {'compiled' if game.compiled else 'played'}:", problems
        )
    if game.compiled and (found := difference(game, seconds)):
        raise RefusalError.of(f"{title} plays differently when it is compiled:", [found])

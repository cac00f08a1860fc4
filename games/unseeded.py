"""Finds luck that no seed repeats, by playing the same moves twice."""

import time
from typing import Any

from arena.games.game import Game
from arena.games.jit.source import Problem
from arena.games.position import Position, observation
from arena.games.retracing import leaves, steps
from arena.games.rng import below, streams

_GAMES, _PLIES, _SECONDS = 20, 500, 0.25


def unseeded_luck(game: Game[Any]) -> Problem | None:
    deadline = time.monotonic() + _SECONDS
    for seed in range(_GAMES):
        try:
            first = _played(game, seed, _PLIES, deadline)
            is_repeated = first == _played(game, seed, len(first))
        except Exception:
            return None  # That is for `arena check` to explain, or for whatever meets it in play.
        if not is_repeated:
            return _located(game, seed, len(first))
        if time.monotonic() > deadline:
            break
    return None


def _played(game: Game[Any], seed: int, plies: int, deadline: float = float("inf")) -> list[Any]:
    """What can be seen of each position of a random game."""
    position, rng, seen = Position(game, seed), streams(seed).data, list[Any]()
    while len(seen) < plies and not (seen and time.monotonic() > deadline):
        legal = position.legal_actions
        legal = legal if game.continuous else sorted(legal)
        views = [observation(game, position.state, seat).tobytes() for seat in range(game.seats)]
        seen.append((position.seat, legal, repr(position.returns), views))
        if not legal:
            break
        position.replay(legal[below(rng, len(legal))])
    return seen


def _located(game: Game[Any], seed: int, plies: int) -> Problem:
    """At the first line after which two runs differ."""

    def look(values: list[Any]) -> int:
        return hash(repr(leaves([value for value in values if value is not game])))

    runs = [steps(lambda: _played(game, seed, plies), look) for _ in range(5)]
    together = list(zip(*runs, strict=False))
    index = next((i for i, each in enumerate(together) if len(set(each)) > 1), 0)
    if len({step[:2] for step in together[index]}) > 1:  # The line before chose among branches.
        index -= 1
    return runs[0][index].problem(
        "the same moves gave two different games. Draw luck by letting `player` give "
        "`arena.CHANCE`, with the outcomes as its legal actions, and keep all that changes "
        "in the state"
    )

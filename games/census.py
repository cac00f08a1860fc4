"""Tells from random play whether a table could hold all that a game's seats may see."""

from typing import Any, NamedTuple

import numpy as np

from arena.games.batch import Batch, Ints
from arena.games.game import CHANCE, Game
from arena.games.position import Position
from arena.games.rng import streams

_MOST_NUMBERS = 4000
"""In an observation that Python hashes."""
_PLAIN_MOVES = 10_000
"""To count in a game that is not compiled."""


class Census(NamedTuple):
    choices: float
    """About the least that there are of pairs of a view and a legal action."""
    length: float
    """Seats' moves in a game, on average."""


def overflow(game: Game[Any], room: int, memory: int) -> str | None:
    """Why a table of `memory` megabytes, with room for so many choices, cannot hold the game."""
    if game.continuous:
        return "has continuous actions"
    if game.observation_size > _MOST_NUMBERS and not game.compiled:
        return "has observations too large for a table"
    if game.blindness or (choices := census(game).choices) <= room:
        return game.blindness
    return f"has some {choices:.0e} choices or more, and a table of memory={memory} holds {room:,}"


def idleness(game: Game[Any]) -> str | None:
    """A learner would wait for ever for a turn in a game that chance alone plays."""
    if game.defines("seed") and not game.chance:  # An environment is slow to start.
        return None
    rng, plies = streams(0).data, 0
    while plies < _PLAIN_MOVES:
        position = Position(game, plies)
        while position.seat == CHANCE:
            position.replay(game.random_action(position.state, rng))
        if not position.is_over:
            return None
        plies += 1 + len(position.history)
    return "ends before any seat moves"


def census(game: Game[Any]) -> Census:
    if "census" not in game.memo:
        game.memo["census"] = _count(game)
    return game.memo["census"]  # type: ignore[no-any-return]


def _count(game: Game[Any]) -> Census:
    size = max(1, game.observation_size)
    width, moves = (128, 100_000) if game.compiled else (8, min(_PLAIN_MOVES, 3_000_000 // size))
    batch, slots, rngs = (
        Batch(game, width),
        np.arange(width),
        streams(np.arange(width * game.seats)),
    )
    keys, plies, options, games = [slots[:0]], [slots[:0]], 0, 0
    for _ in range(moves // width):
        ended = batch.ended()
        batch.reset(ended, games + np.arange(len(ended)))
        games, waiting = games + len(ended), batch.waiting()
        keys.append(batch.view_keys(waiting))
        plies.append(batch.log.plies[waiting])
        options += int(batch.masks(waiting).sum())
        batch.step(waiting, batch.random_actions(waiting, rngs))
    seen, depths = np.concatenate(keys), np.concatenate(plies)
    if not len(seen):
        return Census(0, 1)
    # Openings recur so often that they would hide how seldom later views do.
    views = max(_richness(seen[depths >= d]) for d in np.quantile(depths, [0, 0.3, 0.6, 0.8]))
    return Census(views * options / len(seen), max(1.0, len(seen) / games))


def _richness(keys: Ints) -> float:
    """Chao's (1987) lower bound on the number of kinds, from those seen once and twice."""
    counts = np.unique(keys, return_counts=True)[1]
    once, twice = int((counts == 1).sum()), int((counts == 2).sum())
    return len(counts) + once * (once - 1) / (2 * (twice + 1))

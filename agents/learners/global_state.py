"""An environment's global state, which a central critic reads in place of its team's views."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from arena.agents.netted import Floats
from arena.games.batch import Batch, Ints
from arena.games.errors import InputError, RulesError
from arena.games.game import Game
from arena.games.rng import streams

_SURVEYED_GAMES, _SURVEYED_PLIES = 4, 200
_LARGEST = 4096
"""Unless it is asked for. More numbers are as a rule a picture of the whole screen."""


@runtime_checkable
class HasState(Protocol):
    def global_state(self, state: Any) -> Floats:
        """Flat, and empty if there is none."""


def is_read(game: Game[Any], asked: bool | None, net: str) -> bool:
    if asked and not len(_at_start(game)[0]):
        raise InputError("state=true needs a PettingZoo environment that defines state()")
    if asked is not None or net == "nature" or game.seats == 1:
        return bool(asked)
    state, views = _at_start(game)
    # The MPE's state is all the views in a row, which are quicker to read directly.
    is_redundant = game.sides == 1 and np.array_equal(state, views)
    return 0 < len(state) <= _LARGEST and not is_redundant


def _at_start(game: Game[Any]) -> tuple[Floats, Floats]:
    """The state, and the seats' views in a row."""
    if not isinstance(game, HasState):
        return np.zeros(0, np.float32), np.zeros(0, np.float32)
    batch, slots = Batch(game, 1), np.zeros(game.seats, np.int64)
    batch.reset(slots[:1], slots[:1])
    views = batch.observations(slots, np.arange(game.seats))
    return game.global_state(batch.states[0]), views.ravel()


def sizes(game: Game[Any], is_used: bool) -> Floats:
    """Of each of the state's numbers in random play, but at least 1. A critic divides by these."""
    if not is_used:
        return np.zeros(0, np.float32)
    if sizes not in game.memo:
        slots, seen = np.arange(_SURVEYED_GAMES), list[Floats]()
        batch, rngs = Batch(game, len(slots)), streams(np.arange(len(slots) * game.seats))
        batch.reset(slots, slots)
        for _ in range(_SURVEYED_PLIES):
            seen += _states(batch, slots := batch.waiting())
            batch.step(slots, batch.random_actions(slots, rngs))
        squares = np.square(_padded(seen, max(map(len, seen))))
        game.memo[sizes] = np.sqrt(squares.mean(axis=0)).clip(1)
    return game.memo[sizes]  # type: ignore[no-any-return]


def read(batch: Batch, slots: Ints, size: int) -> Floats:
    """[slots, size]"""
    return _padded(_states(batch, slots), size) if size else np.zeros((len(slots), 0), np.float32)


def _states(batch: Batch, slots: Ints) -> list[Floats]:
    game: Any = batch.game
    return [game.global_state(batch.states[slot]) for slot in slots]


def _padded(states: list[Floats], size: int) -> Floats:
    """A state may shrink as agents leave."""
    rows = np.zeros((len(states), size), np.float32)
    for row, state in zip(rows, states, strict=True):
        if len(state) > size:
            raise RulesError(
                f"state() grew from {size} to {len(state)} numbers; "
                "keep its size fixed, or give the learner state=false"
            )
        row[: len(state)] = state
    return rows

"""Agents that fit a game at a level of play, and what an agent thinks of a position."""

from typing import Any, NamedTuple

import numpy as np

from arena.agents.agent import Agent, Candidate, Views
from arena.agents.learner import Opponent
from arena.agents.manners import mannered
from arena.agents.search.presets import STRONG
from arena.agents.sparring import Sparring
from arena.games import belief
from arena.games.batch import Batch
from arena.games.board import counting
from arena.games.board.go import Go
from arena.games.errors import InputError
from arena.games.game import Game
from arena.games.position import Position
from arena.games.rng import mix

LEVELS = 4, 15, 50, 200, 800, 3000, 12_000, 50_000, 200_000, 800_000
"""Simulations a move."""
DEFAULT_LEVEL, HINT_LEVEL = 5, 8
_PLAYOUTS = 16


def fitting_agent(game: Game[Any], level: int) -> str:
    """A spec. Rules that Python runs are slow, so there a clock limits the search too."""
    if game.secrecy and belief.obstacle(game):
        return "random"
    clock = "" if game.compiled else f",seconds={level / 4:g}"
    preset = ",preset=strong" * (type(game) in STRONG)
    return f"{'ismcts' if game.secrecy else 'mcts'}:sims={LEVELS[level - 1]}{clock}{preset}"


class Opinion(NamedTuple):
    action: int
    value: float | None
    """The return that the mover expects."""
    proven: bool
    candidates: list[Candidate]
    """The best first, if the agent tells them."""


class Adviser:
    """It asks as a referee does, so the agent is shown no more than the seat to move knows."""

    def __init__(self, game: Game[Any], agent: Agent, is_counted: bool = False) -> None:
        """`is_counted` says that in Go the dead stones will be taken off."""
        self._game, self._agent = game, agent
        self._player, self._batch = agent.player(game), Batch(game, _PLAYOUTS)
        if is_counted:
            self._player = mannered(agent, self._player, resigns=False)
        self._sparring = Sparring(game, _PLAYOUTS)
        self._player.act(Views(self._batch, np.zeros(0, np.int64)))  # Compiles.

    def consider(self, position: Position) -> Opinion:
        if self._game.continuous:
            raise InputError("continuous actions are not judged")
        slots = np.zeros(1, np.int64)
        self._batch.load(0, position)
        self._player.reset(slots, slots)
        views = Views(self._batch, slots)
        self._player.prepare(views)
        found = self._player.act(views)
        action = int(found.actions[0])
        if action not in position.legal_actions:
            raise InputError(f"the agent gave the illegal move {action}")
        candidates = sorted(
            self._player.candidates(0), key=lambda c: (c.action != action, -c.visits)
        )
        value = None if found.values is None else float(found.values[0])
        return Opinion(
            action, value, found.proven is not None and bool(found.proven[0]), candidates
        )

    def play_out(self, position: Position) -> float:
        """The mover's mean return when the agent takes all seats. This uses the true state."""
        batch, slots = self._batch, np.arange(min(_PLAYOUTS, 4 * self._agent.width(self._game)))
        self._sparring.meet([Opponent(self._agent, 1.0)])
        batch.reset(slots, slots)
        self._sparring.forget(slots)
        for slot in slots.tolist():
            batch.load(slot, position.copy())
        while len(waiting := batch.waiting()):
            seeds = mix(waiting, batch.log.plies[waiting])
            actions = self._sparring.actions(batch, waiting, 0 * waiting, seeds)
            batch.stop(waiting[~batch.step(waiting, actions)])
        returns, game = batch.log.returns[slots], self._game
        if self._agent.counts_dead_stones and isinstance(game, Go):
            for slot in slots.tolist():
                state = batch.states[slot]
                returns[slot] = counting.returns(game, state, counting.settled(game, state))
        return float(returns[:, position.seat].mean())

    def close(self) -> None:
        self._player.close()
        self._sparring.meet(())

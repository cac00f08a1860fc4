"""An agent that draws its moves from a table keyed on what the seat sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.rng import mix


@dataclass(frozen=True, eq=False)
class Tabular(Agent):
    """Where the table has no weight for any legal action, it plays uniformly."""

    keys: Ints
    """Sorted. Each is a view's key plus an action."""
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, keys: Ints, weights: NDArray[np.float64]) -> "Tabular":
        order = keys.argsort()
        return cls(keys[order], weights[order])

    def player(self, game: Game[Any]) -> Player:
        return _TabularPlayer(self, game)


class _TabularPlayer(Player):
    def __init__(self, agent: Tabular, game: Game[Any]) -> None:
        super().__init__(game, agent.width(game))
        # A last entry that matches nothing catches keys beyond the table.
        self._keys, self._weights = np.append(agent.keys, -1), np.append(agent.weights, 0.0)

    def policies(self, views: Views) -> NDArray[np.float64]:
        masks = views.masks()
        rows, actions = masks.nonzero()
        keys = views.view_keys()[rows] + actions
        entries = np.searchsorted(self._keys[:-1], keys)
        weights = np.zeros(masks.shape)
        weights[rows, actions] = self._weights[entries] * (self._keys[entries] == keys)
        weights = np.where(weights.any(axis=1, keepdims=True), weights, masks)
        return weights / weights.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def act(self, views: Views) -> Decisions:
        totals = self.policies(views).cumsum(axis=1)
        streams = views.slots * self.game.seats + views.seats
        self.rngs[streams] = mix(self.rngs[streams])
        draws = (self.rngs[streams] >> 10) / 2**53 * totals[:, -1]
        return Decisions((totals > draws[:, None]).argmax(axis=1))

"""Agents that look their moves up in a table keyed on what the seat sees."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.games.batch import Ints
from arena.games.game import Game

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Tabular(Agent):
    """Draws its moves by their weights, or uniformly where the table has none."""

    keys: Ints
    """Sorted. Each is a view's key plus an action."""
    weights: Floats

    @classmethod
    def of(cls, keys: Ints, weights: Floats, *others: Any) -> Self:
        order = keys.argsort()
        return cls(keys[order], weights[order], *others)

    def player(self, game: Game[Any]) -> Player:
        return _DrawingPlayer(self, game)


@dataclass(frozen=True, eq=False)
class Valued(Tabular):
    """Its weights are the returns to come. It plays one of the best, at random."""

    softness: float
    """The share of random moves in the play whose returns those are."""

    def player(self, game: Game[Any]) -> Player:
        return _ValuingPlayer(self, game)


class _TablePlayer(Player):
    def __init__(self, agent: Tabular, game: Game[Any]) -> None:
        super().__init__(game, agent.width(game))
        # A last entry that matches nothing catches keys beyond the table.
        self._keys, self._weights = np.append(agent.keys, -1), np.append(agent.weights, 0.0)

    @abstractmethod
    def _preferences(self, weights: Floats, masks: NDArray[np.bool_]) -> NDArray[Any]: ...

    def _look_up(self, views: Views) -> tuple[Floats, NDArray[np.bool_]]:
        masks = views.masks()
        rows, actions = masks.nonzero()
        keys = views.view_keys()[rows] + actions
        entries = np.searchsorted(self._keys[:-1], keys)
        weights = np.zeros(masks.shape)
        weights[rows, actions] = self._weights[entries] * (self._keys[entries] == keys)
        return weights, masks

    def policies(self, views: Views) -> Floats:
        preferences = self._preferences(*self._look_up(views))
        return preferences / preferences.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def _draw(self, views: Views, preferences: NDArray[Any]) -> Ints:
        totals = preferences.cumsum(axis=1)
        return (totals > self.draws(views, 1) * totals[:, -1:]).argmax(axis=1)  # type: ignore[no-any-return]


class _DrawingPlayer(_TablePlayer):
    def _preferences(self, weights: Floats, masks: NDArray[np.bool_]) -> NDArray[Any]:
        return np.where(weights.any(axis=1, keepdims=True), weights, masks)

    def act(self, views: Views) -> Decisions:
        return Decisions(self._draw(views, self.policies(views)))


class _ValuingPlayer(_TablePlayer):
    def __init__(self, agent: Valued, game: Game[Any]) -> None:
        super().__init__(agent, game)
        self._softness = agent.softness

    def _preferences(self, weights: Floats, masks: NDArray[np.bool_]) -> NDArray[Any]:
        best = weights.max(axis=1, where=masks, initial=-np.inf, keepdims=True)
        return masks & (weights == best)  # type: ignore[no-any-return]

    def act(self, views: Views) -> Decisions:
        values, masks = self._look_up(views)
        actions = self._draw(views, self._preferences(values, masks))
        best, mean = values[np.arange(len(masks)), actions], values.sum(axis=1) / masks.sum(axis=1)
        return Decisions(actions, views.earned() + best + self._softness * (mean - best))

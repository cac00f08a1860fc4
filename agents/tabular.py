"""Agents that look their moves up in a table keyed on what the seat sees."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.agents.learner import Arrays
from arena.games.batch import Ints
from arena.games.game import Buffer, Game
from arena.games.jit.kernel import Routine
from arena.games.rng import mix

Floats = NDArray[np.float64]


class Links(NamedTuple):
    """The moves between a game's positions, of which the start is the first."""

    key: Buffer
    """[positions]: in the place of the view's."""
    first: Buffer
    """[positions + 1]: where each one's moves begin."""
    action: Buffer
    target: Buffer


def has_lasting_keys(game: Game[Any]) -> bool:
    """Without an observation a key hashes a pickle, and equal states may pickle differently."""
    return bool(game.observation_size or game.compiled or game.defines("view_key"))


def distinct_keys(views: Ints, kinds: Ints) -> Ints:
    """A key for each kind of position. A view's first keeps its key, for games that are set up."""
    _, firsts, alike = np.unique(views, return_index=True, return_inverse=True)
    return np.where(kinds == kinds[firsts][alike], views, mix(views, kinds) >> 1)


@dataclass(frozen=True, eq=False)
class Tabular(Agent):
    """Draws its moves by their weights, or uniformly where the table has none."""

    keys: Ints
    """Sorted. Each is a view's key plus an action."""
    weights: Floats
    _: KW_ONLY
    graph: Arrays | None = None
    """Where a view does not tell the position: the `Links` along which it follows the game."""
    legacy_views: bool = False

    @classmethod
    def of(cls, keys: Ints, weights: Floats, *others: Any, links: Links | None = None) -> Self:
        order, graph = keys.argsort(), links._asdict() if links else None
        return cls(keys[order], weights[order], *others, graph=graph)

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
        self._links = Links(**agent.graph) if agent.graph else None
        self._is_legacy = agent.legacy_views

    def _position_keys(self, views: Views) -> Ints:
        keys = (views.legacy() if self._is_legacy else views).view_keys()
        if self._links:
            log, rows = views.truth()[1], np.flatnonzero([not views.start(s) for s in views.slots])
            _follow(self._links, log.actions, log.plies, views.slots, rows, keys)
        return keys

    @abstractmethod
    def _preferences(self, weights: Floats, masks: NDArray[np.bool_]) -> NDArray[Any]: ...

    def _look_up(self, views: Views) -> tuple[Floats, NDArray[np.bool_]]:
        masks = views.masks()
        rows, actions = masks.nonzero()
        keys = self._position_keys(views)[rows] + actions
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


@Routine
def _follow(
    links: Links, actions: Buffer, plies: Buffer, slots: Buffer, rows: Buffer, keys: Buffer
) -> None:
    """Replace the keys in these rows with those of the positions that their games have reached."""
    for row in rows:
        node, slot = 0, slots[row]
        for ply in range(plies[slot]):
            move, end = links.first[node], links.first[node + 1]
            while move < end and links.action[move] != actions[slot, ply]:
                move += 1
            if move == end:
                break
            node = links.target[move]
        else:
            keys[row] = links.key[node]

"""The baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.games.game import Game


@dataclass(frozen=True)
class Random(Agent):
    """Plays a uniformly random legal move."""

    def player(self, game: Game[Any]) -> Player:
        return _RandomPlayer(game, self.width(game))


class _RandomPlayer(Player):
    def act(self, views: Views) -> Decisions:
        return Decisions(views.random_actions(self.rngs))

    def policies(self, views: Views) -> NDArray[np.float64]:
        masks = views.masks()
        return masks / masks.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

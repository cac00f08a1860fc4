"""A person, as an agent. The referee is asked for their move only once they have chosen it."""

from typing import Any

import numpy as np

from arena.agents.agent import Agent, Decisions, ForfeitError, Player, Views
from arena.games.game import Game

HUMAN, RESIGNATION = "human", "resignation"


class Human(Agent):
    counts_dead_stones = True

    def __init__(self) -> None:
        self.choice: int | None = None
        """None resigns."""

    def width(self, game: Game[Any]) -> int:
        return 1

    def player(self, game: Game[Any]) -> Player:
        return _HumanPlayer(self, game)


class _HumanPlayer(Player):
    def __init__(self, human: Human, game: Game[Any]) -> None:
        super().__init__(game, 1)
        self._human = human

    def act(self, views: Views) -> Decisions:
        if len(views.slots) and self._human.choice is None:
            raise ForfeitError(RESIGNATION)
        return Decisions(np.full(len(views.slots), self._human.choice or 0))

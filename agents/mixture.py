"""An agent that hands each game to one of several, in secret. PSRO's result is such a mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.agents.agent import Agent, Decisions, Player, Views
from arena.games.batch import Ints
from arena.games.game import Game
from arena.games.rng import fraction


@dataclass(frozen=True, eq=False)
class Mixture(Agent):
    members: list[Agent]
    shares: list[float]
    """They sum to 1."""

    @property
    def is_portable(self) -> bool:  # type: ignore[override]
        return all(member.is_portable for member in self.members)

    def refusal(self, game: Game[Any]) -> str | None:
        return next(filter(None, (member.refusal(game) for member in self.members)), None)

    def width(self, game: Game[Any]) -> int:
        return min(member.width(game) for member in self.members)

    def ideal_width(self, game: Game[Any]) -> int:
        return self.width(game)

    def clocked(self) -> Agent:
        return Mixture([member.clocked() for member in self.members], self.shares)

    def player(self, game: Game[Any]) -> Player:
        return _MixturePlayer(self, game)


def parts_of(agent: Agent) -> list[tuple[Agent, float]]:
    """With their shares. An agent that is no mixture is its own one part."""
    if isinstance(agent, Mixture):
        return list(zip(agent.members, agent.shares, strict=True))
    return [(agent, 1.0)]


class _MixturePlayer(Player):
    def __init__(self, agent: Mixture, game: Game[Any]) -> None:
        super().__init__(game, agent.width(game))
        self._players = [member.player(game) for member in agent.members]
        self._bounds, self._teams = np.cumsum(agent.shares)[:-1], np.array(game.team_of)
        self._drawn = np.zeros((self.width, game.seats), np.int64)

    def reset(self, slots: Ints, seeds: Ints) -> None:
        """A team's seats get the same member."""
        self._drawn[slots] = self._bounds.searchsorted(fraction(seeds[:, None], -1, self._teams))
        for player in self._players:
            player.reset(slots, seeds)

    def act(self, views: Views) -> Decisions:
        drawn = self._drawn[views.slots, views.seats]
        numbers = np.unique(drawn).tolist() or range(
            len(self._players)
        )  # With no views, all compile.
        rows = [np.flatnonzero(drawn == number) for number in numbers]
        asked = zip(numbers, rows, strict=True)
        actions = [self._players[number].act(views.only(own)).actions for number, own in asked]
        return Decisions(np.concatenate(actions)[np.concatenate(rows).argsort()])

    def close(self) -> None:
        for player in self._players:
            player.close()

"""An agent that is asked about one position after another."""

import secrets
from typing import Any, NamedTuple

import numpy as np

from arena.agents.agent import Agent, ForfeitError, Player, Views
from arena.agents.clock import LONGEST, Limits
from arena.agents.external.crashes import Crashes
from arena.agents.manners import mannered
from arena.games.batch import Batch
from arena.games.game import Game
from arena.games.position import Position

_SLOT = np.zeros(1, np.int64)


class Thought(NamedTuple):
    action: int
    value: float | None
    simulations: int | None


class Thinker:
    def __init__(self, game: Game[Any], agent: Agent) -> None:
        self._game, self._agent, self._batch = game, agent, Batch(game, 1)
        self._player: tuple[Agent, Player] | None = None
        self._last: tuple[str, list[int]] | None = None
        """The set-up and the actions, up to its last move."""
        self._crashes = Crashes()

    def warm_up(self) -> None:
        """Compile, before any clock runs."""
        if not self._player:
            self._engage(self._agent)

    def think(self, position: Position, limits: Limits, agent: Agent | None = None) -> Thought:
        """`agent` stands in for this move. A search keeps its tree while one game goes on."""
        player, last = self._engage(agent or self._agent), self._last
        if not last or last != (position.start, position.history[: len(last[1])]):
            player.reset(_SLOT, _SLOT + secrets.randbits(62))
        self._batch.load(0, position)
        views, self._last = Views(self._batch, _SLOT, LONGEST, limits), None
        try:
            player.prepare(views)
            found = player.act(views)
        except ForfeitError as error:
            self._crashes.tell(Crashes.of("that is served", error))
            raise
        if (action := int(found.actions[0])) not in position.legal_actions:
            raise ForfeitError(f"illegal move {action}")
        self._last = position.start, [*position.history, action]
        value, simulations = (
            None if c is None else c[0].item() for c in (found.values, found.simulations)
        )
        return Thought(action, value, simulations)

    def close(self) -> None:
        if self._player:
            self._player[1].close()

    def _engage(self, agent: Agent) -> Player:
        if not self._player or self._player[0] is not agent:
            self.close()
            player = mannered(agent, agent.player(self._game), resigns=True)
            self._player, self._last = (agent, player), None
            self._player[1].act(Views(self._batch, _SLOT[:0], limits=Limits(seconds=1e-6)))
        return self._player[1]

"""Lets a learner's opponents move in its training games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, ForfeitError, Player, Views
from arena.agents.learner import Opponent
from arena.games.batch import Batch, Ints
from arena.games.game import Game

SELF = -1
NO_MOVE = -1


class Sparring:
    """Each position is put to an opponent afresh, so a checkpoint need hold nothing of theirs."""

    def __init__(self, game: Game[Any]) -> None:
        self._game = game
        self._opponents: Sequence[Opponent] = ()
        self._tables: list[tuple[Agent, Player, Batch]] = []

    def meet(self, opponents: Sequence[Opponent]) -> None:
        """Players are slow to build, so those of opponents who stay are kept."""
        kept = {id(table[0]): table for table in self._tables}
        self._opponents, self._tables = opponents, []
        for agent, _ in opponents:
            if not (table := kept.pop(id(agent), None)):
                player = agent.player(self._game)
                table = agent, player, Batch(self._game, player.width)
            self._tables.append(table)
        for _, player, _ in kept.values():
            player.close()

    def assign(self, draws: NDArray[np.float64]) -> Ints:
        """An opponent's number, or SELF, for each game's draw from [0, 1)."""
        chosen = np.searchsorted(np.cumsum([o.share for o in self._opponents]), draws, "right")
        return np.where(chosen < len(self._opponents), chosen, SELF)

    def actions(self, batch: Batch, slots: Ints, opponents: Ints, seeds: Ints) -> Ints:
        """NO_MOVE where an opponent forfeits."""
        actions = np.full(len(slots), NO_MOVE)
        for number, (_, player, table) in enumerate(self._tables):
            mine = np.flatnonzero(opponents == number)
            for start in range(0, len(mine), player.width):
                rows = mine[start : start + player.width]
                views = Views(table, np.arange(len(rows)))
                table.take(batch, slots[rows])
                player.reset(views.slots, seeds[rows])
                try:
                    player.prepare(views)
                    actions[rows] = player.act(views).actions
                except ForfeitError:
                    continue
        return actions

"""Lets a learner's opponents move in its training games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.agents.agent import Agent, ForfeitError, Player, Views
from arena.agents.learner import Opponent
from arena.games.batch import Batch, Ints
from arena.games.game import Game
from arena.games.rng import fraction, mix

SELF = -1
NO_MOVE = -1


class Sparring:
    """Each position is put to an opponent afresh, so a checkpoint need hold only `memories`."""

    def __init__(self, game: Game[Any], slots: int) -> None:
        self._game = game
        self.memories = np.zeros((slots, game.seats, 0), np.float32)
        self.opponents: Sequence[Opponent] = ()
        self._tables: list[tuple[Agent, Player, Batch]] = []

    def meet(self, opponents: Sequence[Opponent]) -> None:
        """Players are slow to build, so those of opponents who stay are kept."""
        kept = {id(table[0]): table for table in self._tables}
        self.opponents, self._tables = opponents, []
        for agent, _ in opponents:
            if not (table := kept.pop(id(agent), None)):
                player = agent.player(self._game)
                table = agent, player, Batch(self._game, player.width)
            self._tables.append(table)
        for _, player, _ in kept.values():
            player.close()

    def pairings(self, seeds: Ints, part: int = 0, parts: int = 1) -> tuple[Ints, Ints]:
        """For each game's seed, an opponent's number or SELF, and the learner's team.

        Batches that each take their own part of the opponents meet fewer at once.
        """
        draws = (part + fraction(seeds, 2)) / parts
        chosen = np.searchsorted(np.cumsum([o.share for o in self.opponents]), draws, "right")
        return np.where(chosen < len(self.opponents), chosen, SELF), mix(
            seeds, 3
        ) % self._game.sides

    def movers(self, batch: Batch, slots: Ints, part: int = 0, parts: int = 1) -> Ints:
        """An opponent's number, or SELF, for each move."""
        rivals, teams = self.pairings(batch.seeds[slots], part, parts)
        return np.where(np.array(self._game.team_of)[batch.log.seat[slots]] != teams, rivals, SELF)

    def forget(self, slots: Ints) -> None:
        self.memories[slots] = 0

    def actions(self, batch: Batch, slots: Ints, opponents: Ints, seeds: Ints) -> Ints:
        """NO_MOVE where an opponent forfeits."""
        actions = np.full((len(slots), *[self._game.mask_width] * self._game.continuous), NO_MOVE)
        for number, (_, player, table) in enumerate(self._tables):
            mine = np.flatnonzero(opponents == number)
            for start in range(0, len(mine), player.width):
                rows = mine[start : start + player.width]
                views = Views(table, np.arange(len(rows)))
                table.take(batch, slots[rows])
                player.reset(views.slots, seeds[rows])
                memories = player.memories[: len(rows)]
                if (size := memories.shape[2]) > (kept := self.memories.shape[2]):
                    self.memories = np.pad(self.memories, [(0, 0), (0, 0), (0, size - kept)])
                memories[:] = self.memories[slots[rows], :, :size]
                try:
                    player.prepare(views)
                    actions[rows] = player.act(views).actions
                except ForfeitError:
                    continue
                self.memories[slots[rows], :, :size] = memories
        return actions

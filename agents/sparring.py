"""Lets a learner's opponents move in its training games."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent, ForfeitError, Player, ResignationError, Views
from arena.agents.learner import Opponent
from arena.agents.manners import has_counting
from arena.agents.member import Member, failure
from arena.games.batch import Batch, Ints
from arena.games.board import counting
from arena.games.board.go import Go
from arena.games.game import OVER, Game
from arena.games.rng import fraction, mix

SELF = -1
NO_MOVE = -1


class Sparring:
    """A checkpoint need hold only `memories`.

    That is because our own agents are asked about each position afresh, and a bot's or an engine's
    game is played to its end at once.
    """

    def __init__(self, game: Game[Any], slots: int, part: int = 0, parts: int = 1) -> None:
        """Batches that each take their own `part` of the opponents meet fewer at once."""
        self._game, self._part, self._parts = game, part, parts
        self.memories = np.zeros((slots, game.seats, 0), np.float32)
        self.opponents: Sequence[Opponent] = ()
        self._tables: list[tuple[Agent, Player, Batch]] = []
        self._members: list[int] = []
        self._seated: int | None = None
        """The slot of a member's game in progress."""
        self._has_resigned = False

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
        self._members = [n for n, (agent, _) in enumerate(opponents) if isinstance(agent, Member)]

    def pairings(self, seeds: Ints) -> tuple[Ints, Ints]:
        """For each game's seed, an opponent's number or SELF, and the learner's team."""
        draws = (self._part + fraction(seeds, 2)) / self._parts
        chosen = np.searchsorted(np.cumsum([o.share for o in self.opponents]), draws, "right")
        teams = mix(seeds, 3) % self._game.sides
        return np.where(chosen < len(self.opponents), chosen, SELF), teams

    def movers(self, batch: Batch, slots: Ints) -> Ints:
        """An opponent's number, or SELF, for each move."""
        rivals, teams = self.pairings(batch.seeds[slots])
        return np.where(np.array(self._game.team_of)[batch.log.seat[slots]] != teams, rivals, SELF)

    def against_members(self, batch: Batch, slots: Ints) -> Ints:
        """Those of the slots whose games must be played alone, each after `seat`."""
        if not self._members:
            return slots[:0]
        return slots[np.isin(self.pairings(batch.seeds[slots])[0], self._members)]

    def seat(self, batch: Batch, slot: Ints) -> None:
        """Begin a member's game, as a referee does."""
        seed = batch.seeds[slot]
        player, first = self._tables[self.pairings(seed)[0][0]][1], np.zeros(1, np.int64)
        player.reset(first, mix(seed, 5))
        player.deal(first, seed)
        self._seated, self._has_resigned = int(slot[0]), False

    def turns(
        self, batch: Batch, plies: int, restart: Callable[[Ints, Ints], None]
    ) -> Iterator[Ints]:
        """The slots to move in, time after time, for as many moves as `plies` in each would be.

        A member sees its game from the first move, so that is begun again, by `restart` with its
        slot and seed. The caller replaces games that end, and has them forgotten.
        """
        left = plies * batch.size
        while left > 0:
            waiting = batch.waiting()
            if len(slot := self.against_members(batch, waiting)[:1]):
                restart(slot, batch.seeds[slot])
                self.seat(batch, slot)
                while self._seated is not None:
                    left -= 1
                    yield slot
            else:
                left -= batch.size
                yield waiting

    def forget(self, slots: Ints) -> None:
        self.memories[slots] = 0
        if self._seated is not None and self._seated in slots:
            self._seated, self._has_resigned = None, False

    def actions(self, batch: Batch, slots: Ints, opponents: Ints, seeds: Ints) -> Ints:
        """NO_MOVE where an opponent gives none."""
        actions = np.full((len(slots), *[self._game.mask_width] * self._game.continuous), NO_MOVE)
        for number, (agent, player, table) in enumerate(self._tables):
            mine = np.flatnonzero(opponents == number)
            for start in range(0, len(mine), player.width):
                rows = mine[start : start + player.width]
                views = Views(table, np.arange(len(rows)))
                table.take(batch, slots[rows])
                if isinstance(agent, Member):
                    actions[rows] = self._next_move(agent.name, player, views)
                else:
                    actions[rows] = self._afresh(player, views, slots[rows], seeds[rows])
        return actions

    def step(self, batch: Batch, slots: Ints, actions: Ints) -> NDArray[np.bool_]:
        """As the batch's, but an engine's game ends as it would before a referee."""
        if not self._has_resigned:
            is_legal = batch.step(slots, actions)
            if self._seated is not None and batch.log.seat[self._seated] == OVER:
                self._count(batch, slots)
            return is_legal
        teams, (low, high) = np.array(self._game.team_of), self._game.return_range
        batch.log.returns[slots] = np.where(teams == teams[batch.log.seat[slots]], low, high)
        batch.stop(slots)
        return np.ones(1, bool)

    def _count(self, batch: Batch, slot: Ints) -> None:
        """An engine leaves dead stones on the board."""
        (number,), (team,) = self.pairings(batch.seeds[slot])
        game, (member, player, table) = self._game, self._tables[number]
        if has_counting(game) and member.counts_dead_stones:
            assert isinstance(game, Go)
            table.take(batch, slot)
            claim, state = player.dead_stones(Views(table, np.zeros(1, np.int64))), table.states[0]
            claims = [None if seat == team else claim for seat in range(game.seats)]
            batch.log.returns[slot] = counting.returns(
                game, state, counting.settled(game, state, claims)
            )

    def _afresh(self, player: Player, views: Views, slots: Ints, seeds: Ints) -> Ints | int:
        player.reset(views.slots, seeds)
        memories = player.memories[: len(slots)]
        if (size := memories.shape[2]) > (kept := self.memories.shape[2]):
            self.memories = np.pad(self.memories, [(0, 0), (0, 0), (0, size - kept)])
        memories[:] = self.memories[slots, :, :size]
        try:
            player.prepare(views)
            actions = player.act(views).actions
        except ForfeitError:
            return NO_MOVE
        self.memories[slots, :, :size] = memories
        return actions

    def _next_move(self, name: str, player: Player, views: Views) -> Ints | int:
        try:
            player.prepare(views)
            actions = player.act(views).actions
        except ResignationError:
            self._has_resigned = True
            return NO_MOVE
        except ForfeitError as error:
            raise failure(name, "training", str(error)) from None
        if not (self._game.continuous or actions[0] in np.flatnonzero(views.masks())):
            raise failure(name, "training", f"illegal move {actions[0]}")
        return actions

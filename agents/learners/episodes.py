"""Learners that choose and learn inside a kernel, move by move. A step is one game."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.agents.learner import Arrays, Opponent, Pace, for_mixing, rounded
from arena.agents.learners.rollouts import verify_finite
from arena.agents.sparring import SELF, Sparring
from arena.games.batch import Batch, Log, advance, begin
from arena.games.game import OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, States
from arena.games.rng import Rng, mix, random_bits, seeded, streams

WIDTH = 64
"""Games against opponents that are played at once. Self-play's follow one another."""
_RECENT_GAMES, _ALL_SEATS = 100, -1


class Sitting(NamedTuple):
    slots: Buffer
    teams: Buffer
    """By slot, the learner's, or _ALL_SEATS."""
    rng: Rng
    counts: Buffer
    """[2]: its moves, and the games that have ended."""
    recent: Buffer
    """The latest games' returns, summed over the seats."""


def episodic(act: Callable[..., int], conclude: Callable[..., None]) -> Kernel[..., None]:
    """Both take the game, the states, the log, a slot, the learner's `lore` and a generator."""

    def play(
        game: Game[Any], states: Slots, log: Log, sitting: Sitting, lore: Any, fresh: int
    ) -> None:
        """Play on up to an opponent's turn; or `fresh` games, from the state before the slot's."""
        for slot in sitting.slots:
            for _ in range(max(fresh, 1)):
                if fresh:
                    states[slot] = game.copy(states[slot - 1])
                    begin(game, states[slot], log, slot, random_bits(sitting.rng))
                    log.luck[slot] = seeded(random_bits(sitting.rng))
                team, action = sitting.teams[slot], -1
                while True:
                    if fresh or action >= 0:
                        advance(game, states[slot], log, slot, action)
                    seat = log.seat[slot]
                    if seat == OVER or (team != _ALL_SEATS and game.team_of[seat] != team):
                        break
                    action = act(game, states, log, slot, lore, sitting.rng)
                    sitting.counts[0] += 1
                if seat == OVER:
                    conclude(game, states, log, slot, lore, sitting.rng)
                    _count_game(game, log, slot, sitting)

    return Kernel(play)


def _count_game(game: Game[Any], log: Log, slot: int, sitting: Sitting) -> None:
    total = 0.0
    for seat in range(game.seats):
        total += log.returns[slot, seat]
    sitting.recent[sitting.counts[1] % _RECENT_GAMES] = total
    sitting.counts[1] += 1


def paced(game: Game[Any], games: float, seconds: float, options: Mapping[str, str]) -> Pace:
    """For a learner that plays so many games, in so many seconds, between snapshots."""
    snapshot, rating_games = rounded(max(1, games)), 200 if game.compiled else 32
    if game.sides == 1 and game.deterministic:  # A greedy policy then plays one game every time.
        rating_games = 16
    return for_mixing(Pace(5 * snapshot, snapshot, rating_games, options, seconds=seconds), game)


class InEpisodes(ABC):
    pace: Pace

    def __init__(
        self, game: Game[Any], seed: int, kernel: Kernel[..., None], before: int, after: int
    ) -> None:
        """The kernel has so many states to itself, before and after those of the games."""
        self.game, self.steps, self._seed, self._kernel = game, 0, seed, kernel
        self.slots, size = before + 1 + np.arange(WIDTH), before + 1 + WIDTH
        self.batch, self._sparring = Batch(game, size), Sparring(game, size)
        self.batch.states = States(game, size + after)
        self.batch.states[before] = game.start()
        numbers = np.full(size, _ALL_SEATS), streams(seed), np.zeros(2, np.int64)
        self.sitting = Sitting(self.slots, *numbers, np.zeros(_RECENT_GAMES))

    @property
    @abstractmethod
    def lore(self) -> Any: ...

    @abstractmethod
    def _kept(self) -> Arrays:
        """What it has learnt, as views that a restoring writes to from their first element."""

    @property
    def played(self) -> int:
        return int(self.sitting.counts[1])

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        """Games against opponents are played once the first of them is asked for."""
        self._sparring.meet(opponents)
        self._play(self.slots[:0], 0)  # Compiles.
        while (left := self.steps + steps - self.played) > 0:
            if self.game.copyable and not opponents:
                self.sitting.teams[:] = _ALL_SEATS
                self._play(self.slots[:1], left)
            else:
                self._spar(self.slots if opponents else self.slots[:1])
        verify_finite(self.steps, reward=self.sitting.recent)
        self.steps += steps

    def _play(self, slots: Buffer, fresh: int) -> None:
        sitting = self.sitting._replace(slots=slots)
        self._kernel(self.game, self.batch.states, self.batch.log, sitting, self.lore, fresh)

    def _spar(self, slots: Buffer) -> None:
        batch, sparring = self.batch, self._sparring
        batch.reset(slots, mix(self._seed, self.played + np.arange(len(slots))))
        rivals, teams = sparring.pairings(batch.seeds)
        self.sitting.teams[:] = np.where(rivals == SELF, _ALL_SEATS, teams)
        alone = sparring.against_members(batch, slots)
        for slot in alone[:, None]:
            sparring.seat(batch, slot)
            self._play_out(slot, rivals)
        self._play_out(np.setdiff1d(slots, alone, assume_unique=True), rivals)

    def _play_out(self, games: Buffer, rivals: Buffer) -> None:
        batch, sparring, slots = self.batch, self._sparring, games
        self._play(slots, 0)
        while len(slots := slots[batch.log.seat[slots] != OVER]):
            seeds = mix(batch.seeds[slots], batch.log.plies[slots])
            actions = sparring.actions(batch, slots, rivals[slots], seeds)
            abandoned = slots[~sparring.step(batch, slots, actions)]
            batch.stop(abandoned)
            batch.log.truncated[abandoned] = True  # So that it is not taken for a result.
            self._play(slots, 0)
        sparring.forget(games)

    def progress(self) -> Mapping[str, float]:
        figures: dict[str, float] = {"moves": int(self.sitting.counts[0]), "games": self.played}
        if self.game.sides == 1 and self.played:
            mean = math.fsum(self.sitting.recent) / min(self.played, _RECENT_GAMES)
            return {"training_return": mean} | figures
        return figures

    def report(self) -> Mapping[str, Any]:
        return self.progress()

    def state(self) -> Arrays:
        names = "rng", "counts", "recent"
        return self._kept() | {name: getattr(self.sitting, name) for name in names}

    def restore(self, steps: int, state: Arrays) -> None:
        self.steps = steps
        for _ in range(3):  # Each pass brings sizes on which the views of the next depend.
            for name, view in self.state().items():
                view[:] = state[name][: len(view)]

"""Plays many games at once, without end, and links each seat's decisions to their outcomes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.agents.learner import Arrays, Opponent
from arena.agents.sparring import SELF, Sparring
from arena.games.batch import Batch, Ints
from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.rng import mix

NONE, ENDED = -1, -2
"""Links to no entry. A decision whose next is NONE, as yet or for good, is only looked ahead to."""
_RECENT_GAMES = 100
Columns = TypeVar("Columns", bound=tuple[NDArray[Any], ...])


class Outcomes(NamedTuple):
    entries: Ints
    """Decisions, which are numbered as they are made."""
    rewards: NDArray[np.float32]
    """Up to the seat's next decision."""
    next: Ints


class Turn(NamedTuple):
    """Decisions to be made, one row each."""

    slots: Ints
    seats: Ints
    observations: NDArray[Any]
    masks: NDArray[np.bool_]
    memories: NDArray[np.float32]
    """Of a recurrent net, before the decision."""
    previous: Ints


class Rollouts(ABC):
    def __init__(
        self, game: Game[Any], games: int, memory: int, seed: int, team_spirit: float = 0.0
    ) -> None:
        """A seat's reward is its own, moved by `team_spirit` towards its team's mean."""
        self.game, self.batch = game, game.vectorised(games) or Batch(game, games)
        self._sparring, places = Sparring(game, games), (games, game.seats)
        is_mate = np.equal.outer(game.team_of, game.team_of)
        self._blend = team_spirit * is_mate / is_mate.sum(0) + (1 - team_spirit) * np.eye(
            game.seats
        )
        self._open = np.full(places, NONE)
        """Each seat's last decision, whose outcome is to come."""
        self._paid = np.zeros(places)
        self._masks = np.zeros((*places, game.mask_width), bool)
        self._memories = np.zeros((*places, memory), np.float32)
        self.entered, self.finished, self.recent = 0, 0, np.zeros(0)
        """Counts of decisions and games, and the latest games' returns, summed over the seats."""
        self._ticks, self._last_seats = np.zeros((2, games), np.int64)
        self._outcomes: list[Outcomes] = []
        self.batch.reset(np.arange(games), mix(seed, np.arange(games)))

    @abstractmethod
    def _choose(self, turn: Turn, rng: np.random.Generator) -> tuple[Ints, NDArray[np.float32]]:
        """Note the decisions, of which there may be none. Give the actions and new memories."""

    def meet(self, opponents: Sequence[Opponent]) -> None:
        self._sparring.meet(opponents)

    def warm_up(self) -> None:
        none = np.zeros(0, np.int64)
        self.batch.cut_short(none)
        self.batch.step(none, self._decide(none, self.batch.masks(none), np.random.default_rng(0)))

    def observe(self, slots: Ints, seats: Ints) -> NDArray[Any]:
        """[slots, observation_size]"""
        seen = self.batch.observations(slots, seats, np.uint8 if self.game.pixels else np.float32)
        return seen.reshape(len(slots), self.game.observation_size)

    def figures(self, moves: int) -> dict[str, float]:
        figures: dict[str, float] = {"moves": moves, "games": self.finished}
        if self.game.sides == 1 and len(self.recent):
            return {"training_return": float(self.recent.mean())} | figures
        return figures

    def _moments_of(self, turn: Turn) -> Ints:
        """Numbers that, within one roll, only the decisions of one team's joint action share."""
        game, slots, seats = self.game, turn.slots, turn.seats
        self._ticks[slots] += (seats <= self._last_seats[slots]) | (not game.simultaneous)
        self._last_seats[slots], teams = seats, np.take(game.team_of, seats)
        return (self._ticks[slots] * self.batch.size + slots) * game.sides + teams  # type: ignore[no-any-return]

    def _roll(self, plies: int, rng: np.random.Generator) -> Outcomes:
        batch, self._outcomes, self._ticks[:], self._last_seats[:] = self.batch, [], 0, 0
        for _ in range(plies):
            waiting = batch.waiting()
            if self._sparring.opponents:
                actions = self._against_opponents(waiting, rng)
            else:
                actions = self._decide(waiting, batch.masks(waiting), rng)
            if not (is_legal := batch.step(waiting, actions)).all():
                batch.stop(waiting[~is_legal])
                self._open[waiting[~is_legal]] = NONE  # An opponent's forfeit teaches nothing.
            if len(ended := batch.ended()):
                self._finish(ended, rng)
        return joined(self._outcomes)

    def _against_opponents(self, waiting: Ints, rng: np.random.Generator) -> Ints:
        rivals = self._sparring.movers(self.batch, waiting)
        is_own = rivals == SELF
        own = self._decide(waiting[is_own], self.batch.masks(waiting[is_own]), rng)
        actions, others = np.zeros((len(waiting), *own.shape[1:]), np.int64), waiting[~is_own]
        seeds = rng.integers(2**62, size=len(others))
        actions[is_own] = own
        actions[~is_own] = self._sparring.actions(self.batch, others, rivals[~is_own], seeds)
        return actions

    def _decide(
        self,
        slots: Ints,
        masks: NDArray[np.bool_],
        rng: np.random.Generator,
        seats: Ints | None = None,
    ) -> Ints:
        places = slots, self.batch.log.seat[slots] if seats is None else seats
        turn = Turn(
            *places, self.observe(*places), masks, self._memories[places], self._open[places]
        )
        actions, self._memories[places] = self._choose(turn, rng)
        self._close(*places, np.arange(self.entered, self.entered + len(slots)))
        self.entered += len(slots)
        if self.game.simultaneous:
            self._masks[places] = masks
        return actions

    def _close(self, slots: Ints, seats: Ints, following: Ints) -> None:
        entries = self._open[slots, seats]
        returns = (self.batch.log.returns[slots] @ self._blend)[np.arange(len(slots)), seats]
        rewards, is_open = (returns - self._paid[slots, seats]).astype(np.float32), entries != NONE
        self._outcomes.append(Outcomes(entries[is_open], rewards[is_open], following[is_open]))
        self._open[slots, seats], self._paid[slots, seats] = following, returns

    def _finish(self, ended: Ints, rng: np.random.Generator) -> None:
        """Where a limit ended the game, a seat's returns go on from the last that it could see."""
        batch, is_open = self.batch, self._open[ended] != NONE
        is_cut, masks = batch.cut_short(ended)
        rows, seats = (is_open & ~is_cut[:, None]).nonzero()
        self._close(ended[rows], seats, np.full(len(rows), ENDED))
        if is_cut.any():  # Seats that move at once are taken to keep their choices.
            masks = np.where(masks.any(axis=2, keepdims=True), masks, self._masks[ended])
            rows, seats = (is_open & is_cut[:, None] & masks.any(axis=2)).nonzero()
            self._decide(ended[rows], masks[rows, seats], rng, seats)
        self.recent = np.append(self.recent, batch.log.returns[ended].sum(axis=1))[-_RECENT_GAMES:]
        self.finished += len(ended)
        self._open[ended], self._memories[ended] = NONE, 0
        self._sparring.forget(ended)
        batch.reset(ended, rng.integers(2**62, size=len(ended)))

    def state(self) -> Arrays:
        return {
            "counts": np.array([self.entered, self.finished]),
            "recent": self.recent,
            "seeds": self.batch.seeds,
            "actions": self.batch.played(),
            "open": self._open,
            "paid": self._paid,
            "masks": self._masks,
            "memories": self._memories,
            "rivals": self._sparring.memories,
        }

    def restore(self, state: Arrays) -> None:
        (self.entered, self.finished), self.recent = state["counts"].tolist(), state["recent"]
        self._open[:], self._paid[:] = state["open"], state["paid"]
        self._masks[:], self._memories[:] = state["masks"], state["memories"]
        self._sparring.memories = state["rivals"].copy()
        self.batch.reset(np.arange(self.batch.size), state["seeds"])
        self.batch.retrace(state["actions"])


def joined(tables: Sequence[Columns]) -> Columns:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def verify_finite(step: int, **given: NDArray[Any]) -> None:
    for what, numbers in given.items():
        if numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
            raise RulesError(
                f"the game gave a NaN or infinite {what} soon after step {step:,}; "
                "the last good checkpoint is kept"
            )

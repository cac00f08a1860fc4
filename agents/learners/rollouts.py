"""Plays many games at once, without end, and links each seat's decisions to their outcomes."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.agents.learner import Arrays, Opponent
from arena.agents.learners.ledger import ENDED, NONE, Ledger, Outcomes
from arena.agents.sparring import SELF, Sparring
from arena.games.batch import Batch, Ints
from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.rng import mix

_RECENT_GAMES = 100
Columns = TypeVar("Columns", bound=tuple[NDArray[Any], ...])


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
        self, game: Game[Any], games: int, net: Any, seed: int, team_spirit: float = 0.0
    ) -> None:
        """`net` is the one that plays, or their crew. Compiled games are stepped where it is."""
        self.game, self.batch = game, _new_batch(game, games, next(net.parameters()).device)
        self._sparring, places = Sparring(game, games), (games, game.seats)
        self._ledger = Ledger(game, games, team_spirit)
        self._masks = np.zeros((*places, game.mask_width), bool)
        self._memories = np.zeros((*places, net.plan.memory), np.float32)
        self.entered, self.finished, self.recent = 0, 0, np.zeros(0)
        """Counts of decisions and games, and the latest games' returns, summed over the seats."""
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

    def _roll(self, plies: int, rng: np.random.Generator) -> Outcomes:
        batch, self._outcomes = self.batch, []
        self._ledger.rewind()
        for waiting in self._sparring.turns(batch, plies, self._restart):
            if self._sparring.opponents:
                actions = self._against_opponents(waiting, rng)
            else:
                actions = self._decide(waiting, batch.masks(waiting), rng)
            if not (is_legal := self._sparring.step(batch, waiting, actions)).all():
                batch.stop(waiting[~is_legal])
                self._ledger.open[waiting[~is_legal]] = NONE  # Such a game teaches nothing.
            if len(ended := batch.ended()):
                self._finish(ended, rng)
        outcomes = joined(self._outcomes)
        return Outcomes(*(column[outcomes.entries != NONE] for column in outcomes))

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
            *places, self.observe(*places), masks, self._memories[places], self._ledger.open[places]
        )
        actions, self._memories[places] = self._choose(turn, rng)
        self._close(*places, np.arange(self.entered, self.entered + len(slots)))
        self.entered += len(slots)
        if self.game.simultaneous:
            self._masks[places] = masks
        return actions

    def _close(self, slots: Ints, seats: Ints, following: Ints) -> None:
        self._outcomes.append(self._ledger.close(slots, seats, self.batch.log.returns, following))

    def _finish(self, ended: Ints, rng: np.random.Generator) -> None:
        """Where a limit ended the game, a seat's returns go on from the last that it could see."""
        batch, is_open = self.batch, self._ledger.open[ended] != NONE
        is_cut, masks = batch.cut_short(ended)
        rows, seats = _places(is_open & ~is_cut[:, None])
        self._close(ended[rows], seats, np.full(len(rows), ENDED))
        if is_cut.any():  # Seats that move at once are taken to keep their choices.
            masks = np.where(masks.any(axis=2, keepdims=True), masks, self._masks[ended])
            rows, seats = _places(is_open & is_cut[:, None] & masks.any(axis=2))
            self._decide(ended[rows], masks[rows, seats], rng, seats)
        self.recent = np.append(self.recent, batch.log.returns[ended].sum(axis=1))[-_RECENT_GAMES:]
        self.finished += len(ended)
        self._restart(ended, rng.integers(2**62, size=len(ended)))

    def _restart(self, slots: Ints, seeds: Ints) -> None:
        self._ledger.open[slots], self._memories[slots] = NONE, 0
        self._sparring.forget(slots)
        self.batch.reset(slots, seeds)

    def state(self) -> Arrays:
        return {
            "counts": np.array([self.entered, self.finished]),
            "recent": self.recent,
            "seeds": self.batch.seeds,
            "actions": self.batch.played(),
            "open": self._ledger.open,
            "paid": self._ledger.paid,
            "masks": self._masks,
            "memories": self._memories,
            "rivals": self._sparring.memories,
        }

    def restore(self, state: Arrays) -> None:
        (self.entered, self.finished), self.recent = state["counts"].tolist(), state["recent"]
        self._ledger.open[:], self._ledger.paid[:] = state["open"], state["paid"]
        self._masks[:], self._memories[:] = state["masks"], state["memories"]
        self._sparring.memories = state["rivals"].copy()
        self.batch.reset(slots := np.arange(self.batch.size), state["seeds"])
        # An environment may not follow from its seed alone. Its games then start again.
        with contextlib.suppress(*[ValueError] * self.game.private_luck):
            self.batch.retrace(state["actions"])
            if not len(self.batch.ended()):
                return
        self._restart(slots, state["seeds"])


def _new_batch(game: Game[Any], size: int, device: Any) -> Batch:
    if game.compiled and device.type == "cuda":
        from arena.agents.nets.cuda_batch import CudaBatch

        return CudaBatch(game, size, device)
    return game.vectorised(size) or Batch(game, size)


def _places(marks: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    """Rows and columns. Those of `nonzero` are strided, for which code would be compiled anew."""
    return np.divmod(np.flatnonzero(marks), marks.shape[1])


def joined(tables: Sequence[Columns]) -> Columns:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def verify_finite(step: int, **given: NDArray[Any]) -> None:
    for what, numbers in given.items():
        if numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
            raise RulesError(
                f"the game gave a NaN or infinite {what} soon after step {step:,}; "
                "the last good checkpoint is kept"
            )

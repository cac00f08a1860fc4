"""Plays many games at once, without end, and writes down each seat's decisions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.learner import Arrays, Opponent
from arena.agents.learners.dqn.agent import best_actions
from arena.agents.learners.dqn.replay import ENDED, NONE, Entries, Outcomes, blank_entries
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.nets.action_values import ActionValueNet
from arena.agents.sparring import SELF, Sparring
from arena.games.batch import Batch, Ints
from arena.games.game import Game
from arena.games.rng import mix

_RECENT_GAMES = 100


class Actor:
    def __init__(self, settings: Dqn, game: Game[Any], net: ActionValueNet, seed: int) -> None:
        self._settings, self._game, self.net = settings, game, net
        self._batch: Batch = game.vectorised(settings.games) or Batch(game, settings.games)
        self._sparring = Sparring(game, settings.games)
        self._slots, places = np.arange(settings.games), (settings.games, game.seats)
        self._open = np.full(places, NONE)
        """Each seat's last decision, whose outcome is to come."""
        self._paid = np.zeros(places)
        self._masks = np.zeros((*places, game.actions), bool)
        self._memories = np.zeros((*places, net.plan.memory), np.float32)
        self.entered, self.finished, self.recent = 0, 0, np.zeros(0)
        """Counts of decisions and games, and the latest games' returns, summed over the seats."""
        self._decisions: list[Entries] = []
        self._outcomes: list[Outcomes] = []
        self._batch.reset(self._slots, mix(seed, self._slots))

    def warm_up(self, opponents: Sequence[Opponent]) -> None:
        none, batch = self._slots[:0], self._batch
        batch.step(none, none)
        batch.masks(none)
        batch.cut_short(none)
        self.net.evaluate(self._observe(none, none), none, self._memories[none, none])
        self._sparring.meet(opponents)

    def play(
        self, epsilon: float, opponents: Sequence[Opponent], rng: np.random.Generator
    ) -> tuple[Entries, Outcomes]:
        batch, none = self._batch, self._slots[:0]
        self._sparring.meet(opponents)
        self._decisions, self._outcomes = [blank_entries(self._game, 0, self.net.plan.memory)], []
        self._close(none, none, none)
        for _ in range(self._settings.plies):
            waiting = slots = batch.waiting()
            actions, is_own = np.zeros(len(waiting), np.int64), np.ones(len(waiting), bool)
            if opponents:
                rivals = self._sparring.movers(batch, waiting)
                is_own = rivals == SELF
                slots, others = waiting[is_own], waiting[~is_own]
                seeds = rng.integers(2**62, size=len(others))
                actions[~is_own] = self._sparring.actions(batch, others, rivals[~is_own], seeds)
            seats = batch.log.seat[slots]
            actions[is_own] = self._decide(slots, seats, batch.masks(slots), epsilon, rng)
            if not (is_legal := batch.step(waiting, actions)).all():
                batch.stop(waiting[~is_legal])
                self._open[waiting[~is_legal]] = NONE  # An opponent's forfeit teaches nothing.
            if len(ended := batch.ended()):
                self._finish(ended, rng)
        decisions, outcomes = (
            zip(*rows, strict=True) for rows in (self._decisions, self._outcomes)
        )
        return Entries(*map(np.concatenate, decisions)), Outcomes(*map(np.concatenate, outcomes))

    def _observe(self, slots: Ints, seats: Ints) -> NDArray[Any]:
        return self._batch.observations(slots, seats, np.uint8 if self._game.pixels else np.float32)

    def _decide(
        self,
        slots: Ints,
        seats: Ints,
        masks: NDArray[np.bool_],
        epsilon: float,
        rng: np.random.Generator,
    ) -> Ints:
        game, count = self._game, len(slots)
        seen, memories = self._observe(slots, seats), self._memories[slots, seats]
        worths, self._memories[slots, seats] = self.net.evaluate(seen, seats, memories)
        best, values = best_actions(worths, masks)
        actions, exploring = best.copy(), np.flatnonzero(rng.random(count) < epsilon)
        draws = rng.random((len(exploring), game.actions))
        actions[exploring] = best_actions(draws, masks[exploring])[0]
        frames = seen.reshape(count, game.stacked, game.observation_size // game.stacked)[:, -1]
        facts = frames, masks, seats.astype(np.int8), memories, actions, values, actions == best
        self._decisions.append(Entries(*facts, self._open[slots, seats]))
        self._close(slots, seats, np.arange(self.entered, self.entered + count))
        self.entered += count
        if game.simultaneous:
            self._masks[slots, seats] = masks
        return actions

    def _close(self, slots: Ints, seats: Ints, following: Ints) -> None:
        entries, returns = self._open[slots, seats], self._batch.log.returns[slots, seats]
        rewards = ((returns - self._paid[slots, seats]) / self.net.plan.unit).astype(np.float32)
        rewards, is_open = rewards.clip(-1, 1) if self._settings.clip else rewards, entries != NONE
        self._outcomes.append(Outcomes(entries[is_open], rewards[is_open], following[is_open]))
        self._open[slots, seats], self._paid[slots, seats] = following, returns

    def _finish(self, ended: Ints, rng: np.random.Generator) -> None:
        """Where a limit ended the game, a seat's returns go on from the last that it could see."""
        batch, is_open = self._batch, self._open[ended] != NONE
        is_cut, masks = batch.cut_short(ended)
        rows, seats = (is_open & ~is_cut[:, None]).nonzero()
        self._close(ended[rows], seats, np.full(len(rows), ENDED))
        if is_cut.any():  # Seats that move at once are taken to keep their choices.
            masks = np.where(masks.any(axis=2, keepdims=True), masks, self._masks[ended])
            rows, seats = (is_open & is_cut[:, None] & masks.any(axis=2)).nonzero()
            self._decide(ended[rows], seats, masks[rows, seats], 0, rng)
        self.recent = np.append(self.recent, batch.log.returns[ended].sum(axis=1))[-_RECENT_GAMES:]
        self.finished += len(ended)
        self._open[ended], self._memories[ended] = NONE, 0
        self._sparring.forget(ended)
        batch.reset(ended, rng.integers(2**62, size=len(ended)))

    def state(self) -> Arrays:
        return {
            "counts": np.array([self.entered, self.finished]),
            "recent": self.recent,
            "seeds": self._batch.seeds,
            "actions": self._batch.played(),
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
        self._batch.reset(self._slots, state["seeds"])
        self._batch.retrace(state["actions"])

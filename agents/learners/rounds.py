"""Learners whose steps are moves, of which they play a round at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.agents.learner import Opponent, Pace
from arena.agents.nets import devices
from arena.games.machine import cores


class InRounds(ABC):
    """A round is played whole once its first step is asked for, from the seed and its number."""

    pace: Pace

    def __init__(self, seed: int, steps_a_round: int, is_large: bool) -> None:
        """A large net keeps all cores busy by itself. A small one gets one."""
        self._seed, self._size, self.cores = seed, steps_a_round, cores() if is_large else 1
        self.steps = self.rounds = 0

    @property
    def played(self) -> int:
        return self.rounds * self._size

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        with devices.threads(self.cores):
            self._meet(opponents)
            if steps == 0:
                self._warm_up()
            while self.played < self.steps + steps:
                self._round(np.random.default_rng([self._seed, self.rounds]))
                self.rounds += 1
        self.steps += steps

    def report(self) -> Mapping[str, Any]:
        return self.progress()

    @abstractmethod
    def progress(self) -> Mapping[str, float]: ...

    @abstractmethod
    def _meet(self, opponents: Sequence[Opponent]) -> None: ...

    @abstractmethod
    def _warm_up(self) -> None: ...

    @abstractmethod
    def _round(self, rng: np.random.Generator) -> None: ...

    def _resume(self, steps: int) -> None:
        self.steps, self.rounds = steps, math.ceil(steps / self._size)

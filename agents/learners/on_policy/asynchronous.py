"""A3C (Mnih et al., 2016): each worker plays and learns on its own copy of the shared nets.

Its change is added to them, by when the others have added theirs, and it goes straight on. Workers
report in a fixed order, so that a run can be repeated.
"""

import copy
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from arena.agents.agent import Agent
from arena.agents.learner import Arrays, DivergedError, Opponent, grouped, prefixed
from arena.agents.learners.lanes import differ
from arena.agents.learners.on_policy.lane import Lane
from arena.agents.learners.on_policy.learner import ABSURD_LOSS, Laned, frozen
from arena.agents.learners.on_policy.settings import A3c
from arena.agents.learners.on_policy.trainer import Trainer, averaged_share
from arena.agents.nets import devices
from arena.agents.nets.actor_critic import Maker
from arena.games import servants
from arena.games.game import Game


class Worker(Lane):
    def __init__(
        self, settings: A3c, build: Callable[[], Game[Any]], nets: Maker, seed: int
    ) -> None:
        super().__init__(settings, build, nets, seed)
        self._trainer = Trainer(settings, self._actors, self._critics, None)

    def change(self, weights: Arrays, rounds: int, rng: np.random.Generator) -> Arrays:
        """What one step of A2C adds to the weights, and the figures of that step."""
        with devices.threads(1):
            crop = self.play(weights, rounds * self._settings.steps_a_round, rng)
            loss, entropy = self._trainer.learn(crop.choices, crop.verdicts, rounds, rng)
        changes = {name: new - weights[name] for name, new in self._trainer.weights().items()}
        figures = {"figures": np.array([loss, entropy, crop.finished]), "recent": crop.recent}
        return {name: np.asarray(change) for name, change in changes.items()} | figures

    def state(self) -> Arrays:
        return super().state() | prefixed("trainer", self._trainer.state())

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._trainer.restore(grouped(state)["trainer"])


class AsynchronousLearner(Laned):
    def __init__(self, settings: A3c, game: Game[Any], seed: int, device: str) -> None:
        super().__init__(settings, game, seed, device)
        self._mean = copy.deepcopy(self._actors)
        self._weights = prefixed("actors", self._actors.weights())
        self._weights |= prefixed("critics", self._critics.weights())
        self._hire(Worker, functools.partial(self._make, device))
        self._changes: dict[int, Arrays | None] = {}
        """By worker. None while it works; fetched early if it is wanted for something else."""

    def _fetch(self) -> None:
        busy = [number for number, change in self._changes.items() if not change]
        self._changes = {n: change for n, change in self._changes.items() if change}
        self._changes |= zip(busy, servants.answers([self._lanes[n] for n in busy]), strict=True)

    def _meet(self, opponents: Sequence[Opponent]) -> None:
        if differ(opponents, self._opponents):
            self._fetch()
        super()._meet(opponents)

    def _warm_up(self) -> None:
        self._fetch()
        super()._warm_up()

    def _round(self, rng: np.random.Generator) -> None:
        reports = []
        for number, own in enumerate(rng.spawn(len(self._lanes))):
            if self.rounds:
                reports.append(self._changes.pop(number) or self._lanes[number].answer())
                self._weights = {name: w + reports[-1][name] for name, w in self._weights.items()}
            self._lanes[number].ask("change", self._weights, self.rounds, own)
            self._changes[number] = None
        if not reports:
            return
        losses, entropies, finished = np.transpose([report["figures"] for report in reports])
        is_sound = all(math.isfinite(weights.sum()) for weights in self._weights.values())
        if not (is_sound and losses.mean() < ABSURD_LOSS):
            raise DivergedError(self.played, losses.mean())
        self._actors.load(grouped(self._weights)["actors"])
        self._mean.follow(self._actors, averaged_share(self.rounds))
        self._note(losses.mean(), entropies.mean(), [r["recent"] for r in reports], finished)

    def freeze(self) -> Agent:
        return frozen(self._mean)

    def state(self) -> Arrays:
        self._fetch()
        weights: Mapping[str, Any] = self._weights
        state = prefixed("shared", {name: np.asarray(each) for name, each in weights.items()})
        for number, change in self._changes.items():
            state |= prefixed(f"change{number}", change or {})
        return super().state() | state | prefixed("mean", self._mean.weights())

    def restore(self, steps: int, state: Arrays) -> None:
        super().restore(steps, state)
        parts = grouped(state)
        self._weights = parts["shared"]
        self._mean.load(parts["mean"])
        self._changes = {n: parts[f"change{n}"] for n in range(len(self._lanes)) if self.rounds}

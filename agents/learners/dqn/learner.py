"""A round of DQN: the actor plays with the last round's net while the next is being fitted.

A step is one move in one game. The threads share nothing that changes.
"""

import copy
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from arena.agents.agent import Agent
from arena.agents.learner import Arrays, DivergedError, Opponent, grouped, prefixed
from arena.agents.learners.dqn.actor import Actor
from arena.agents.learners.dqn.agent import Greedy
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.dqn.trainer import Trainer
from arena.agents.learners.replay import Replay
from arena.agents.learners.rollouts import verify_finite
from arena.agents.learners.rounds import InRounds
from arena.agents.nets import devices
from arena.agents.nets.action_net import ActionNet, new_net
from arena.agents.nets.blueprint import survey
from arena.agents.nets.optimiser import no_denormals
from arena.games.game import Game

_ABSURD_LOSS = 1e8


class DqnLearner(InRounds):
    def __init__(self, settings: Dqn, game: Game[Any], seed: int, device: str) -> None:
        is_large, seen = settings.net == "nature" and device == "cpu", survey(game)
        super().__init__(seed, settings.games * settings.rollout, is_large)
        self._settings = settings
        net = new_net(settings.blueprint(game, seen), seed, device)
        net.scale_inputs(seen.sizes)
        if is_large:
            net.precision = devices.coarse
        self._replay = Replay(game, settings.replay, net.plan.memory, settings.prioritized)
        self._actor = Actor(settings, game, copy.deepcopy(net), seed)
        self._trainer = Trainer(settings, net, self._replay)
        self._thread = devices.helper("trainer") if self.cores == 1 else None
        self._owed, self._loss, self.pace = 0.0, math.nan, settings.pace(game, device)

    def _meet(self, opponents: Sequence[Opponent]) -> None:
        self._actor.meet(opponents)

    def _warm_up(self) -> None:
        self._actor.warm_up()
        self._trainer.warm_up()

    def _round(self, rng: np.random.Generator) -> None:
        settings, actor, (playing, learning) = self._settings, self._actor, rng.spawn(2)
        falling = 1 - self.played / settings.explore if settings.explore else 0
        updates, self._owed = divmod(self._owed, 1)
        fit = functools.partial(self._fit, int(updates), learning)
        finish_fitting = self._thread.submit(fit).result if self._thread else fit
        try:
            self._shake(actor.net, playing)
            entries, outcomes = actor.play(max(settings.epsilon, falling), playing)
        finally:
            finish_fitting()
        verify_finite(self.played, reward=outcomes.rewards, observation=entries.frames)
        rewards = outcomes.rewards / actor.net.plan.unit
        rewards = rewards.clip(-1, 1) if settings.clip else rewards
        self._replay.add(entries, outcomes._replace(rewards=rewards))
        actor.net.follow(self._trainer.net)
        if self._replay.added >= settings.warmup:
            self._owed += len(entries.actions) * settings.reuse / settings.batch

    def _fit(self, updates: int, rng: np.random.Generator) -> None:
        if not updates:
            return
        for net in (self._trainer.net, self._trainer.target):
            self._shake(net, rng)
        with no_denormals():
            self._loss = self._trainer.learn(updates, self.played, rng)
        if not (self._loss < _ABSURD_LOSS and self._trainer.net.is_finite()):
            raise DivergedError(self.played, self._loss)

    def _shake(self, net: ActionNet, rng: np.random.Generator) -> None:
        if self._settings.noisy:
            net.noise = torch.Generator(net.support.device).manual_seed(int(rng.integers(2**62)))

    def progress(self) -> Mapping[str, float]:
        figures = {} if math.isnan(self._loss) else {"loss": self._loss}
        return figures | self._actor.figures(self.played) | {"updates": self._trainer.updates}

    def freeze(self) -> Agent:
        return Greedy(
            blueprint=asdict(self._trainer.mean.plan), weights=self._trainer.mean.weights()
        )

    def state(self) -> Arrays:
        state = {"figures": np.array([self._owed, self._loss])}
        state |= prefixed("actor", self._actor.state()) | prefixed("trainer", self._trainer.state())
        return state | prefixed("replay", self._replay.state())

    def restore(self, steps: int, state: Arrays) -> None:
        self._resume(steps)
        self._owed, self._loss = state["figures"].tolist()
        self._actor.restore(grouped(state)["actor"])
        self._trainer.restore(grouped(state)["trainer"])
        self._actor.net.follow(self._trainer.net)
        self._replay.restore(self._actor.entered, state, "replay.")

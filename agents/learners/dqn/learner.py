"""A round of DQN: the actor plays with the last round's net while the next is being fitted.

A step is one move in one game. Rounds are played whole, as soon as their first step is asked for.
All that is random follows from the seed and the round, and threads share nothing that changes.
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
from arena.agents.learners.dqn.replay import Replay
from arena.agents.learners.dqn.settings import Dqn
from arena.agents.learners.dqn.trainer import Trainer
from arena.agents.nets import devices
from arena.agents.nets.action_values import ActionValueNet, new_net
from arena.agents.nets.blueprint import survey
from arena.agents.nets.optimiser import no_denormals
from arena.games.errors import RulesError
from arena.games.game import Game
from arena.games.process import cores

_ABSURD_LOSS = 1e8


class DqnLearner:
    def __init__(self, settings: Dqn, game: Game[Any], seed: int, device: str) -> None:
        self._settings, self._seed, self._is_solo, seen = (
            settings,
            seed,
            game.sides == 1,
            survey(game),
        )
        net = new_net(settings.blueprint(game, seen), seed, device)
        if isinstance(scale := getattr(net.body, "scale", None), torch.Tensor):
            scale.copy_(torch.from_numpy(1 / seen.sizes))
        self._replay = Replay(game, settings.replay, net.plan.memory, settings.prioritized)
        self._actor = Actor(settings, game, copy.deepcopy(net), seed)
        self._trainer = Trainer(settings, net, self._replay)
        # A large net keeps all cores busy by itself. A small one gets one, and the actor another.
        self._cores = cores() if settings.net == "nature" and device == "cpu" else 1
        self._thread = devices.helper("trainer") if self._cores == 1 else None
        self._rounds, self._owed, self._loss = 0, 0.0, math.nan
        self.steps, self.pace = 0, settings.pace(game, device)

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        with devices.threads(self._cores):
            if steps == 0:
                self._actor.warm_up(opponents)
                self._trainer.warm_up()
            while self._played < self.steps + steps:
                self._round(opponents)
        self.steps += steps

    @property
    def _played(self) -> int:
        return self._rounds * self._settings.games * self._settings.plies

    def _round(self, opponents: Sequence[Opponent]) -> None:
        settings, actor = self._settings, self._actor
        playing, learning = np.random.default_rng([self._seed, self._rounds]).spawn(2)
        epsilon = max(
            settings.epsilon, 1 - self._played / settings.explore if settings.explore else 0
        )
        updates, self._owed = divmod(self._owed, 1)
        fit = functools.partial(self._fit, int(updates), learning)
        finish_fitting = self._thread.submit(fit).result if self._thread else fit
        try:
            self._shake(actor.net, playing)
            decisions, outcomes = actor.play(epsilon, opponents, playing)
        finally:
            finish_fitting()
        for what, numbers in {"reward": outcomes.rewards, "observation": decisions.frames}.items():
            if numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
                raise RulesError(
                    f"the game gave a NaN or infinite {what} soon after step {self._played:,}; "
                    "the last good checkpoint is kept"
                )
        self._replay.add(decisions, outcomes)
        actor.net.follow(self._trainer.net)
        self._rounds += 1
        if self._replay.added >= settings.warmup:
            self._owed += len(decisions.actions) * settings.reuse / settings.batch

    def _fit(self, updates: int, rng: np.random.Generator) -> None:
        if not updates:
            return
        for net in (self._trainer.net, self._trainer.target):
            self._shake(net, rng)
        with no_denormals():
            self._loss = self._trainer.learn(updates, self._played, rng)
        if not (self._loss < _ABSURD_LOSS and self._trainer.net.is_finite()):
            raise DivergedError(self._played, self._loss)

    def _shake(self, net: ActionValueNet, rng: np.random.Generator) -> None:
        if self._settings.noisy:
            net.noise = torch.Generator(net.support.device).manual_seed(int(rng.integers(2**62)))

    def progress(self) -> Mapping[str, float]:
        figures = {} if math.isnan(self._loss) else {"loss": self._loss}
        if self._is_solo and len(self._actor.recent):
            figures["training_return"] = float(self._actor.recent.mean())
        counts = self._played, self._actor.finished, self._trainer.updates
        return figures | dict(zip(("moves", "games", "updates"), counts, strict=True))

    def report(self) -> Mapping[str, Any]:
        return self.progress()

    def freeze(self) -> Agent:
        return Greedy(
            blueprint=asdict(self._trainer.mean.plan), weights=self._trainer.mean.weights()
        )

    def state(self) -> Arrays:
        state = {"rounds": np.array(self._rounds), "figures": np.array([self._owed, self._loss])}
        state |= prefixed("actor", self._actor.state()) | prefixed("trainer", self._trainer.state())
        return state | prefixed("replay", self._replay.state())

    def restore(self, steps: int, state: Arrays) -> None:
        self.steps, self._rounds = steps, int(state["rounds"])
        self._owed, self._loss = state["figures"].tolist()
        self._actor.restore(grouped(state)["actor"])
        self._trainer.restore(grouped(state)["trainer"])
        self._actor.net.follow(self._trainer.net)
        self._replay.restore(self._actor.entered, state, "replay.")

"""A step of AlphaZero: lanes play with the last step's net while the next is being fitted.

All that is random follows from the seed and the step, and threads share nothing that changes.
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
from arena.agents.learner import (
    Arrays,
    DivergedError,
    Opponent,
    Pace,
    grouped,
    prefixed,
)
from arena.agents.learners.alphazero.agent import Guided
from arena.agents.learners.alphazero.replay import Replay
from arena.agents.learners.alphazero.selfplay import Lane
from arena.agents.learners.alphazero.settings import AlphaZero
from arena.agents.learners.alphazero.trainer import Trainer
from arena.agents.learners.lanes import differ, lanes_state, restore_lanes
from arena.agents.nets import blueprint, devices
from arena.agents.nets.optimiser import no_denormals
from arena.agents.nets.policy_value import new_net
from arena.games import servants
from arena.games.game import Game
from arena.games.machine import cores
from arena.games.rng import mix
from arena.games.servants import CLUSTER, Here

_ABSURD_LOSS = 1e4
_PERIODS = 20, 25, 50, 100, 250
"""Steps between snapshots. Each divides the usual length."""


class AlphaZeroLearner:
    def __init__(self, settings: AlphaZero, game: Game[Any], seed: int, device: str) -> None:
        assert settings.games and settings.lanes
        self._settings, self._seed, seen = settings, seed, blueprint.survey(game)
        self._branching = seen.branching
        net = new_net(settings.blueprint(game, seen), seed, device)
        net.input_scale[: game.observation_size] = torch.from_numpy(1 / seen.sizes)
        self._actor, self._trainer = copy.deepcopy(net), Trainer(settings, net)
        self._replay = Replay(
            game, settings.replay_memory, float(abs(seen.observations).max()), device
        )
        guide = settings.guide(game, seen.branching, settings.sims, noisy=True)
        # A GPU takes one thing at a time, and so do the rules of other libraries' games.
        parallel = device == "cpu" and (game.compiled or settings.lanes == 1)
        threads = min(cores(), settings.lanes + 1) if parallel else 1
        self._threads, cluster = devices.helper("lane", threads), CLUSTER.get()
        sources: tuple[Any, Any] = (lambda: game), (lambda: self._actor)
        if cluster:
            sources = game.rebuild, functools.partial(new_net, net.plan, seed, "cpu")
        site, self._is_remote = cluster or Here(self._threads), cluster is not None
        self._lanes = [
            site.hire(Lane, settings, guide, *sources, lane_seed, i)
            for i, lane_seed in enumerate(mix(seed, np.arange(settings.lanes)).tolist())
        ]
        self._opponents: Sequence[Opponent] = ()
        self._simulations = 0
        self._fresh, self._losses = 0, (math.nan, math.nan)
        self.steps = 0
        rated = round(settings.games * settings.lanes * 4 / max(seen.length, 20))
        # A step plays a few plies of each game, but rating plays them to the end.
        steps = next((n for n in _PERIODS if seen.length <= 1.75 * n), _PERIODS[-1])
        games, memory = min(max(rated, 32), 256), settings.replay_memory << 20
        self.pace = Pace(500, steps, games, {"sims": "16"}, memory, seconds=steps)
        if device == "cuda" and not cluster:
            # Steps are far quicker there, but the anchors still use the CPU. The options are stored
            # with the snapshots' games, so they must suit any machine.
            options = {"sims": "16", "device": "auto"}
            self.pace = self.pace._replace(snapshot=max(100, steps), options=options)

    def train(self, steps: int, opponents: Sequence[Opponent] = ()) -> None:
        with devices.threads(1):
            if differ(opponents, self._opponents):
                self._opponents = list(opponents)
                servants.tell(self._lanes, "meet", opponents)
            for lanes in (self._lanes[:1], self._lanes[1:]) if steps == 0 else ():
                servants.call(lanes, "warm_up")  # The first compiles for all.
            for _ in range(steps):
                self._step()

    def _step(self) -> None:
        fitting = self._threads.submit(self._fit)
        weights = self._actor.weights() if self._is_remote else None
        lessons, simulations = zip(
            *servants.call(self._lanes, "play", weights, self.steps), strict=True
        )
        self._simulations += sum(simulations)
        fitting.result()
        self._actor.follow(self._trainer.mean)
        for some in lessons:
            self._replay.add(some)
        self._fresh = sum(len(some.values) for some in lessons)
        self.steps += 1

    def _fit(self) -> None:
        assert self._settings.reuse and self._settings.batch
        if not (updates := math.ceil(self._fresh * self._settings.reuse / self._settings.batch)):
            return
        with no_denormals():
            self._losses = self._trainer.learn(self._replay, self.steps, updates, self._seed)
        if not (self._trainer.mean.is_finite() and sum(self._losses) < _ABSURD_LOSS):
            raise DivergedError(self.steps + 1, sum(self._losses))

    def progress(self) -> Mapping[str, float]:
        counts = {"positions": self._replay.added, "simulations": self._simulations}
        losses = dict(zip(("policy_loss", "value_loss"), self._losses, strict=True))
        return {name: loss for name, loss in losses.items() if not math.isnan(loss)} | counts

    def report(self) -> Mapping[str, Any]:
        return self.progress()

    def freeze(self) -> Agent:
        plan, weights = asdict(self._actor.plan), self._actor.weights()
        return Guided(blueprint=plan, weights=weights, branching=self._branching)

    def state(self) -> Arrays:
        state = {"fresh": np.array(self._fresh), "losses": np.array(self._losses)}
        state |= prefixed("trainer", self._trainer.state())
        state |= prefixed("replay", self._replay.state())
        return state | lanes_state(self._lanes) | {"simulations": np.array(self._simulations)}

    def restore(self, steps: int, state: Arrays) -> None:
        parts = grouped(state)
        self.steps, self._fresh = steps, int(state["fresh"])
        self._losses = tuple(state["losses"].tolist())
        self._trainer.restore(parts["trainer"])
        self._actor.follow(self._trainer.mean)
        self._replay.restore(parts["replay"])
        self._simulations = int(state["simulations"])
        restore_lanes(self._lanes, state)

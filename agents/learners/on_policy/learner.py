"""A round: all lanes play with the same policy, which then learns from their decisions.

A step is one move in one game or, where seats move at once, one joint move.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from arena.agents.agent import Agent
from arena.agents.learner import Arrays, DivergedError, Opponent, grouped, prefixed
from arena.agents.learners.on_policy.agent import Policy
from arena.agents.learners.on_policy.lane import Harvest, Lane
from arena.agents.learners.on_policy.settings import OnPolicy
from arena.agents.learners.on_policy.trainer import Trainer
from arena.agents.learners.rollouts import joined
from arena.agents.learners.rounds import InRounds
from arena.agents.nets.actor_critic import new_crews
from arena.agents.nets.blueprint import survey
from arena.games.game import Game
from arena.games.rng import mix
from arena.games.servants import Servants

_ABSURD_LOSS = 1e6
_FIGURES = "value_loss", "entropy", "training_return"


class OnPolicyLearner(InRounds):
    def __init__(self, settings: OnPolicy, game: Game[Any], seed: int, device: str) -> None:
        super().__init__(seed, settings.steps_a_round, settings.net == "nature" and device == "cpu")
        seen, self._is_solo, self.pace = survey(game), game.sides == 1, settings.pace(game)
        roles = settings.actor_roles(game), settings.critic_roles(game)
        make = functools.partial(new_crews, settings.blueprints(game, seen), roles, seed)
        actors, critics = make(device)
        for net in (*actors, *critics):
            net.scale_inputs(seen.sizes)
        seeds = mix(seed, np.arange(settings.lanes)).tolist()
        self._is_remote = settings.lanes > 1 and game.rebuild is not None
        sources: tuple[Any, Any] = (lambda: game), (lambda: (actors, critics))
        if self._is_remote:
            sources = game.rebuild, functools.partial(make, "cpu")
        self._lanes = Servants(Lane, [(settings, *sources, s) for s in seeds], self._is_remote)
        self._trainer = Trainer(settings, actors, critics, sources[1] if self._is_remote else None)
        self._opponents: list[Opponent] = []
        self._figures, self._finished = [math.nan] * len(_FIGURES), 0

    def _meet(self, opponents: Sequence[Opponent]) -> None:
        new, old = ([(id(a), share) for a, share in each] for each in (opponents, self._opponents))
        if new != old:  # Sending them, and building their players, is slow.
            self._opponents = list(opponents)
            self._lanes.call_all("meet", self._opponents)

    def _warm_up(self) -> None:
        self._lanes.call_all("warm_up")
        for actor in self._trainer.actors:
            actor.warm_up()

    def _round(self, rng: np.random.Generator) -> None:
        trainer, (learning, *playing) = self._trainer, rng.spawn(1 + len(self._lanes))
        weights = trainer.weights() if self._is_remote else None
        crops: list[Harvest] = self._lanes.call(
            "play", [(weights, self.played, r) for r in playing]
        )
        for number, crop in enumerate(crops):  # No two lanes share a moment.
            crop.choices.moments[:] = crop.choices.moments * len(crops) + number
        choices, verdicts = joined([c.choices for c in crops]), joined([c.verdicts for c in crops])
        loss, entropy = trainer.learn(choices, verdicts, self.rounds, learning)
        is_sound = trainer.actors.is_finite() and trainer.critics.is_finite()
        if not (is_sound and loss < _ABSURD_LOSS):
            raise DivergedError(self.played, loss)
        recent = np.concatenate([crop.recent for crop in crops])
        self._figures = [
            loss,
            entropy,
            recent.mean() if self._is_solo and len(recent) else math.nan,
        ]
        self._finished = sum(crop.finished for crop in crops)

    def progress(self) -> Mapping[str, float]:
        figures = zip(_FIGURES, map(float, self._figures), strict=True)
        known = {name: figure for name, figure in figures if not math.isnan(figure)}
        return known | {"moves": self.played, "games": self._finished}

    def freeze(self) -> Agent:
        mean = self._trainer.mean
        return Policy(
            blueprint=asdict(mean.plan), weights=mean.weights(), roles=mean.roles.tolist()
        )

    def state(self) -> Arrays:
        state = {"figures": np.array(self._figures), "finished": np.array(self._finished)}
        for number, lane in enumerate(self._lanes.call_all("state")):
            state |= prefixed(f"lane{number}", lane)
        return state | prefixed("trainer", self._trainer.state())

    def restore(self, steps: int, state: Arrays) -> None:
        parts = grouped(state)
        self._resume(steps)
        self._figures, self._finished = state["figures"].tolist(), int(state["finished"])
        self._trainer.restore(parts["trainer"])
        self._lanes.call("restore", [(parts[f"lane{n}"],) for n in range(len(self._lanes))])

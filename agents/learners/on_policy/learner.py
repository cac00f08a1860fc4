"""A round: all lanes play with the same policy, which then learns from their decisions.

A step is one move in one game or, where seats move at once, one joint move.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.agents.agent import Agent
from arena.agents.learner import (
    Arrays,
    DivergedError,
    Opponent,
    grouped,
    prefixed,
)
from arena.agents.learners.lanes import differ, lanes_state, restore_lanes
from arena.agents.learners.on_policy.agent import Policy
from arena.agents.learners.on_policy.lane import Harvest, Lane
from arena.agents.learners.on_policy.settings import OnPolicy
from arena.agents.learners.on_policy.trainer import Trainer
from arena.agents.learners.rollouts import joined
from arena.agents.learners.rounds import InRounds
from arena.agents.nets.actor_critic import Crew, Maker, new_crews
from arena.agents.nets.blueprint import survey
from arena.games import servants
from arena.games.game import Game
from arena.games.rng import mix
from arena.games.servants import CLUSTER, Here, Processes, Site

ABSURD_LOSS = 1e6
_FIGURES = "value_loss", "entropy", "training_return"


class Laned(InRounds):
    """Keeps the nets, the lanes that play with them, and their figures."""

    def __init__(self, settings: OnPolicy, game: Game[Any], seed: int, device: str) -> None:
        super().__init__(seed, settings.steps_a_round, settings.net == "nature" and device == "cpu")
        seen, self._settings, self._game = survey(game), settings, game
        roles, self.pace = (
            (settings.actor_roles(game), settings.critic_roles(game)),
            settings.pace(game),
        )
        self._make = functools.partial(new_crews, settings.blueprints(game, seen), roles, seed)
        self._actors, self._critics = self._make(device)
        for actor in self._actors:
            actor.scale_inputs(seen.sizes)
        for critic in self._critics:
            critic.scale_inputs(np.append(seen.sizes, settings.state_sizes(game)))
        self._away = CLUSTER.get() or (Processes() if settings.lanes > 1 else None)
        self._is_remote = bool(self._away and game.rebuild)
        self._opponents: list[Opponent] = []
        self._figures, self._finished = [math.nan] * len(_FIGURES), 0

    def _hire(self, kind: type[Lane], local_nets: Maker) -> None:
        site: Site
        site, sources = Here(), ((lambda: self._game), local_nets)
        if self._away and self._game.rebuild:
            site, sources = self._away, (self._game.rebuild, functools.partial(self._make, "cpu"))
        seeds = mix(self._seed, np.arange(self._settings.lanes)).tolist()
        self._lanes = [site.hire(kind, self._settings, *sources, seed) for seed in seeds]

    def _meet(self, opponents: Sequence[Opponent]) -> None:
        if differ(opponents, self._opponents):
            self._opponents = list(opponents)
            servants.tell(self._lanes, "meet", self._opponents)

    def _warm_up(self) -> None:
        servants.call(self._lanes, "warm_up")
        for actor in self._actors:
            actor.warm_up()

    def _note(
        self, loss: float, entropy: float, returns: Sequence[NDArray[Any]], finished: Sequence[int]
    ) -> None:
        recent = np.concatenate(returns)
        mean = recent.mean() if self._game.sides == 1 and len(recent) else math.nan
        self._figures, self._finished = [loss, entropy, mean], int(sum(finished))

    def progress(self) -> Mapping[str, float]:
        figures = zip(_FIGURES, map(float, self._figures), strict=True)
        known = {name: figure for name, figure in figures if not math.isnan(figure)}
        return known | {"moves": self.played, "games": self._finished}

    def state(self) -> Arrays:
        state = {"figures": np.array(self._figures), "finished": np.array(self._finished)}
        return state | lanes_state(self._lanes)

    def restore(self, steps: int, state: Arrays) -> None:
        self._resume(steps)
        self._figures, self._finished = state["figures"].tolist(), int(state["finished"])
        restore_lanes(self._lanes, state)


class OnPolicyLearner(Laned):
    def __init__(self, settings: OnPolicy, game: Game[Any], seed: int, device: str) -> None:
        super().__init__(settings, game, seed, device)
        nets = self._actors, self._critics
        self._hire(Lane, lambda: nets)
        elsewhere = functools.partial(self._make, "cpu") if self._is_remote else None
        self._trainer = Trainer(settings, *nets, elsewhere)

    def _round(self, rng: np.random.Generator) -> None:
        trainer, (learning, *playing) = self._trainer, rng.spawn(1 + len(self._lanes))
        weights = trainer.weights() if self._is_remote else None
        for lane, own in zip(self._lanes, playing, strict=True):
            lane.ask("play", weights, self.played, own)
        crops: list[Harvest] = servants.answers(self._lanes)
        for number, crop in enumerate(crops):  # No two lanes share a moment.
            crop.choices.moments[:] = crop.choices.moments * len(crops) + number
        choices, verdicts = joined([c.choices for c in crops]), joined([c.verdicts for c in crops])
        loss, entropy = trainer.learn(choices, verdicts, self.rounds, learning)
        if not (self._actors.is_finite() and self._critics.is_finite() and loss < ABSURD_LOSS):
            raise DivergedError(self.played, loss)
        self._note(loss, entropy, [c.recent for c in crops], [c.finished for c in crops])

    def freeze(self) -> Agent:
        return frozen(self._trainer.mean)

    def state(self) -> Arrays:
        return super().state() | prefixed("trainer", self._trainer.state())

    def restore(self, steps: int, state: Arrays) -> None:
        super().restore(steps, state)
        self._trainer.restore(grouped(state)["trainer"])


def frozen(actors: Crew) -> Policy:
    return Policy(
        blueprint=asdict(actors.plan), weights=actors.weights(), roles=actors.roles.tolist()
    )

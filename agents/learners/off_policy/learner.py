"""A round: the actors play with noise, and then all nets learn from the replay.

A step is one move in one game or, where seats move at once, one joint move.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from arena.agents.agent import Agent
from arena.agents.learner import Arrays, DivergedError, Opponent, grouped, prefixed
from arena.agents.learners import crews, global_state
from arena.agents.learners.ledger import NONE, Outcomes
from arena.agents.learners.off_policy.agent import Steering
from arena.agents.learners.off_policy.settings import Ddpg, OffPolicy
from arena.agents.learners.off_policy.trainer import Nets, Trainer
from arena.agents.learners.replay import Entries, Replay, entries_of
from arena.agents.learners.rollouts import Rollouts, Turn, joined, verify_finite
from arena.agents.learners.rounds import InRounds
from arena.agents.nets.action_net import ActionNet
from arena.agents.nets.actor_critic import Crew, new_crew
from arena.agents.nets.blueprint import survey
from arena.agents.nets.controllers import Steerer, squashed_draw
from arena.agents.nets.optimiser import no_denormals
from arena.agents.netted import Floats
from arena.games import controls
from arena.games.batch import Ints
from arena.games.game import Game

_ABSURD_LOSS = 1e8


class Explorer(Rollouts):
    def __init__(self, settings: OffPolicy, game: Game[Any], actors: Crew, seed: int) -> None:
        super().__init__(game, settings.games, actors, seed, settings.team_spirit)
        self._settings, self._actors, self._is_random = settings, actors, False
        self.mates = crews.mates(game, settings.is_central)
        self.state_size = len(settings.state_sizes(game))
        self._entries: list[Entries] = []
        self._moments: list[Ints] = []

    def play(self, is_random: bool, rng: np.random.Generator) -> tuple[Entries, Outcomes]:
        self._is_random, self._entries, self._moments, first = is_random, [], [], self.entered
        outcomes = self._roll(self._settings.rollout * crews.movers(self.game), rng)
        entries = joined(self._entries)
        moments = np.unique(np.concatenate(self._moments), return_inverse=True)[1]
        by_seat = np.full((len(moments), self.game.seats), NONE)
        by_seat[moments, entries.seats] = np.arange(first, self.entered)
        return entries._replace(
            mates=by_seat[moments[:, None], self.mates[entries.seats]]
        ), outcomes

    def _choose(self, turn: Turn, rng: np.random.Generator) -> tuple[Ints, Floats]:
        noise, settings = rng.standard_normal(turn.masks.shape, np.float32), self._settings
        outputs = self._actors.evaluate(turn.observations, turn.seats, turn.memories)[0]
        if self._is_random:
            actions = 2 * rng.random(noise.shape, np.float32) - 1
        elif isinstance(settings, Ddpg):
            actions = (np.tanh(outputs) + settings.noise * noise).clip(-1, 1)
        else:
            inputs = outputs.reshape(*noise.shape, 2), turn.masks, noise
            actions = squashed_draw(*map(torch.from_numpy, inputs))[0].numpy()
        states = global_state.read(self.batch, turn.slots, self.state_size)
        entries = entries_of(self.game, turn, actions * turn.masks)
        self._entries.append(entries._replace(states=states))
        self._moments.append(self._ledger.moments(turn.slots, turn.seats))
        return controls.levels(actions), turn.memories


class OffPolicyLearner(InRounds):
    def __init__(self, settings: OffPolicy, game: Game[Any], seed: int, device: str) -> None:
        is_large, seen = settings.net == "nature" and device == "cpu", survey(game)
        super().__init__(seed, settings.games * settings.rollout, is_large)
        (acting, judging), roles = (
            settings.blueprints(game, seen),
            crews.roles(game, settings.is_shared),
        )
        actors = new_crew(Steerer, acting, roles, seed, device)
        critics = [
            new_crew(ActionNet, judging, roles, seed + 1 + i, device)
            for i in range(settings.critics)
        ]
        for actor in actors:
            actor.scale_inputs(seen.sizes)
        for critic in itertools.chain(*critics):
            critic.scale_inputs(np.append(seen.sizes, settings.state_sizes(game)))
        self._settings, self._explorer = settings, Explorer(settings, game, actors, seed)
        central = self._explorer.mates.shape[1], self._explorer.state_size
        self._replay = Replay(game, settings.replay, 0, False, *central)
        self._trainer = Trainer(settings, Nets(actors, critics), self._replay)
        self._owed, self._loss, self.pace = 0.0, math.nan, settings.pace(game)

    def _meet(self, opponents: Sequence[Opponent]) -> None:
        self._explorer.meet(opponents)

    def _warm_up(self) -> None:
        self._explorer.warm_up()
        self._replay.warm_up()
        for actor in self._trainer.nets.actors:
            actor.warm_up()

    def _round(self, rng: np.random.Generator) -> None:
        settings, nets = self._settings, self._trainer.nets
        is_warming_up = self._replay.added < settings.warmup
        entries, outcomes = self._explorer.play(is_warming_up, rng)
        verify_finite(
            self.played, reward=outcomes.rewards, observation=entries.frames, state=entries.states
        )
        self._replay.add(
            entries, outcomes._replace(rewards=outcomes.rewards / nets.actors.plan.unit)
        )
        if not is_warming_up:
            self._owed += len(entries.actions) * settings.reuse / settings.batch
        updates, self._owed = divmod(self._owed, 1)
        if updates:
            with no_denormals():
                self._loss = self._trainer.learn(int(updates), self.played, rng)
            if not (self._loss < _ABSURD_LOSS and nets.is_finite()):
                raise DivergedError(self.played, self._loss)

    def progress(self) -> Mapping[str, float]:
        figures = {} if math.isnan(self._loss) else {"loss": self._loss}
        return figures | self._explorer.figures(self.played) | {"updates": self._trainer.updates}

    def freeze(self) -> Agent:
        """The target actors are a running mean, and play more steadily."""
        mean = self._trainer.targets.actors
        return Steering(
            blueprint=asdict(mean.plan), weights=mean.weights(), roles=mean.roles.tolist()
        )

    def state(self) -> Arrays:
        parts = {"explorer": self._explorer, "trainer": self._trainer, "replay": self._replay}
        state = {"figures": np.array([self._owed, self._loss])}
        for name, part in parts.items():
            state |= prefixed(name, part.state())  # type: ignore[attr-defined]
        return state

    def restore(self, steps: int, state: Arrays) -> None:
        self._resume(steps)
        self._owed, self._loss = state["figures"].tolist()
        self._explorer.restore(grouped(state)["explorer"])
        self._trainer.restore(grouped(state)["trainer"])
        self._replay.restore(self._explorer.entered, state, "replay.")

"""Improves the actors and fits the critics on one round's decisions."""

import copy
import functools
import math

import numpy as np
import torch
from torch.nn import functional

from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.on_policy import clipped, trust_region
from arena.agents.learners.on_policy.lane import Choices, Verdicts
from arena.agents.learners.on_policy.lessons import Lessons, shuffled
from arena.agents.learners.on_policy.sequential import improve_in_turn
from arena.agents.learners.on_policy.settings import Gradient, OnPolicy, Trusting
from arena.agents.learners.rollouts import NONE
from arena.agents.nets import devices
from arena.agents.nets.actor_critic import Actor, Crew
from arena.agents.nets.optimiser import Optimiser, no_denormals

_AVERAGED_SHARE = 0.02
"""Of all rounds so far, those that the mean remembers."""
_SHARED_BATCH = 512
"""Smaller updates are mostly Python, which two threads cannot run at once."""


class Trainer:
    def __init__(self, settings: OnPolicy, actors: Crew, critics: Crew) -> None:
        self._settings, self.actors, self.critics = settings, actors, critics
        self.mean = copy.deepcopy(actors)
        """The running mean of the actors plays better, and is what snapshots hold."""
        self._optimisers = {net: Optimiser(net, 0.0, 1e-5) for net in (*actors, *critics)}
        self._device = next(actors.parameters()).device
        is_shared = settings.batch >= _SHARED_BATCH and settings.net != "nature"
        self._thread = devices.helper("critic") if is_shared else None

    def learn(
        self, choices: Choices, verdicts: Verdicts, rounds: int, rng: np.random.Generator
    ) -> tuple[float, float]:
        """Give the critics' loss and the actors' entropy."""
        settings, (valuing, acting, ordering) = self._settings, rng.spawn(3)
        rate = settings.rate / math.sqrt(1 + rounds * settings.steps_a_round / settings.steady)
        fit = functools.partial(self._fit_critics, choices, verdicts, rounds, rate, valuing)
        finish_fitting = self._thread.submit(fit).result if self._thread else fit
        whole = Lessons.of(choices, verdicts.advantages, self._device)
        roles = np.where(verdicts.gaps != NONE, self.actors.role_of(choices.seats), NONE)
        courses = {
            actor: whole.own(roles == role, verdicts.gaps, settings.unroll)
            for role, actor in enumerate(self.actors)
            if (roles == role).any()
        }

        def improve(actor: Actor, lessons: Lessons) -> None:
            if isinstance(settings, Trusting):
                trust_region.improve(actor, lessons, settings, acting)
            elif isinstance(settings, Gradient):
                clipped.improve(actor, self._optimisers[actor], lessons, settings, rate, acting)

        try:
            with no_denormals():
                if settings.is_sequential and courses:
                    improve_in_turn(courses, improve, ordering)
                for actor, lessons in courses.items() if not settings.is_sequential else ():
                    improve(actor, lessons)
        finally:
            loss = finish_fitting()
        self.mean.follow(self.actors, min(1.0, 1 / (_AVERAGED_SHARE * (rounds + 1))))
        return loss, whole.entropy

    def _fit_critics(
        self,
        choices: Choices,
        verdicts: Verdicts,
        rounds: int,
        rate: float,
        rng: np.random.Generator,
    ) -> float:
        settings, losses = self._settings, [torch.zeros((), device=self._device)]
        roles = np.where(verdicts.gaps != NONE, self.critics.role_of(choices.seats), NONE)
        for role, critic in enumerate(self.critics):
            if not len(own := np.flatnonzero(roles == role)):
                continue
            returns = torch.from_numpy(verdicts.returns[own]).to(self._device)
            critic.rescale(returns, rounds)
            targets = ((returns - critic.centre) / critic.spread).view(-1, 1, 1)
            inputs = choices.contexts(own), choices.seats[own], choices.memories[own]
            with no_denormals():
                for _ in range(settings.epochs):
                    for rows in shuffled(len(own), settings.batch, rng):
                        values = critic(*(each.take(rows, 0) for each in inputs))[0]
                        loss = functional.mse_loss(values, targets[torch.from_numpy(rows)])
                        self._optimisers[critic].descend(loss, rate)
                        losses.append(loss.detach())
        return float(torch.stack(losses).sum() / max(1, len(losses) - 1))

    def weights(self) -> Arrays:
        return prefixed("actors", self.actors.weights()) | prefixed(
            "critics", self.critics.weights()
        )

    def state(self) -> Arrays:
        state = self.weights() | prefixed("mean", self.mean.weights())
        for number, optimiser in enumerate(self._optimisers.values()):
            state |= prefixed(f"adam{number}", optimiser.state())
        return state

    def restore(self, state: Arrays) -> None:
        parts = grouped(state)
        for name in ("actors", "critics", "mean"):
            getattr(self, name).load(parts[name])
        for number, optimiser in enumerate(self._optimisers.values()):
            optimiser.restore(parts[f"adam{number}"])

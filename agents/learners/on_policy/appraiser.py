"""Fits the critics. They depend on no actor, so this can go on elsewhere while those improve."""

import numpy as np
import torch
from torch.nn import functional

from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.ledger import NONE
from arena.agents.learners.on_policy.lane import Choices, Verdicts
from arena.agents.learners.on_policy.lessons import shuffled
from arena.agents.learners.on_policy.settings import OnPolicy
from arena.agents.nets.actor_critic import Maker
from arena.agents.nets.optimiser import Optimiser, no_denormals


class Appraiser:
    def __init__(self, settings: OnPolicy, nets: Maker) -> None:
        self._settings, self._critics = settings, nets()[1]
        self._optimisers = [Optimiser(critic, 0.0, 1e-5) for critic in self._critics]

    def fit(
        self,
        choices: Choices,
        verdicts: Verdicts,
        rounds: int,
        rate: float,
        rng: np.random.Generator,
    ) -> tuple[float, Arrays]:
        """Give the mean loss and the new weights."""
        settings, losses = self._settings, []
        roles = np.where(verdicts.gaps != NONE, self._critics.role_of(choices.seats), NONE)
        for role, critic in enumerate(self._critics):
            if not len(own := np.flatnonzero(roles == role)):
                continue
            returns = torch.from_numpy(verdicts.returns[own]).to(critic.centre.device)
            critic.rescale(returns, settings.forgetting(rounds))
            targets = ((returns - critic.centre) / critic.spread).view(-1, 1, 1)
            inputs = choices.contexts(own), choices.seats[own], choices.memories[own]
            with no_denormals():
                for _ in range(settings.epochs):
                    for rows in shuffled(len(own), settings.batch, rng):
                        values = critic(*(each.take(rows, 0) for each in inputs))[0]
                        loss = functional.mse_loss(values, targets[torch.from_numpy(rows)])
                        self._optimisers[role].descend(loss, rate)
                        losses.append(loss.detach())
        return float(torch.stack(losses).mean()) if losses else 0.0, self._critics.weights()

    def state(self) -> Arrays:
        state = prefixed("critics", self._critics.weights())
        for number, optimiser in enumerate(self._optimisers):
            state |= prefixed(f"adam{number}", optimiser.state())
        return state

    def restore(self, state: Arrays) -> None:
        """It may hold the weights alone."""
        parts = grouped(state)
        self._critics.load(parts["critics"])
        for number, optimiser in enumerate(self._optimisers):
            optimiser.restore(parts.get(f"adam{number}", {}))

"""The update of DDPG (Lillicrap et al., 2016), with what its successors add.

Those are TD3 (Fujimoto et al., 2018), SAC (Haarnoja et al., 2018), its quantile critics (Ma et al.,
2020) and MADDPG (Lowe et al., 2017).
"""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from arena.agents.learner import Arrays, grouped, prefixed
from arena.agents.learners.off_policy.settings import OffPolicy, Sac, Td3
from arena.agents.learners.replay import Replay
from arena.agents.nets.actor_critic import Crew
from arena.agents.nets.controllers import squashed_draw
from arena.agents.nets.optimiser import Optimiser
from arena.agents.nets.stored import Net
from arena.games.batch import Ints

_FIRST_TEMPERATURE, _TEMPERATURE_RATE = 0.05, 0.005
_RESTRAINT = 1e-3
"""A cost of large outputs, where tanh is so flat that an actor would never turn back."""
_BLUR_LIMIT = 2.5
"""In deviations."""


class Nets(Net):
    def __init__(self, actors: Crew, critics: Sequence[Crew]) -> None:
        super().__init__()
        self.actors, self.critics = actors, nn.ModuleList(critics)

    def judges(self, role: int) -> list[Any]:
        return [crew.members[role] for crew in self.critics]  # type: ignore[index]


class Moment(NamedTuple):
    """[rows, members, ...]: decisions that were made together. A row's own seat comes first."""

    observations: NDArray[Any]
    seats: NDArray[Any]
    masks: Tensor
    actions: Tensor
    contexts: NDArray[Any]
    """[rows, numbers]: what the critic sees."""

    def judged(self, critics: Sequence[Any], actions: Tensor) -> Tensor:
        """[critics, rows, atoms]"""
        rows = len(self.seats)
        inputs = self.contexts, self.seats[:, 0], None, actions.view(rows, -1)
        return torch.stack([critic(*inputs)[0].view(rows, -1) for critic in critics])


class Trainer:
    def __init__(self, settings: OffPolicy, nets: Nets, replay: Replay) -> None:
        self._settings, self.nets, self._replay = settings, nets, replay
        self.targets = copy.deepcopy(nets).requires_grad_(False)
        self._pairs: tuple[list[Tensor], ...] = tuple(
            [weights.detach() for weights in each.parameters()] for each in (self.targets, nets)
        )
        self._optimisers = [
            (Optimiser(actor, 0.0), Optimiser(nn.ModuleList(nets.judges(role)), 0.0))
            for role, actor in enumerate(nets.actors)
        ]
        self._device, self.updates = self._pairs[0][0].device, 0
        self.temperatures = np.full(len(self._optimisers), _FIRST_TEMPERATURE)

    def learn(self, updates: int, steps: int, rng: np.random.Generator) -> float:
        """Give the critics' mean loss."""
        settings, losses = self._settings, [torch.zeros((), device=self._device)]
        rate = settings.rate / math.sqrt(1 + steps / settings.steady)
        for _ in range(updates):
            self.updates += 1
            [entries], [weights] = self._replay.sample(settings.batch, 1, 1.0, rng)
            roles = self.nets.actors.role_of(self._replay.ring.seats[entries].astype(np.int64))
            for role in range(len(self._optimisers)):
                if len(own := entries[(weights > 0) & (roles == role)]):
                    now = self._moment(own)
                    losses.append(self._fit_critics(role, now, self.goals(role, own, rng), rate))
                    if not isinstance(settings, Td3) or self.updates % settings.delay == 0:
                        self._improve_actor(role, now, rate, rng)
            torch._foreach_lerp_(self._pairs[0], self._pairs[1], settings.follow)
        return float(sum(losses)) / max(1, len(losses) - 1)

    @torch.no_grad()
    def goals(self, role: int, entries: Ints, rng: np.random.Generator) -> Tensor:
        """[entries, atoms]: the rewards, and then what the most sceptical target critic expects."""
        settings = self._settings
        earned, share, reached = self._replay.look_ahead(
            entries, settings.nstep, settings.discount, 1.0
        )
        then, bonus = self._moment(reached), torch.zeros(len(entries), device=self._device)
        masks, actors = then.masks.flatten(0, 1), self.targets.actors
        actors = self.nets.actors if isinstance(settings, Sac) else actors
        seen, memory = then.observations.reshape(len(masks), -1), np.zeros((len(masks), 0), "f")
        outputs = self._tensor(actors.evaluate(seen, then.seats.ravel(), memory)[0])
        if isinstance(settings, Sac):
            actions, logs = squashed_draw(
                outputs.view(*masks.shape, 2), masks, self._noise(masks, rng)
            )
            bonus = -self.temperatures[role] * logs
        elif isinstance(settings, Td3):
            blur = settings.smoothing * self._noise(masks, rng).clamp(-_BLUR_LIMIT, _BLUR_LIMIT)
            actions = (outputs.tanh() + blur).clamp(-1, 1) * masks
        else:
            actions = outputs.tanh() * masks
        opinions = then.judged(self.targets.judges(role), actions)
        lowest = opinions.take_along_dim(opinions.mean(2, keepdim=True).min(0, True).indices, 0)[0]
        return self._tensor(earned)[:, None] + self._tensor(share)[:, None] * (
            lowest + bonus[:, None]
        )

    def _fit_critics(self, role: int, now: Moment, goals: Tensor, rate: float) -> Tensor:
        values = now.judged(self.nets.judges(role), now.actions)
        loss = (
            quantile_loss(values, goals) if goals.shape[1] > 1 else (values - goals).square().mean()
        )
        self._optimisers[role][1].descend(loss, rate)
        return loss.detach()

    def _improve_actor(self, role: int, now: Moment, rate: float, rng: np.random.Generator) -> None:
        """Its partners are taken to do what they did."""
        settings, masks, critics = self._settings, now.masks[:, 0], self.nets.judges(role)
        outputs = self.nets.actors.members[role](now.observations[:, 0], now.seats[:, 0], None)[0]
        if isinstance(settings, Sac):
            own, logs = squashed_draw(outputs, masks, self._noise(masks, rng))
            cost = self.temperatures[role] * logs.mean()
            shortfall = settings.entropy + float(logs.detach().sum() / masks.sum())
            self.temperatures[role] *= math.exp(_TEMPERATURE_RATE * np.clip(shortfall, -1, 1))
        else:
            own, critics = outputs[..., 0].tanh() * masks, critics[:1]
            cost = _RESTRAINT * outputs.square().mean()
        worths = now.judged(critics, torch.cat([own[:, None], now.actions[:, 1:]], 1)).mean(2)
        self._optimisers[role][0].descend(cost - worths.min(0).values.mean(), rate)

    def _moment(self, entries: Ints) -> Moment:
        ring = self._replay.ring
        members = np.hstack([entries[:, None], ring.mates[entries]])
        seen = self._replay.observations(members.ravel()).reshape(*members.shape, -1)
        masks, actions = ring.masks[members].astype(np.float32), ring.actions[members]
        contexts = seen.reshape(len(entries), -1)
        if ring.states.size:
            contexts = np.hstack([seen[:, 0], ring.states[entries]])
        seats = ring.seats[members].astype(np.int64)
        return Moment(seen, seats, self._tensor(masks), self._tensor(actions), contexts)

    def _noise(self, like: Tensor, rng: np.random.Generator) -> Tensor:
        return self._tensor(rng.standard_normal(like.shape, np.float32))

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values).to(self._device)

    def _named_optimisers(self) -> dict[str, Optimiser]:
        return {f"adam{i}": each for i, each in enumerate(sum(self._optimisers, ()))}

    def state(self) -> Arrays:
        state = {"updates": np.array(self.updates), "temperatures": self.temperatures}
        state |= prefixed("nets", self.nets.weights()) | prefixed("targets", self.targets.weights())
        for name, optimiser in self._named_optimisers().items():
            state |= prefixed(name, optimiser.state())
        return state

    def restore(self, state: Arrays) -> None:
        parts = grouped(state)
        self.updates, self.temperatures[:] = int(state["updates"]), state["temperatures"]
        self.nets.load(parts["nets"])
        self.targets.load(parts["targets"])
        for name, optimiser in self._named_optimisers().items():
            optimiser.restore(parts[name])


def quantile_loss(quantiles: Tensor, samples: Tensor) -> Tensor:
    """[critics, rows, quantiles] against [rows, samples], as in Dabney et al. (2018)."""
    count = quantiles.shape[2]
    levels = (torch.arange(count, device=samples.device)[:, None] + 0.5) / count
    guesses, samples = torch.broadcast_tensors(quantiles[..., None], samples[:, None])  # type: ignore[no-untyped-call]
    weights = torch.where(samples < guesses, 1 - levels, levels)
    return (weights * functional.huber_loss(guesses, samples, reduction="none")).mean()

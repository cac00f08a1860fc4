"""Policies and their critics. Each seat has a role, and each role a net."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from arena.agents.nets.action_net import ActionNet
from arena.agents.nets.blueprint import ActionBlueprint
from arena.agents.nets.stored import Net, seeded

Floats = NDArray[np.float32]
_FIRST_LOG_SPREAD = -0.5


class Actor(ActionNet):
    """Gives logits; or for continuous actions, the means and then the logs of the deviations."""

    def __init__(self, plan: ActionBlueprint) -> None:
        super().__init__(plan)
        _initialise(self, 0.01)
        spreads = torch.full((1, plan.actions, 1), _FIRST_LOG_SPREAD)
        self.log_spreads = nn.Parameter(spreads) if plan.continuous else None

    def forward(self, *inputs: Any) -> tuple[Tensor, Tensor | None]:
        outputs, after = super().forward(*inputs)
        if self.log_spreads is not None:
            outputs = torch.cat([outputs, self.log_spreads.expand_as(outputs)], 1)
        return outputs, after


class Critic(ActionNet):
    """Learns returns less `centre`, over `spread`. If recurrent, it reads its actor's memory."""

    centre: Tensor
    spread: Tensor

    def __init__(self, plan: ActionBlueprint) -> None:
        super().__init__(plan)
        _initialise(self, 0.1)
        self.register_buffer("centre", torch.zeros(()))
        self.register_buffer("spread", torch.full((), plan.unit))

    def means(self, outputs: Tensor) -> Tensor:
        return outputs[..., 0] * self.spread + self.centre

    @torch.no_grad()
    def rescale(self, returns: Tensor, share: float) -> None:
        """Move this share of the way to the returns' scale, and keep the values (PopArt)."""
        centre = self.centre.lerp(returns.mean(), share)
        variance = self.spread.square().lerp((returns - centre).square().mean(), share)
        spread = variance.sqrt().clamp(1e-2 * self.plan.unit)
        self.head.weight.mul_(self.spread / spread)
        self.head.bias.mul_(self.spread).add_(self.centre - centre).div_(spread)
        self.centre.copy_(centre)
        self.spread.copy_(spread)


class Crew(Net):
    def __init__(self, kind: type[ActionNet], plan: ActionBlueprint, roles: Sequence[int]) -> None:
        super().__init__()
        self.plan, self.roles = plan, np.array(roles)
        is_apart = len(set(roles)) == len(roles)  # Then no net need be told its seat.
        each = replace(plan, seats=1) if is_apart else plan
        self._listed = [kind(each) for _ in set(roles)]
        self.members = nn.ModuleList(self._listed)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._listed)

    def role_of(self, seats: NDArray[Any]) -> NDArray[np.int64]:
        return self.roles[seats % len(self.roles)]  # type: ignore[no-any-return]

    def evaluate(
        self, observations: NDArray[Any], seats: NDArray[Any], memory: Floats
    ) -> tuple[Floats, Floats]:
        if len(members := self._listed) == 1:
            return members[0].evaluate(observations, seats, memory)
        roles = self.role_of(seats)
        if (roles == roles[:1]).all():
            return members[int(roles.max(initial=0))].evaluate(observations, seats, memory)
        rows = [np.flatnonzero(roles == role) for role in range(len(members))]
        parts = [
            member.evaluate(observations[own], seats[own], memory[own])
            for member, own in zip(members, rows, strict=True)
        ]
        order = np.concatenate(rows).argsort()
        outputs, after = (np.concatenate(column)[order] for column in zip(*parts, strict=True))
        return outputs, after


Maker = Callable[[], tuple[Crew, Crew]]
"""Gives the actors and the critics."""


def new_crew(
    kind: type[ActionNet], plan: ActionBlueprint, roles: Sequence[int], seed: int, device: str
) -> Crew:
    with seeded(seed):
        return Crew(kind, plan, roles).to(device)


def new_crews(
    plans: Sequence[ActionBlueprint], roles: Sequence[Sequence[int]], seed: int, device: str
) -> tuple[Crew, Crew]:
    actors = new_crew(Actor, plans[0], roles[0], seed, device)
    return actors, new_crew(Critic, plans[1], roles[1], seed + 1, device)


def _initialise(net: ActionNet, last_gain: float) -> None:
    for layer in net.modules():
        if isinstance(layer, nn.Linear):
            nn.init.orthogonal_(layer.weight, last_gain if layer is net.head else math.sqrt(2))
            nn.init.zeros_(layer.bias)
